"""Restartable iterators over the sentences of text files."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from wordvane.compat.gensim import utils
from wordvane.utils.types import PathLike

MAX_WORDS_IN_BATCH = 10000
_READ_CHARACTERS = 1 << 16


class LineSentence:
    """The whitespace-separated tokens of each non-empty line of a UTF-8 file.

    Args:
        source: A path or URL, which may be compressed, or a seekable file.
        max_sentence_length: A line with more tokens is split into several sentences.
        limit: Read only this many lines.
    """

    def __init__(
        self,
        source: PathLike | IO[Any],
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        max_length = self.max_sentence_length
        for tokens in itertools.islice(iter_line_tokens(self.source), self.limit):
            for start in range(0, len(tokens), max_length):
                yield tokens[start : start + max_length]


class PathLineSentences:
    """`LineSentence` for each file of the directory `source`, in the order of their names."""

    def __init__(
        self,
        source: PathLike,
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        if not os.path.exists(source):
            raise ValueError(f"source={source!r} is neither a file nor a directory")
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit
        paths = sorted(Path(source).iterdir()) if os.path.isdir(source) else [Path(source)]
        self.input_files = list(map(str, paths))

    def __iter__(self) -> Iterator[list[str]]:
        for path in self.input_files:
            yield from LineSentence(path, self.max_sentence_length, self.limit)


class Text8Corpus:
    """The tokens of the file `fname`, in sentences of `max_sentence_length`, ignoring lines."""

    def __init__(self, fname: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        self.fname = fname
        self.max_sentence_length = max_sentence_length

    def __iter__(self) -> Iterator[list[str]]:
        tokens = itertools.chain.from_iterable(self._iter_token_blocks())
        return map(list, itertools.batched(tokens, self.max_sentence_length, strict=False))

    def _iter_token_blocks(self) -> Iterator[list[str]]:
        partial_token = ""
        with utils.open(self.fname, encoding="utf-8") as file:
            while block := file.read(_READ_CHARACTERS):
                tokens = (partial_token + block).split()
                partial_token = "" if block[-1].isspace() else tokens.pop()
                yield tokens
        yield partial_token.split()


class BrownCorpus:
    """The sentences of NLTK's Brown corpus in `dirname`, with tokens such as "jury/nn"."""

    def __init__(self, dirname: PathLike) -> None:
        self.dirname = dirname

    def __iter__(self) -> Iterator[list[str]]:
        return (tokens for _, tokens in iter_brown_sentences(self.dirname))


def iter_line_tokens(source: PathLike | IO[Any]) -> Iterator[list[str]]:
    """Yield the tokens of every line, including the empty ones."""
    with utils.file_or_filename(source) as file:
        for line in file:
            yield utils.to_unicode(line).split()


def iter_brown_sentences(directory: PathLike) -> Iterator[tuple[str, list[str]]]:
    """Yield an identifier and the tokens of each sentence, without punctuation."""
    for path in filter(Path.is_file, sorted(Path(directory).iterdir())):
        for line_index, fields in enumerate(iter_line_tokens(path)):
            pairs = (field.split("/") for field in fields if field.count("/") == 1)
            if tokens := [f"{word.lower()}/{tag[:2]}" for word, tag in pairs if tag[:2].isalpha()]:
                yield f"{path.name}_SENT_{line_index}", tokens
