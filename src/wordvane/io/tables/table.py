"""The format-independent table: named columns, read once in batches of Arrow arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wordvane.exceptions import FileError, Option, SettingError, WordvaneError
from wordvane.io.tables.columns import to_numbers, to_strings
from wordvane.io.tables.numerals import is_numeric_column
from wordvane.utils.formatting import format_preview

BATCH_ROW_COUNT = 2048
# A batch of long texts has fewer rows.
BATCH_BYTES = 1 << 21
_MAX_LISTED_COLUMNS = 20


class ColumnSelection(NamedTuple):
    """The columns that a reader must return. See `Table.iter_batches`."""

    indices: list[int]
    float_columns: Sequence[int]
    last_required_column: int


class ColumnBatch(NamedTuple):
    """The selected columns of consecutive rows, as a reader returns them.

    Attributes:
        columns: Arrays of equal length.
        locate_row: Maps a row index within the batch to a position such as "line 12".
        extra_columns: The names and cells of the keys that the first batch of records lacks.
    """

    columns: list[pa.Array]
    locate_row: Callable[[int], str]
    extra_columns: Sequence[tuple[str, pa.Array]] = ()


def format_row_number(first_row_number: int, row_index: int) -> str:
    """Describe the position of a row in a batch that starts at `first_row_number`."""
    return f"row {first_row_number + row_index:,}"


def make_long_row_error(name: str, max_row_length: int) -> FileError:
    """Build the error for a row that exceeds `max_row_length` characters."""
    return FileError(
        f"{name} has a row of over {max_row_length:,} characters, or an unclosed quote: "
        "split the row, or increase ",
        Option("memory"),
    )


@dataclass(kw_only=True)
class Table:
    """An open table whose rows can be read once.

    Attributes:
        name: The name of the source, for error messages.
        column_names: One name per column; "" for an unnamed column.
        sample: The first data rows, as one array per column.
        read_columns: The reader of the format, which `iter_batches` calls.
        has_header: Whether `column_names` come from the source instead of being numbered.
        is_file: Whether errors are a `FileError` instead of a `SettingError`.
        delimiter: The delimiter, if the source is delimited text.
        title_rows: The text of the rows that were skipped above the table.
        default_column: The text column if the user selects none.
    """

    name: str
    column_names: list[str]
    sample: list[pa.Array]
    read_columns: Callable[[ColumnSelection], Iterator[ColumnBatch]]
    has_header: bool = True
    is_file: bool = True
    delimiter: str | None = None
    title_rows: Sequence[str] = ()
    default_column: str | None = None

    @cached_property
    def numeric_columns(self) -> list[int]:
        """The indices of the columns whose sample is mostly numbers or lists of numbers."""
        columns = map(to_strings, self.sample)
        return [index for index, cells in enumerate(columns) if is_numeric_column(cells)]

    @cached_property
    def nonempty_columns(self) -> list[int]:
        """The indices of the columns whose sample has a non-blank cell."""
        columns = map(to_strings, self.sample)
        return [index for index, cells in enumerate(columns) if "".join(cells).strip()]

    def make_error(self, *message: object, position: str = "") -> WordvaneError:
        """Build an error that names the table and, optionally, a `position` in it."""
        error_class = FileError if self.is_file else SettingError
        return error_class(f"{self.name}, {position}: " if position else f"{self.name}: ", *message)

    def find_column(self, column: str | int | None, option: str) -> int:
        """Return the index of a column.

        Args:
            column: The name, in any case, or the 1-based number. An exact name takes precedence.
            option: The name of the user's option that supplied `column`, for the error message.

        Raises:
            WordvaneError: If `column` is None, or does not match exactly one column.
        """
        names = list(enumerate(self.column_names))
        matches = [index for index, name in names if column in (name, index + 1)]
        if not matches and column:
            matches = [index for index, name in names if name.lower() == str(column).lower()]
        if not matches:
            matches = [index for index, _ in names if column == str(index + 1)]
        if len(matches) == 1:
            return matches[0]
        if column is None:
            problem = "it is a table"
        else:
            problem = f"it has {'more than one' if matches else 'no'} column {column!r}"
        raise self.make_error(
            f"{problem}; select a column with ",
            Option(option),
            f", one of: {format_preview(self.column_names, _MAX_LISTED_COLUMNS)}",
        )

    def iter_batches(
        self,
        column_indices: Sequence[int] | None = None,
        float_columns: Sequence[int] = (),
        last_required_column: int | None = None,
    ) -> Iterator[RowBatch]:
        """Read the rows in batches.

        Args:
            column_indices: The columns to read, in output order. The default is all.
            float_columns: Either empty or `column_indices[1:]`. In the latter case a batch may
                contain these columns as a single column of fixed-size float32 lists.
            last_required_column: A row of delimited text may end after this column. The default
                is the largest of `column_indices`.

        Yields:
            Non-empty batches, in row order.
        """
        indices = list(range(len(self.column_names)) if column_indices is None else column_indices)
        selection = ColumnSelection(
            indices=indices,
            float_columns=float_columns,
            last_required_column=(
                max(indices) if last_required_column is None else last_required_column
            ),
        )
        for batch in self.read_columns(selection):
            if len(batch.columns[0]):
                yield RowBatch(
                    table=self,
                    column_indices=indices,
                    columns=batch.columns,
                    locate_row=batch.locate_row,
                    extra_columns=batch.extra_columns,
                )


@dataclass(kw_only=True)
class RowBatch:
    """Consecutive rows of a table.

    Attributes:
        table: The source table.
        column_indices: The index in `table` of each selected column.
        columns: The selected columns.
        locate_row: Maps a row index within the batch to a position such as "line 12".
        extra_columns: The names and cells of the keys that the first batch of records lacks.
    """

    table: Table
    column_indices: list[int]
    columns: list[pa.Array]
    locate_row: Callable[[int], str]
    extra_columns: Sequence[tuple[str, pa.Array]] = ()

    def __len__(self) -> int:
        return len(self.columns[0])

    def make_error(self, row: int, *message: object) -> WordvaneError:
        """Build an error that names the table and the position of `row`."""
        return self.table.make_error(*message, position=self.locate_row(row))

    def drop_empty_rows(self) -> RowBatch:
        """Return the batch without the rows in which every cell is empty."""
        empty_rows = np.arange(len(self))
        for column in reversed(self.columns):
            cells = to_strings(column.take(empty_rows))
            empty_rows = empty_rows[[not cell.strip(" ") for cell in cells]]
            if not len(empty_rows):
                return self
        retained_rows = np.delete(np.arange(len(self)), empty_rows)
        return replace(
            self,
            columns=[column.take(retained_rows) for column in self.columns],
            locate_row=lambda row: self.locate_row(int(retained_rows[row])),
            extra_columns=[(key, cells.take(retained_rows)) for key, cells in self.extra_columns],
        )

    def to_matrix(
        self, positions: slice | Sequence[int], dtype: type[np.floating] = np.float64
    ) -> NDArray[np.floating]:
        """Convert the columns at `positions` in the batch to a (row_count, column_count) matrix.

        Raises:
            WordvaneError: If a cell is not a number.
        """
        selected_positions = np.arange(len(self.columns))[positions]
        columns = [self.columns[position] for position in selected_positions]
        if len({column.type for column in columns}) > 1:
            columns = [pa.array(to_strings(column)) for column in columns]
        values, invalid_mask = to_numbers(pa.concat_arrays(columns), dtype)
        if invalid_mask.any():
            row, position = np.argwhere(invalid_mask.reshape(len(columns), -1).T)[0].tolist()
            [cell] = to_strings(columns[position][row : row + 1])
            name = self.table.column_names[self.column_indices[selected_positions[position]]]
            raise self.make_error(row, f"{cell[:40]!r} in the column {name!r} is not a number")
        return values.reshape(len(columns), -1).T
