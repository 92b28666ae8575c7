"""The typed values of one document field."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.corpus.date_parsing import (
    AMBIGUOUS,
    format_timestamps,
    narrow_timestamps,
    parse_dates,
)
from wordvane.corpus.field_schema import FieldSchema, FieldType
from wordvane.corpus.labels import make_label_parser, sort_labels
from wordvane.corpus.membership import Membership
from wordvane.corpus.number_parsing import parse_numbers
from wordvane.corpus.periods import parse_period, to_positions
from wordvane.corpus.string_columns import StringBlock, read_string_block, read_string_column
from wordvane.exceptions import Option, SettingError
from wordvane.tokenization.arrow_arrays import to_numpy
from wordvane.utils.arrays import as_readonly, compute_offsets


class Field:
    """One field of all documents. Its arrays have shape (document_count,), and are built lazily.

    Args:
        name: The name of the field.
        schema: Its type and notation.
        blocks: Its cells.
    """

    def __init__(self, name: str, schema: FieldSchema, blocks: Sequence[StringBlock]) -> None:
        self.name = name
        self.schema = schema
        self._blocks = blocks

    @property
    def type(self) -> FieldType:
        """The type of the values."""
        return self.schema.type

    @property
    def is_quantity(self) -> bool:
        """Whether the values are numbers or dates."""
        return self.type in ("number", "datetime")

    @property
    def is_ordered(self) -> bool:
        """Whether the order of `labels` is meaningful."""
        return self.is_quantity or bool(self.schema.categories)

    @cached_property
    def values(self) -> NDArray[Any]:
        """The numbers, dates or strings, with NaN, NaT or None for a missing value."""
        chunks = [parse_cells(read_string_block(block), self.schema) for block in self._blocks]
        values = np.concatenate(chunks)
        return as_readonly(narrow_timestamps(values) if self.type == "datetime" else values)

    @cached_property
    def missing_mask(self) -> NDArray[np.bool_]:
        """Whether each document has no value."""
        has_value = np.isfinite(self.values) if self.is_quantity else self.membership.included_mask
        return as_readonly(~has_value)

    @cached_property
    def positions(self) -> NDArray[np.float64] | None:
        """The numbers, or the dates as decimal years, with NaN if missing. None for labels."""
        if not self.is_quantity:
            return None
        positions = to_positions(self.values) if self.type == "datetime" else self.values
        return as_readonly(np.where(self.missing_mask, np.nan, positions))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The distinct values as strings, in order."""
        if not self.is_quantity:
            return self._label_levels[0]
        levels = self._quantity_levels[0]
        if self.type == "datetime":
            return tuple(format_timestamps(levels))
        return tuple(map(format_number, levels.tolist()))

    @property
    def membership(self) -> Membership:
        """The indices in `labels` of each document's values."""
        return (self._quantity_levels if self.is_quantity else self._label_levels)[1]

    def count_repeated_cells(self) -> int:
        """Count the documents whose cell is also another's, without parsing any cell."""
        cells = pc.utf8_trim_whitespace(read_string_column(self._blocks))
        counts = to_numpy(pc.value_counts(cells).field("counts"))
        return int(counts[counts > 1].sum())

    def parse_period(self, value: object, parameter: str) -> tuple[np.datetime64, np.datetime64]:
        """Return the start and the exclusive end of the year, month, day or time `value`."""
        period = parse_period(value, self.schema.notation, is_utc=self.schema.is_utc)
        if period is None:
            raise SettingError(f"{parameter} requires a date such as 2020-12-31, got {value!r:.60}")
        return period

    def drop_unused_labels(self) -> FieldSchema:
        """Return the schema without the labels that only excluded documents had."""
        if not (self.schema.categories or self.schema.spellings):
            return self.schema
        is_used = set(self.labels).__contains__
        return self.schema._replace(
            categories=tuple(filter(is_used, self.schema.categories)),
            spellings=tuple(filter(is_used, self.schema.spellings)),
        )

    def make_ambiguity_error(self) -> SettingError:
        """Create the error for dates whose order of day and month cannot be inferred."""
        cells = (cell.as_py() for block in self._blocks for cell in read_string_block(block))
        example = next(filter(None, cells), "")
        return SettingError(
            f"the dates of {self.name!r}, such as {example!r:.40}, could be day-first or "
            "month-first; use ",
            Option("field_types", {self.name: "%d/%m/%Y"}),
            " or ",
            Option("field_types", {self.name: "%m/%d/%Y"}),
        )

    @cached_property
    def _label_levels(self) -> tuple[tuple[str, ...], Membership]:
        return _index_labels(read_string_column(self._blocks), self.schema)

    @cached_property
    def _quantity_levels(self) -> tuple[NDArray[Any], Membership]:
        return index_values(self.values, ~self.missing_mask)


def parse_cells(cells: pa.Array, schema: FieldSchema) -> NDArray[Any]:
    """Convert stored strings to the type of their field. Multiple labels are joined by commas."""
    if schema.type == "number":
        if schema.is_integer:
            return to_numpy(cells.cast(pa.int64()))
        return parse_numbers(cells, schema.notation)
    if schema.type == "datetime":
        return parse_dates(cells, schema.notation, is_utc=schema.is_utc)
    encoded, parse_labels = pc.dictionary_encode(cells), make_label_parser(schema)
    labels = [", ".join(parse_labels(cell)) or None for cell in encoded.dictionary.to_pylist()]
    return np.array(labels, object).take(to_numpy(encoded.indices))


def to_row_values(cells: pa.Array, schema: FieldSchema) -> list[Any]:
    """Convert stored strings to the values of a result's rows, in which a date is a string."""
    if schema.type != "datetime":
        return list(parse_cells(cells, schema).tolist())
    if schema.notation == AMBIGUOUS:
        return to_row_values(cells, FieldSchema("text"))
    return format_timestamps(parse_cells(cells, schema))


def index_values(
    values: NDArray[Any], included_mask: NDArray[np.bool_]
) -> tuple[NDArray[Any], Membership]:
    """Return the sorted distinct values of the included documents, and the index of each."""
    levels, indices = np.unique(values[included_mask], return_inverse=True)
    return levels, Membership(compute_offsets(included_mask), indices, len(levels))


def format_number(value: float) -> str:
    """Format a number as a label: 1984.0 as "1984", and without the noise of rounding errors."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _index_labels(cells: pa.Array, schema: FieldSchema) -> tuple[tuple[str, ...], Membership]:
    encoded = pc.dictionary_encode(cells)
    label_lists = list(map(make_label_parser(schema), encoded.dictionary.to_pylist()))
    labels = sort_labels({label for labels in label_lists for label in labels}, schema.categories)
    label_ids = {label: index for index, label in enumerate(labels)}
    cell_membership = Membership(
        offsets=compute_offsets(list(map(len, label_lists))),
        indices=np.array([label_ids[label] for row in label_lists for label in row], np.int64),
        group_count=len(labels),
    )
    document_ids, indices = cell_membership.expand(to_numpy(encoded.indices))
    offsets = compute_offsets(np.bincount(document_ids, minlength=len(cells)))
    return tuple(labels), Membership(offsets, indices, len(labels))
