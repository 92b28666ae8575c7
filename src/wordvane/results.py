"""Base classes for tabular results, which convert to data frames, save and display themselves."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from wordvane.io.tables.csv_writer import check_table_path, write_table
from wordvane.utils.formatting import (
    escape_unprintable,
    format_html_table,
    format_preview,
    format_text_table,
)
from wordvane.utils.types import PathLike

# Column name to cell value. Each result class has its own columns and types.
ResultRow = dict[str, Any]

COMPOSED_NOTE = "* out of vocabulary: its vector is composed from character n-grams"
MAX_DISPLAY_ROWS = 12
_MAX_DISPLAY_COLUMNS = 12
_MAX_CELL_LENGTH = 60


class _PrettyPrinter(Protocol):
    """The part of IPython's pretty printer that results use."""

    def text(self, text: str, /) -> None: ...


class _Preview(NamedTuple):
    cells: list[list[object]]
    header: list[str]
    caption: str


class TabularResult:
    """A result with rows, which displays as a short table in a terminal or a notebook."""

    # The header to save when there are no rows.
    _default_columns: Sequence[str] = ()

    def table(self) -> list[ResultRow]:
        """Convert the result to records.

        Returns:
            One dict per row, as `pandas.DataFrame` accepts.
        """
        raise NotImplementedError

    def save(self, path: PathLike) -> None:
        """Write the rows of `table` to a file.

        Args:
            path: A path with the extension .csv or .tsv.

        Raises:
            SettingError: If `path` has another extension.
            FileError: If the file cannot be written.
        """
        check_table_path(path)
        rows = self._iter_rows()
        first_rows = list(itertools.islice(rows, 1))
        header = list(first_rows[0]) if first_rows else self._default_columns
        rows = itertools.chain(first_rows, rows)
        write_table(path, ([row[name] for name in header] for row in rows), header)

    def __repr__(self) -> str:
        preview = self._build_preview()
        return "\n".join([preview.caption, *format_text_table(preview.cells, preview.header)])

    def _repr_html_(self) -> str:
        preview = self._build_preview()
        return format_html_table(preview.cells, preview.header, preview.caption)

    def _repr_pretty_(self, printer: _PrettyPrinter, cycle: bool) -> None:
        printer.text(repr(self))

    def _iter_rows(self) -> Iterator[ResultRow]:
        """Iterate over the rows of `table`. A large result overrides this to save memory."""
        return iter(self.table())

    def _get_title(self) -> str:
        """Describe the rows, including any statistic that applies to all of them."""
        return type(self).__name__

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        """Return the rows to display and the total row count.

        A large result overrides this to avoid building its entire table.
        """
        rows = self.table()
        return rows[:MAX_DISPLAY_ROWS], len(rows)

    def _build_preview(self) -> _Preview:
        rows, row_count = self._get_preview_rows()
        columns = list(rows[0]) if rows else []
        header = columns[:_MAX_DISPLAY_COLUMNS]
        sizes = [_format_displayed_count(len(rows), row_count, "row")]
        if len(header) < len(columns):
            sizes.append(_format_displayed_count(len(header), len(columns), "column"))
        title = self._get_title()
        if composed_words := getattr(self, "composed", ()):
            title += f", with {format_composed_note(composed_words)}"
        return _Preview(
            cells=[[_truncate_cell(row[name]) for name in header] for row in rows],
            header=header,
            caption=f"{escape_unprintable(title)} ({', '.join(sizes)})",
        )


class ResultList[T](TabularResult, list[T]):
    """A list of named tuples or dicts, whose fields are the columns of its table."""

    def table(self) -> list[ResultRow]:
        """Convert the items to records.

        Returns:
            One dict per item, as `pandas.DataFrame` accepts.
        """
        return list(self._iter_rows())

    def _iter_rows(self) -> Iterator[ResultRow]:
        return map(self._to_row, self)

    # The item is Any because no type bound expresses "a dict or any named tuple".
    def _to_row(self, item: Any) -> ResultRow:
        return dict(item if isinstance(item, dict) else item._asdict())

    def _get_preview_rows(self) -> tuple[list[ResultRow], int]:
        return list(map(self._to_row, self[:MAX_DISPLAY_ROWS])), len(self)


def mark_composed_words(words: Iterable[str], composed: Iterable[str]) -> list[str]:
    """Append an asterisk, which `COMPOSED_NOTE` explains, to each word that is in `composed`."""
    composed_words = set(composed)
    return [f"{word}*" if word in composed_words else word for word in words]


def format_composed_note(words: Sequence[str]) -> str:
    """Format a preview of the composed `words`, followed by `COMPOSED_NOTE`."""
    preview = format_preview(mark_composed_words(words, words), format_item=str)
    return f"{preview} [{COMPOSED_NOTE}]"


def _format_displayed_count(displayed_count: int, total_count: int, noun: str) -> str:
    total = f"1 {noun}" if total_count == 1 else f"{total_count:,} {noun}s"
    return total if displayed_count == total_count else f"{displayed_count} of {total}"


def _truncate_cell(value: object) -> object:
    if isinstance(value, str) and len(value) > _MAX_CELL_LENGTH:
        return f"{value[: _MAX_CELL_LENGTH - 1]}…"
    return value
