"""Tokenization, vocabulary rules and file helpers."""

import io
import itertools
import os
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableMapping
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any

from wordvane.compat.gensim._errors import make_module_getattr, translate_file_errors
from wordvane.compat.gensim._persistence import SaveLoad as SaveLoad
from wordvane.compat.gensim._persistence import call_on_class_only as call_on_class_only
from wordvane.formats.output import open_output
from wordvane.io.streams import get_filesystem
from wordvane.utils.types import PathLike

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = range(3)
_LETTER_RUN = re.compile(r"[^\W\d]+")

# Called with a word, its count and min_count, it returns one of the RULE constants.
type TrimRule = Callable[[Any, int, int], int]

__getattr__ = make_module_getattr(__name__)


def any2unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """Decode `text` if it is bytes."""
    return text if isinstance(text, str) else str(text, encoding, errors)


def any2utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    """Encode a string, or bytes in `encoding`, as UTF-8."""
    return any2unicode(text, encoding, errors).encode()


to_unicode, to_utf8 = any2unicode, any2utf8


def deaccent(text: str | bytes) -> str:
    """Remove the nonspacing marks, such as accents, from `text`."""
    decomposed = unicodedata.normalize("NFD", any2unicode(text))
    retained = (character for character in decomposed if unicodedata.category(character) != "Mn")
    return unicodedata.normalize("NFC", "".join(retained))


def simple_tokenize(text: str) -> Iterator[str]:
    """Iterate over the runs of word characters other than digits."""
    return iter(_LETTER_RUN.findall(text))


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """Split `text` as `simple_tokenize` does. `to_lower` and `lower` are aliases of `lowercase`."""
    decoded = any2unicode(text, encoding, errors)
    if lowercase or to_lower or lower:
        decoded = decoded.lower()
    return simple_tokenize(deaccent(decoded) if deacc else decoded)


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15
) -> list[str]:
    """Split a document into lowercase tokens.

    Args:
        doc: The text.
        deacc: Remove accents.
        min_len: The minimum token length.
        max_len: The maximum token length.

    Returns:
        The tokens, except those that start with an underscore.
    """
    tokens = tokenize(doc, lowercase=True, deacc=deacc, errors="ignore")
    return [token for token in tokens if min_len <= len(token) <= max_len and token[0] != "_"]


def keep_vocab_item(
    word: Hashable, count: int, min_count: int, trim_rule: TrimRule | None = None
) -> bool:
    """Return whether a word is retained: by `trim_rule` if that decides, or else by its count."""
    decision = RULE_DEFAULT if trim_rule is None else trim_rule(word, count, min_count)
    return decision == RULE_KEEP or (decision != RULE_DISCARD and count >= min_count)


def prune_vocab(
    vocab: MutableMapping[Any, int], min_reduce: int, trim_rule: TrimRule | None = None
) -> int:
    """Delete the entries that `keep_vocab_item` rejects, and return the sum of their counts."""
    rejected_words = [
        word
        for word, count in vocab.items()
        if not keep_vocab_item(word, count, min_reduce, trim_rule)
    ]
    return sum(map(vocab.pop, rejected_words))


def open(
    uri: PathLike, mode: str = "r", encoding: str | None = None, errors: str | None = None
) -> IO[Any]:
    """Open a path or URL, compressed according to its extension."""
    filesystem, path = get_filesystem(uri)
    file: IO[bytes] = filesystem.open(path, mode.strip("bt") + "b", compression="infer")
    if "b" in mode and encoding is None:
        return file
    return io.TextIOWrapper(file, encoding or "utf-8", errors)


def file_or_filename(input: PathLike | IO[Any]) -> AbstractContextManager[IO[Any]]:
    """Open a path in binary mode, or rewind an open file, which is then left open."""
    if isinstance(input, str | os.PathLike):
        return open(input, "rb")
    input.seek(0)
    return nullcontext(input)


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: PathLike) -> None:
    """Write each sentence on one line, with spaces between its tokens."""
    with translate_file_errors(), open_output(filename) as file:
        file.writelines(f"{' '.join(sentence)}\n".encode() for sentence in corpus)


class RepeatCorpus[T]:
    """The first `reps` documents of the endless repetition of `corpus`."""

    def __init__(self, corpus: Iterable[T], reps: int) -> None:
        self.corpus = corpus
        self.reps = reps

    def __iter__(self) -> Iterator[T]:
        return itertools.islice(itertools.cycle(self.corpus), self.reps)
