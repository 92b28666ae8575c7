"""Conversion of nested records, from JSON, XML or Python, to columns with dotted names."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from wordvane.io.tables.columns import format_cell, to_column
from wordvane.io.tables.options import TableOptions
from wordvane.io.tables.table import BATCH_BYTES, BATCH_ROW_COUNT
from wordvane.utils.batching import pop_each

# Under this key a record stores its own value, such as the text of an XML element.
VALUE_KEY = ""
# The text column must occur within this many batches, which are buffered until it does.
_MAX_LOOKAHEAD_BATCHES = 50
_RECORDS_PER_SIZE_CHECK = 8
# An object with more distinct keys is a lookup table, such as one keyed by user id.
_MAX_NESTED_KEYS = 200
_MAX_NESTING_DEPTH = 20
# A longer list is not copied from an outer object to each of the rows nested in it.
_MAX_INHERITED_LIST_LENGTH = 50

type Record = dict[str, Any]
type _Path = tuple[str, ...]


class _RecordGroup(NamedTuple):
    """Consecutive records, and the size in bytes of all records up to the last of them."""

    records: list[Record]
    end_offset: int


def iter_record_batches(
    records: Iterable[Record],
    options: TableOptions,
    get_bytes_read: Callable[[], int] | None = None,
) -> Iterator[pa.RecordBatch]:
    """Convert `records` to batches, each of which has the columns that occur in its rows.

    Args:
        records: The records.
        options: Its `text_column` is a key, a dotted path, or the end of one. If the path passes
            through a list of objects, each becomes a row, with the values of the outer objects.
        get_bytes_read: Returns how much of the records' file has been read. Without it, the size
            of a record is that of its top-level values.

    Yields:
        The batches. The first has the text column, if it was found.
    """
    text_column = options.text_column
    groups = _group_records(records, get_bytes_read)
    text_path: _Path = ()
    if text_column is not None:
        text_path, groups = _find_text_path(groups, text_column, options.max_row_length)
    namer = _ColumnNamer(text_path, text_column or "")
    for group in groups:
        rows: Iterable[Record] = group.records
        if len(text_path) > 1:
            rows = (row for record in group.records for row in _expand_record(record, text_path))
        for batch in itertools.batched(rows, BATCH_ROW_COUNT, strict=False):
            columns = dict(_flatten_objects(batch, (), text_path))
            if text_path:
                columns.setdefault(text_path, [None] * len(batch))
            names = namer.assign_names(list(columns))
            yield pa.record_batch(list(map(to_column, columns.values())), names)


class _ColumnNamer:
    """Names columns by their paths, omitting the prefix that the user omitted from the text's."""

    def __init__(self, text_path: _Path, text_column: str) -> None:
        self._prefix: _Path = ()
        self._names: dict[_Path, str] = {}
        if text_path and ".".join(text_path).casefold() != text_column.casefold():
            self._prefix = text_path[:-1]
            self._names[text_path] = text_column

    def assign_names(self, paths: list[_Path]) -> list[str]:
        """Return a name for each path, which is the same in every batch."""
        new_paths = [path for path in paths if path not in self._names]
        used_names = set(self._names.values()) if new_paths else set()
        # The keys nearest to the text have the first choice of a name.
        for path in sorted(new_paths, key=self._count_shared_keys, reverse=True):
            name = _join_path(path[self._count_shared_keys(path) :])
            while self._prefix and name in used_names:
                name = f"parent.{name}"
            self._names[path] = name
            used_names.add(name)
        return [self._names[path] for path in paths]

    def _count_shared_keys(self, path: _Path) -> int:
        counts = range(min(len(self._prefix), len(path) - 1) + 1)
        return max(count for count in counts if path[:count] == self._prefix[:count])


def _join_path(path: _Path) -> str:
    return ".".join(filter(None, path))


def _group_records(
    records: Iterable[Record], get_bytes_read: Callable[[], int] | None
) -> Iterator[_RecordGroup]:
    """Yield groups of up to `BATCH_ROW_COUNT` records and about `BATCH_BYTES`."""
    group: list[Record] = []
    start_offset = end_offset = 0
    for chunk in itertools.batched(records, _RECORDS_PER_SIZE_CHECK, strict=False):
        group += chunk
        if get_bytes_read is None:
            values = itertools.chain.from_iterable(map(dict.values, chunk))
            end_offset += sum(map(sys.getsizeof, values))
        else:
            end_offset = get_bytes_read()
        if len(group) >= BATCH_ROW_COUNT or end_offset - start_offset > BATCH_BYTES:
            yield _RecordGroup(group, end_offset)
            group, start_offset = [], end_offset
    if group:
        yield _RecordGroup(group, end_offset)


def _find_text_path(
    groups: Iterator[_RecordGroup], text_column: str, max_buffered_bytes: int
) -> tuple[_Path, Iterator[_RecordGroup]]:
    """Return the path of `text_column`, or () if there is none, and all of `groups`."""
    buffered: list[_RecordGroup] = []
    matches: list[_Path] = []
    suffix = f".{text_column}".casefold()
    max_group_count = 1 if text_column.isdecimal() else _MAX_LOOKAHEAD_BATCHES
    for records, end_offset in itertools.islice(groups, max_group_count):
        is_only_record = not buffered and len(records) == 1
        rows = _unpack_columns(records[0], text_column) if is_only_record else records
        buffered.append(_RecordGroup(rows, end_offset))
        paths = _iter_paths(rows, ())
        matches = [path for path in paths if f".{_join_path(path)}".casefold().endswith(suffix)]
        if matches or end_offset > max_buffered_bytes:
            break
    text_path = min(matches, key=lambda path: (len(path), path[-1] != text_column), default=())
    return text_path, itertools.chain(pop_each(buffered), groups)


def _unpack_columns(record: Record, text_column: str) -> list[Record]:
    """Return the rows of a file's only object, if it holds an entire table by column or by id."""
    values, texts = list(record.values()), record.get(text_column)
    if all(isinstance(value, dict) for value in values):
        if (
            texts
            and VALUE_KEY not in texts
            and all(value.keys() == texts.keys() for value in values)
        ):
            return [{name: cells[key] for name, cells in record.items()} for key in texts]
        if len(values) > 1 and all(text_column in value for value in values):
            return [{"index": key, **value} for key, value in record.items()]
    # A list of strings without spaces is one tokenized document.
    has_texts = isinstance(texts, list) and any(" " in t for t in texts if isinstance(t, str))
    if has_texts and all(isinstance(v, list) and len(v) == len(texts or ()) for v in values):
        return [dict(zip(record, row, strict=True)) for row in zip(*values, strict=True)]
    return [record]


def _iter_paths(objects: Sequence[Record], prefix: _Path) -> Iterator[_Path]:
    """Yield the path of each key that has a value other than an object."""
    children: dict[str, list[Record]] = {}
    leaf_keys: dict[str, None] = {}
    for key, value in itertools.chain.from_iterable(map(dict.items, objects)):
        if _contains_objects(value):
            children.setdefault(key, []).extend(_get_objects(value))
        elif value is not None and not (isinstance(value, list) and not value):
            leaf_keys[key] = None
    yield from ((*prefix, str(key)) for key in leaf_keys)
    if len(prefix) < _MAX_NESTING_DEPTH:
        for key, nested_objects in children.items():
            yield from _iter_paths(nested_objects, (*prefix, str(key)))


def _contains_objects(value: object) -> bool:
    """Return whether `value` is an object or a list of objects."""
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, dict) for item in value)
    return isinstance(value, dict)


def _get_objects(value: Any) -> list[Record]:
    return [value] if isinstance(value, dict) else value


def _expand_record(record: Record, text_path: _Path) -> Iterator[Record]:
    """Yield a copy of `record` for each item of the lists of objects along `text_path`."""
    key, value = text_path[0], record.get(text_path[0])
    if len(text_path) == 1 or not _contains_objects(value):
        if len(text_path) == 1 or not isinstance(value, list):
            yield record
        return
    if isinstance(value, list):
        record = {
            name: cell
            for name, cell in record.items()
            if not isinstance(cell, list) or len(cell) <= _MAX_INHERITED_LIST_LENGTH
        }
    for item in _get_objects(value):
        for row in _expand_record(item, text_path[1:]):
            yield {**record, key: row}


def _flatten_objects(
    objects: Sequence[Record], prefix: _Path, text_path: _Path
) -> Iterator[tuple[_Path, list[Any]]]:
    """Yield the path and the cells of each column. A list of objects gives cells that are lists."""
    keys = dict.fromkeys(itertools.chain.from_iterable(objects))
    is_too_large = len(keys) > _MAX_NESTED_KEYS or len(prefix) > _MAX_NESTING_DEPTH
    if prefix and is_too_large and prefix != text_path[: len(prefix)]:
        return
    for key in keys:
        path, cells = (*prefix, str(key)), [item.get(key) for item in objects]
        cell_types = set(map(type, cells)) - {type(None)}
        if cell_types.isdisjoint((dict, list)):
            yield path, cells
        elif path == text_path or (str in cell_types and any(map(_is_rich_text, cells))):
            is_tokenized = cell_types == {list} and not any(map(_is_rich_text, cells))
            yield path, cells if is_tokenized else list(map(_join_spans, cells))
        elif cell_types == {dict}:
            yield from _flatten_objects([cell or {} for cell in cells], path, text_path)
        elif cell_types == {list} and not _has_object_items(cells):
            yield path, cells
        else:
            yield from _flatten_cells(cells, path, text_path)


def _has_object_items(lists: list[list[Any] | None]) -> bool:
    item_types = set(map(type, itertools.chain.from_iterable(filter(None, lists))))
    return any(issubclass(item_type, dict) for item_type in item_types)


def _flatten_cells(
    cells: list[Any], path: _Path, text_path: _Path
) -> Iterator[tuple[_Path, list[Any]]]:
    """Flatten a column that has objects or lists."""
    object_flags = list(map(_contains_objects, cells))
    values = [None if flag else cell for cell, flag in zip(cells, object_flags, strict=True)]
    if not any(object_flags) or any(value not in (None, []) for value in values):
        has_lists = any(isinstance(value, list) for value in values)
        yield path, list(map(_to_list, values)) if has_lists else values
    rows = [_get_objects(c) if flag else [] for c, flag in zip(cells, object_flags, strict=True)]
    objects = list(itertools.chain.from_iterable(rows))
    bounds = list(itertools.pairwise(itertools.accumulate(map(len, rows), initial=0)))
    is_multi_valued = any(isinstance(cell, list) and cell for cell in cells)
    for nested_path, nested_cells in _flatten_objects(objects, path, text_path):
        groups = (nested_cells[start:stop] for start, stop in bounds)
        if is_multi_valued and nested_path != text_path:
            yield (
                nested_path,
                [[v for cell in group for v in _to_list(cell) or ()] for group in groups],
            )
        else:
            yield nested_path, [group[0] if group else None for group in groups]


def _to_list(value: object) -> list[Any] | None:
    return value if value is None or isinstance(value, list) else [value]


def _is_rich_text(cell: object) -> bool:
    """Return whether `cell` is a list with styled spans, such as {"type": "bold", "text": "a"}."""
    return isinstance(cell, list) and any(isinstance(s, dict) and "text" in s for s in cell)


def _join_spans(cell: object) -> str:
    """Return the text of a string, a styled span or a list of those, without any of its keys."""
    if isinstance(cell, Mapping):
        return _join_spans(cell["text"] if "text" in cell else list(cell.values()))
    if isinstance(cell, list):
        if not _is_rich_text(cell):
            return " ".join(map(_join_spans, cell))
        return "".join(_join_spans(s.get("text") if isinstance(s, dict) else s) for s in cell)
    return format_cell(cell)
