"""Classification of a user's `source` argument as a corpus, files, a data frame or an iterable."""

import io
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from wordvane.corpus.corpus import Corpus, load_corpus
from wordvane.corpus.sources.discovery import (
    SourceFile,
    are_sentences,
    check_not_file_names,
    is_path,
    list_files,
)
from wordvane.corpus.storage import detect_saved_kind
from wordvane.exceptions import FileError, SettingError
from wordvane.io.tables.columns import to_column
from wordvane.io.tables.readers import is_data_frame

_PATH_SAMPLE_SIZE = 1000
_CELL_SAMPLE_SIZE = 100


@dataclass(frozen=True)
class FileSource:
    """The files of a source, in a reproducible order."""

    files: list[SourceFile]

    @property
    def is_single_file(self) -> bool:
        """Whether the user named one file, as opposed to a directory that contains one."""
        return len(self.files) == 1 and self.files[0].is_named

    @property
    def saved_kind(self) -> str | None:
        """The kind of object, such as "corpus", if the source is one file that wordvane saved."""
        return detect_saved_kind(self.files[0].location) if len(self.files) == 1 else None


@dataclass(frozen=True)
class FrameSource:
    """An in-memory table."""

    frame: object


@dataclass(frozen=True)
class IterableSource:
    """Strings, token lists or records, which can be read once."""

    items: Iterator[object]


TextSource = FileSource | FrameSource | IterableSource


def resolve_source(source: object) -> Corpus | TextSource:
    """Classify `source`, so that no later stage inspects the user's argument."""
    if isinstance(source, Corpus | TextSource):
        return source
    if isinstance(source, str | os.PathLike):
        return resolve_paths([os.fspath(source)])
    if isinstance(source, Mapping):
        return FrameSource(_make_frame(source))
    if is_data_frame(source):
        return FrameSource(source)
    is_model = hasattr(source, "vocabulary")
    if is_model or isinstance(source, bytes) or not isinstance(source, Iterable):
        raise SettingError(
            f"a corpus must be text: paths, strings or lists of tokens, not {source!r:.60}"
        )
    # The cells of a column and the lines of a file are texts, even if they look like paths.
    if hasattr(source, "dtype") or hasattr(source, "to_pylist") or isinstance(source, io.IOBase):
        cells = iter(source.to_pylist() if hasattr(source, "to_pylist") else source)
        sample = list(itertools.islice(cells, _CELL_SAMPLE_SIZE))
        check_not_file_names(sample)
        return IterableSource(itertools.chain(sample, cells))
    return _resolve_iterable(source)


def resolve_paths(locations: list[str]) -> Corpus | FileSource:
    """Expand paths, globs and URLs. A single saved corpus is loaded."""
    source = FileSource(list_files(locations))
    return load_corpus(source.files[0].location) if source.saved_kind == "corpus" else source


def _make_frame(columns: Mapping[Any, Any]) -> pa.Table:
    are_columns = all(
        isinstance(cells, Sized) and not isinstance(cells, str) for cells in columns.values()
    )
    if not are_columns or len(set(map(len, columns.values()))) != 1:
        raise SettingError("a dict must contain columns of equal length; otherwise pass its values")
    return pa.table({str(name): to_column(cells) for name, cells in columns.items()})


def _resolve_iterable(source: Iterable[Any]) -> Corpus | TextSource:
    """Decide from the first items whether `source` yields paths or texts."""
    items = iter(sorted(source) if isinstance(source, set | frozenset) else source)
    if not isinstance(source, list | tuple):  # A generator may reuse and mutate one list.
        items = (item.copy() if type(item) is list else item for item in items)
    sample = list(itertools.islice(items, 1))
    if sample and is_path(first_item := sample[0]):
        sample += itertools.islice(items, _PATH_SAMPLE_SIZE)
        non_paths = [item for item in sample if not is_path(item)]
        if not non_paths and not are_sentences(sample):
            return resolve_paths(list(map(os.fspath, itertools.chain(sample, items))))
        if not isinstance(first_item, str) or ("." in first_item and os.path.isfile(first_item)):
            raise FileError(f"{first_item} is a file, but there is no file {non_paths[0]!r:.80}")
    return IterableSource(itertools.chain(sample, items))
