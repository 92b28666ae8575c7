"""Joining a metadata table to the files of a corpus by file name."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from wordvane.corpus.documents import Documents
from wordvane.corpus.field_schema import MULTI_VALUE_SEPARATOR, FieldHint, merge_field_hints
from wordvane.corpus.number_parsing import convert_decimal_commas
from wordvane.corpus.sources.batches import ReadOptions
from wordvane.corpus.sources.discovery import SourceFile
from wordvane.corpus.sources.tables import format_field_values, make_field_hint
from wordvane.corpus.string_columns import make_string_block
from wordvane.exceptions import FileError, Option, SettingError
from wordvane.io.file_types import has_table_extension
from wordvane.io.parser_memory import check_parser_memory
from wordvane.io.streams import InputStream
from wordvane.io.tables.readers import open_table
from wordvane.io.tables.table import Table
from wordvane.tokenization.arrow_arrays import to_arrow
from wordvane.utils.progress import log_info, warn

# Files that are distributed with a corpus but are not part of it.
_AUXILIARY_FILE = re.compile(r"(?i:readme)(\.\w+)?|(LICEN[CS]E|COPYING|CITATION)(\.\w+)?|stopwords")
_NLTK_CATEGORY_FILE = "cats.txt"
_KEY_COLUMN_NAMES = ("file", "filename", "file_name", "name", "path", "id", "doc_id", "document")
# The memory of a cell as a Python string in a list and a dict, besides its text.
_CELL_BYTES = 100

type FileOpener = Callable[[SourceFile], AbstractContextManager[InputStream]]
type _Columns = dict[str, list[str]]
type _FieldsByPath = dict[str, dict[str, str]]


def _remove_extension(path: str) -> str:
    return posixpath.splitext(path)[0]


def _get_stem(path: str) -> str:
    return _remove_extension(posixpath.basename(path))


# The forms in which a table may name a file, from the most to the least specific.
_KEY_FUNCTIONS: tuple[Callable[[str], str], ...] = (
    str,
    _remove_extension,
    posixpath.basename,
    _get_stem,
)


def filter_corpus_files(
    files: Sequence[SourceFile], options: ReadOptions, open_file: FileOpener
) -> list[SourceFile]:
    """Remove top-level files such as README, and join any table that names most of the files."""
    top_level_files = [file for file in files if not file.is_named and "/" not in file.path]
    auxiliary_paths = {
        file.location: file.path for file in top_level_files if _AUXILIARY_FILE.fullmatch(file.path)
    }
    corpus_files = [file for file in files if file.location not in auxiliary_paths]
    if not corpus_files:
        return list(files)
    for file in top_level_files:
        if file.path == _NLTK_CATEGORY_FILE or has_table_extension(file.path):
            corpus_files = _join_table_file(file, corpus_files, options, open_file)
    if auxiliary_paths:
        log_info(f"Skipped {', '.join(auxiliary_paths.values())}.")
    return corpus_files


def join_fields(
    documents: Documents, source: object, encoding: str | None, max_text_bytes: int
) -> Documents:
    """Add the columns of the table `source` to `documents`, matching rows by file name."""
    if "path" not in documents.fields:
        raise SettingError(
            Option("fields"), " is joined by file name, but these documents are not files"
        )
    paths = documents["path"].tolist()
    unique_paths = list(filter(None, dict.fromkeys(paths)))
    columns, hints = _read_columns(source, None, unique_paths, encoding, max_text_bytes)
    fields_by_path = _match_rows(columns, unique_paths)
    if not fields_by_path:
        raise SettingError(
            "no column of ",
            Option("fields"),
            f" names each file once, as in {unique_paths[0]!r}",
        )
    if unmatched := [path for path in unique_paths if path not in fields_by_path]:
        warn(
            f"the fields have no row for {len(unmatched):,} of the files, such as {unmatched[0]!r}"
        )
    blocks = {}
    for name in next(iter(fields_by_path.values())):
        values = to_arrow(fields_by_path.get(path, {}).get(name, "") for path in paths)
        blocks[name] = [make_string_block(values)]
    return documents.with_fields(blocks, hints)


def _join_table_file(
    table_file: SourceFile, files: list[SourceFile], options: ReadOptions, open_file: FileOpener
) -> list[SourceFile]:
    """If `table_file` names most other `files`, return those with its fields, or else `files`."""
    other_files = [file for file in files if file.location != table_file.location]
    paths = [file.path for file in other_files if not has_table_extension(file.path)]
    if not paths:
        return files
    try:
        with open_file(table_file) as stream:
            columns, _ = _read_columns(
                stream,
                table_file.location,
                paths,
                options.encoding,
                options.max_text_bytes,
                options.column,
            )
    except FileError:
        return files  # It is then read as a corpus file, which reports the error.
    fields_by_path = _match_rows(columns, paths)
    if 2 * len(fields_by_path) <= len(paths):
        return files
    log_info(f"Read the files' fields from {table_file.path}.")
    return [
        file._replace(joined_fields=tuple(fields_by_path.get(file.path, {}).items()))
        for file in other_files
    ]


def _read_columns(
    source: object,
    name: str | None,
    paths: list[str],
    encoding: str | None,
    max_text_bytes: int,
    text_column: str | None = None,
) -> tuple[_Columns, dict[str, FieldHint]]:
    """Read all columns, and their hints. A table that has `text_column` is text, and gives none."""
    expected_names = [*_KEY_COLUMN_NAMES, text_column] if text_column else _KEY_COLUMN_NAMES
    with open_table(
        source,
        name,
        expected_names=expected_names,
        encoding=encoding,
        max_row_length=max_text_bytes,
    ) as table:
        if text_column and text_column.casefold() in map(str.casefold, table.column_names):
            return {}, {}
        hints: dict[str, FieldHint] = {}
        columns: list[list[str]] = [[] for _ in table.column_names]
        byte_count = 0
        for batch in table.iter_batches(last_required_column=0):
            byte_count += sum(_CELL_BYTES * len(array) + array.nbytes for array in batch.columns)
            check_parser_memory(byte_count, table.name, max_text_bytes)
            arrays = dict(zip(table.column_names, batch.columns, strict=True))
            batch_hints = {name: make_field_hint(array, table) for name, array in arrays.items()}
            hints = merge_field_hints(hints, batch_hints)
            for cells, array in zip(columns, batch.columns, strict=True):
                cells += format_field_values(array, table).to_pylist()
    # A table in a corpus directory passes only strings to its files, so no hint can say this.
    if any(hint.decimal_comma for hint in hints.values()):
        columns = list(map(convert_decimal_commas, columns))
    return _name_columns(table, columns, paths), {
        name: hint._replace(decimal_comma=False) for name, hint in hints.items()
    }


def _name_columns(table: Table, columns: list[list[str]], paths: list[str]) -> _Columns:
    default_field = _get_stem(table.name.replace("\\", "/"))
    if len(columns) == 1:  # NLTK's format: a file name and its categories, separated by spaces.
        rows = [line.split() or [""] for line in columns[0]]
        categories = [MULTI_VALUE_SEPARATOR.join(row[1:]) for row in rows]
        return {"": [row[0] for row in rows], default_field: categories}
    if table.has_header:
        return dict(zip(table.column_names, columns, strict=True))
    # The first row of an all-text table is still a header if it is not a join key.
    keys = {get_key(path) for path in paths for get_key in _KEY_FUNCTIONS}
    if not any(_get_stem(_normalize_path(cells[0])) in keys for cells in columns):
        return {cells[0]: cells[1:] for cells in columns}
    names = ["", default_field] if len(columns) == 2 else table.column_names
    return dict(zip(names, columns, strict=True))


def _match_rows(columns: _Columns, paths: list[str]) -> _FieldsByPath:
    """Join on the column and key function that match the most `paths` to exactly one row."""
    best_matches: dict[str, int] = {}
    key_column = ""
    for get_key in _KEY_FUNCTIONS:
        path_indices = _index_unique_keys(list(map(get_key, paths)))
        for name, cells in columns.items():
            cell_paths = list(map(_normalize_path, cells))
            # Try the cells unchanged first: the dot in "1945.Truman" does not start an extension.
            for keys in cell_paths, list(map(get_key, cell_paths)):
                row_indices = _index_unique_keys(keys)
                common_keys = path_indices.keys() & row_indices.keys()
                if len(common_keys) > len(best_matches):
                    best_matches = {paths[path_indices[k]]: row_indices[k] for k in common_keys}
                    key_column = name
        if len(best_matches) == len(paths):
            break
    field_columns = {name: cells for name, cells in columns.items() if name and name != key_column}
    return {
        path: {name: cells[row] for name, cells in field_columns.items()}
        for path, row in best_matches.items()
    }


def _normalize_path(cell: str) -> str:
    return cell.replace("\\", "/").removeprefix("./")


def _index_unique_keys(keys: list[str]) -> dict[str, int]:
    """Map each key that occurs exactly once to its index."""
    counts = Counter(keys)
    return {key: index for index, key in enumerate(keys) if counts[key] == 1}
