"""The exceptions and warnings of the adapter, in the types that gensim's callers catch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from wordvane.exceptions import FileError
from wordvane.utils.progress import warn


@contextmanager
def translate_file_errors() -> Iterator[None]:
    """Convert a `FileError` to the built-in exception that gensim raises for its cause."""
    try:
        yield
    except FileError as error:
        message = str(error)
        if isinstance(error.__cause__, OSError):
            raise type(error.__cause__)(message) from error
        if message.startswith("cannot write"):
            raise OSError(message) from error
        raise (EOFError if "truncated" in message else ValueError)(message) from error


def warn_substitutions(caller: str, substitutions: Sequence[str]) -> None:
    """Issue one warning that says what runs in place of each requested algorithm."""
    if substitutions:
        warn(f"{caller}: {'; '.join(substitutions)}")


def make_module_getattr(module_name: str) -> Callable[[str], NoReturn]:
    """Return a module `__getattr__` whose error states the scope of the adapter."""

    def reject_attribute(name: str) -> NoReturn:
        raise AttributeError(
            f"{module_name} has no attribute {name!r}: the adapter covers gensim's word and "
            "document embeddings and phrases, but not its topic models, corpora or indexes"
        )

    return reject_attribute
