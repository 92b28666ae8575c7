"""The exception and warning classes of wordvane."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple


class Option(NamedTuple):
    """A reference to an option within a message.

    Python renders it as `name=value`, and the command line as a flag.

    Attributes:
        name: The keyword name of the option.
        value: Its value, or None to show only the name.
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is None else repr(self.value)}"


class _OptionMessage(Exception):
    """An exception whose `args` are the fragments of one line: strings and `Option`s."""

    def render_message(self, format_option: Callable[[Option], str]) -> str:
        """Join the message fragments. This method is internal.

        Args:
            format_option: Renders each `Option` in the message.

        Returns:
            The one-line message.
        """
        return "".join(
            format_option(fragment) if isinstance(fragment, Option) else str(fragment)
            for fragment in self.args
        )

    def __str__(self) -> str:
        return self.render_message(str)


class WordvaneError(_OptionMessage):
    """The base class of all wordvane errors. The message is one line."""


class SettingError(WordvaneError, ValueError):
    """An argument is out of range, has the wrong type, or does not apply."""


class FileError(WordvaneError):
    """A file cannot be found, read or written, or its content is invalid."""


class TrainingError(WordvaneError):
    """No valid model can be trained on this corpus with these settings."""


class ResourceError(WordvaneError):
    """Memory or scratch space is insufficient, or a Dask cluster is unavailable."""


class MissingExtraError(WordvaneError, ImportError):
    """An optional dependency is not installed."""


class UnknownWordError(WordvaneError, KeyError):
    """A word is out of vocabulary.

    Attributes:
        word: The word that was looked up.
        suggestions: Vocabulary words with a similar spelling.
    """

    def __init__(self, word: object, suggestions: Sequence[str] = ()) -> None:
        super().__init__(word, tuple(suggestions))
        self.word = word
        self.suggestions = tuple(suggestions)

    def render_message(self, format_option: Callable[[Option], str]) -> str:
        """Build the message from `word` and `suggestions`. This method is internal.

        Args:
            format_option: Unused, because this message names no option.

        Returns:
            The one-line message.
        """
        message = f"{self.word!r} is not in the vocabulary"
        if self.suggestions:
            message += f"; did you mean {', '.join(map(repr, self.suggestions))}?"
        return message


class WordvaneWarning(_OptionMessage, UserWarning):
    """Some input was skipped or looks suspicious, but the result is valid."""


@contextmanager
def rename_error_options(**new_names: str) -> Iterator[None]:
    """Rename the `Option`s in errors raised in the context, given as `old_name="new_name"`.

    Use this in a function that exposes the options of its callee under different names.
    """
    try:
        yield
    except WordvaneError as error:
        error.args = tuple(
            fragment._replace(name=new_names.get(fragment.name, fragment.name))
            if isinstance(fragment, Option)
            else fragment
            for fragment in error.args
        )
        raise
