"""The documents of a corpus, and their metadata fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wordvane.corpus.conditions import match_condition
from wordvane.corpus.date_parsing import AMBIGUOUS
from wordvane.corpus.field_inference import infer_schema
from wordvane.corpus.field_schema import FieldHint, FieldSchema, FieldType, apply_declared_type
from wordvane.corpus.fields import Field, to_row_values
from wordvane.corpus.string_columns import (
    StringBlock,
    TakePlan,
    make_string_block,
    read_string_block,
    read_string_column,
)
from wordvane.exceptions import SettingError
from wordvane.execution.executor import Executor
from wordvane.results import MAX_DISPLAY_ROWS, ResultRow, TabularResult
from wordvane.utils.batching import make_slices
from wordvane.utils.formatting import format_preview
from wordvane.utils.parallel import parallel_map
from wordvane.utils.progress import collect_warnings, warn

_MAX_FIELDS_IN_MESSAGE = 20
_BLOCK_BYTES = 1 << 23

type RowSelector = ArrayLike | slice | set[int]


class Documents(TabularResult):
    """The document metadata of a corpus: a table with one row per document, including empty ones.

    `documents["year"]` returns a field as a read-only array of shape (document_count,). A numeric
    field is int64, or float64 with NaN for missing values. Dates are datetime64, with NaT. Any
    other field is an object array of strings, with None. Iteration yields the rows of `table`.

    Args:
        length: The number of documents.
        columns: The stored cells of each field.
        schemas: The schema of each field that has one. Others are inferred on first use.
        hints: What the source declares about the fields.
    """

    def __init__(
        self,
        length: int,
        columns: Mapping[str, Sequence[StringBlock]],
        schemas: Mapping[str, FieldSchema] = MappingProxyType({}),
        hints: Mapping[str, FieldHint] = MappingProxyType({}),
    ) -> None:
        self._length = length
        self.field_blocks = dict(columns)
        self._schemas = dict(schemas)
        self._hints = dict(hints)
        self._cached_fields: dict[str, Field] = {}

    @property
    def field_types(self) -> dict[str, FieldType]:
        """Each field's type: "number", "datetime", "category", "categories" or "text"."""
        return {name: schema.type for name, schema in self.infer_schemas().items()}

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the fields."""
        return tuple(self.field_blocks)

    @cached_property
    def names(self) -> list[str]:
        """A unique label for each document: its file's path, or else its row index."""
        paths = read_string_column(self.field_blocks.get("path", ())).to_pylist()
        is_unique = len(set(paths) - {""}) == len(self)
        return paths if is_unique else list(map(str, range(len(self))))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[ResultRow]:
        return iter(self.table())

    def __getitem__(self, field: str) -> NDArray[Any]:
        return self.get_field(field).values

    def get_field(self, field: str) -> Field:
        """Return the typed values of a field (internal).

        Raises:
            SettingError: If there is no such field, or its dates are ambiguous.
        """
        name = self._resolve_field(field)
        if name in self._cached_fields:
            return self._cached_fields[name]
        typed_field = Field(name, self._get_schema(name), self.field_blocks[name])
        if typed_field.schema.notation == AMBIGUOUS:
            raise typed_field.make_ambiguity_error()
        if typed_field.type != "text":  # Free text would stay in memory as Python strings.
            self._cached_fields[name] = typed_field
        return typed_field

    def infer_schemas(self, workers: int | None = 1) -> dict[str, FieldSchema]:
        """Return the schema of every field, inferring those that are not yet known (internal)."""

        def infer_with_warnings(name: str) -> list[str]:
            with collect_warnings() as messages:
                self._get_schema(name)
            return messages

        # The warnings are issued in field order, whichever thread finishes first.
        pending_names = [name for name in self.fields if name not in self._schemas]
        for messages in parallel_map(infer_with_warnings, pending_names, workers):
            for message in messages:
                warn(message)
        return {name: self._schemas[name] for name in self.fields}

    def table(self) -> list[ResultRow]:
        """Return the metadata as rows that `pandas.DataFrame` accepts.

        Returns:
            One dict per document, with its row index as "document" and then its fields.
        """
        return self._get_indexed_rows(len(self))

    def rows(self, numbers: Sequence[int] | NDArray[np.integer]) -> list[ResultRow]:
        """Return the fields of some documents.

        Args:
            numbers: The row indices of the documents.

        Returns:
            One dict of field values per index. A date is a string in ISO 8601.

        Raises:
            SettingError: If an index is out of range.
        """
        indices = self._resolve_rows(numbers)
        rows: list[ResultRow] = [{} for _ in indices]
        for name, blocks in self.field_blocks.items():
            [block] = _take_strings(_make_take_task(blocks, indices))
            values = to_row_values(read_string_block(block), self._get_schema(name))
            for row, value in zip(rows, values, strict=True):
                row[name] = value
        return rows

    def with_fields(
        self, columns: Mapping[str, Sequence[StringBlock]], hints: Mapping[str, FieldHint]
    ) -> Documents:
        """Return a copy with additional fields. Existing fields take precedence (internal)."""
        new_names = [name for name in columns if name not in self.fields]
        return Documents(
            len(self),
            self.field_blocks | {name: columns[name] for name in new_names},
            self._schemas,
            self._hints | {name: hints[name] for name in new_names if name in hints},
        )

    def with_field_types(self, field_types: Mapping[str, object]) -> Documents:
        """Return a copy in which some fields have the types that the user declares (internal)."""
        schemas = dict(self._schemas)
        for field, declared in field_types.items():
            name = self._resolve_field(field)
            hint = self._hints.get(name, FieldHint())
            if name in schemas:
                hint = hint._replace(categories=schemas[name].categories)
            hint = apply_declared_type(hint, name, declared)
            schemas[name] = infer_schema(name, self.field_blocks[name], hint)
        return Documents(len(self), self.field_blocks, schemas, self._hints)

    def keep_fields(self, fields: Iterable[str]) -> Documents:
        """Return a copy that has only `fields` (internal)."""
        names = set(map(self._resolve_field, fields))
        columns = {name: blocks for name, blocks in self.field_blocks.items() if name in names}
        return Documents(len(self), columns, self._schemas, self._hints)

    def is_file_name_field(self, name: str) -> bool:
        """Return whether a field names files, and not, say, respondents (internal)."""
        if name not in ("path", "name") or not {"path", "folder", "name"} <= set(self.fields):
            return False
        [row] = self.keep_fields(["path", name]).rows([0])
        return f"/{row['path']}".endswith(f"/{row[name]}")

    def find_indices(
        self, rows: RowSelector | None, conditions: Mapping[str, object]
    ) -> NDArray[np.int64]:
        """Return the indices among `rows` whose fields match all `conditions` (internal)."""
        indices = np.arange(len(self)) if rows is None else self._resolve_rows(rows)
        for field, condition in conditions.items():
            indices = indices[match_condition(self.get_field(field), condition)[indices]]
        return indices

    def take(self, indices: NDArray[np.int64], executor: Executor) -> Documents:
        """Return the documents at `indices`, whose fields keep their types (internal)."""
        columns = {}
        for name, blocks in self.field_blocks.items():
            executor.reserve_memory("selecting documents", per_worker_bytes=8 * _BLOCK_BYTES)
            column_bytes = sum(block.nbytes for block in blocks)
            rows_per_block = max(1, _BLOCK_BYTES * len(self) // column_bytes)
            tasks = (
                _make_take_task(blocks, indices[row_slice])
                for row_slice in make_slices(len(indices), rows_per_block)
            )
            columns[name] = [block for [block] in executor.map_to_blocks(_take_strings, tasks)]
        schemas = {
            name: Field(name, schema, columns[name]).drop_unused_labels()
            for name, schema in self.infer_schemas().items()
        }
        return Documents(len(indices), columns, schemas)

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        return self._get_indexed_rows(min(len(self), MAX_DISPLAY_ROWS)), len(self)

    def _get_indexed_rows(self, row_count: int) -> list[ResultRow]:
        rows = self.rows(np.arange(row_count))
        return [{"document": index} | row for index, row in enumerate(rows)]

    def _resolve_field(self, field: object) -> str:
        """Return the stored name of `field`, ignoring case where that is unambiguous."""
        matches = [name for name in self.fields if name.casefold() == str(field).casefold()]
        if field in matches:
            return str(field)
        if len(matches) == 1:
            return matches[0]
        available = format_preview(self.fields, _MAX_FIELDS_IN_MESSAGE) or "none"
        raise SettingError(f"the documents have no field {field!r}; available fields: {available}")

    def _resolve_rows(self, rows: RowSelector) -> NDArray[np.int64]:
        """Convert a slice, a boolean mask or indices to non-negative indices."""
        length = len(self)
        if isinstance(rows, slice):
            return np.arange(length)[rows]
        selector = np.atleast_1d(sorted(rows) if isinstance(rows, set) else rows)
        if selector.ndim > 1 or (len(selector) and selector.dtype.kind not in "biu"):
            raise SettingError(f"rows must be integer indices or a boolean mask, got {rows!r:.60}")
        if selector.dtype.kind == "b":
            if len(selector) != length:
                raise SettingError(
                    f"rows is a mask of length {len(selector):,}, for {length:,} documents"
                )
            return np.flatnonzero(selector)
        if len(invalid := selector[(selector < -length) | (selector >= length)]):
            raise SettingError(f"row index {invalid[0]} is out of range for {length:,} documents")
        return selector.astype(np.int64) % length

    def _get_schema(self, name: str) -> FieldSchema:
        if name not in self._schemas:
            hint = self._hints.get(name, FieldHint())
            self._schemas[name] = infer_schema(name, self.field_blocks[name], hint)
        return self._schemas[name]


def _make_take_task(
    blocks: Sequence[StringBlock], rows: NDArray[np.int64]
) -> list[TakePlan | StringBlock]:
    plan = TakePlan([block.metadata.string_count for block in blocks], rows)
    return [plan, *(blocks[index] for index in plan.block_indices)]


def _take_strings(task: list[Any]) -> Iterator[StringBlock]:
    plan: TakePlan
    plan, *blocks = task
    yield make_string_block(plan.take(map(read_string_block, blocks)))
