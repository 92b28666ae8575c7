"""The syntax of delimited text: splitting it into rows and cells, and delimiter detection."""

import itertools
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from wordvane.io.tables.header import has_expected_name

SAMPLE_ROW_COUNT = 30
# The ASCII unit separator does not occur in text, so each row is one cell.
NO_DELIMITER = "\x1f"
# Ordered from least to most likely to occur within a cell, because the first wins a tie.
_DELIMITERS = "\t;|,"
# The score that a delimiter must exceed, and the least score of one that splits most rows.
_MIN_DELIMITER_SCORE = 0.5
_MAJORITY_SCORE = 0.51
# Blank lines, Markdown code fences and Excel's delimiter declaration.
_IGNORED_ROW = re.compile(r" *|```\w*|sep=.")
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')
_BACKSLASH_QUOTED_CELL = re.compile(r'"(?:\\"|[^"])*+"')  # As R's write.table writes it.


class CsvRow(NamedTuple):
    """A row of delimited text, with its character offsets. `end` includes the line ending."""

    text: str
    cells: list[str]
    start: int
    end: int


class Dialect:
    """The rules for splitting delimited text.

    Attributes:
        delimiter: One character. A space matches any run of spaces and tabs.
        column_count: The number of cells per row.
        is_padded: Whether a space follows each delimiter.
        allows_bare_quotes: Whether an unmatched quote is literal text instead of an error.
    """

    def __init__(self, delimiter: str, column_count: int = 1, is_padded: bool = False) -> None:
        self.delimiter = delimiter
        self.column_count = column_count
        self.is_padded = is_padded and delimiter != " "
        self.allows_bare_quotes = delimiter not in ",;|"

        separators = r" \t" if delimiter == " " else re.escape(delimiter)
        self._separators = separators
        self._quote_guard = ""
        if delimiter == "\t" and column_count > 1:
            # Many TSV files use no quoting: a quote is literal if a complete row follows its line.
            next_row = rf'(?:[^{separators}\n"]*+[{separators}]){{{column_count - 1}}}'
            self._quote_guard = rf'(?!"[^"\n]*+\n{next_row}[^{separators}\n]*+\n)'
        self._quoted = rf"{self._quote_guard}{_QUOTED_CELL.pattern}(?=[{separators}\r\n]|\Z)"
        padding, repeat = ("", "+") if delimiter == " " else (" *", "")
        cell = rf"(?:{padding}{self._quoted}|[^{separators}\r\n]*+)"
        self._cell_pattern = re.compile(rf"({cell})[{separators}]{repeat}")
        self._row_pattern = re.compile(rf"({cell}(?:[{separators}]{cell})*+)(?:\r\n?|\n|\Z)")

    def iter_rows(self, text: str) -> Iterator[CsvRow]:
        """Iterate over the rows of `text`, skipping blank lines."""
        for match in self._row_pattern.finditer(text):
            if not _IGNORED_ROW.fullmatch(match[1]):
                yield CsvRow(match[1], self.split_row(match[1]), match.start(), match.end())

    def sample_rows(self, text: str) -> list[CsvRow]:
        """Return the first `SAMPLE_ROW_COUNT` rows that have a non-empty cell."""
        rows = (row for row in self.iter_rows(text) if any(map(str.strip, row.cells)))
        return list(itertools.islice(rows, SAMPLE_ROW_COUNT))

    def split_row(self, row: str) -> list[str]:
        """Split the text of one row into unquoted cells."""
        has_quotes = '"' in row
        if self.delimiter == " ":
            cells = self._cell_pattern.findall(row.strip(" \t") + " ")
        elif has_quotes:
            cells = self._cell_pattern.findall(row + self.delimiter)
        else:
            cells = row.split(self.delimiter)
        if self.is_padded:
            cells = [cell.removeprefix(" ") for cell in cells]
        return list(map(_unquote_cell, cells)) if has_quotes else cells

    def is_standard_csv(self, text: str) -> bool:
        """Return whether a standard CSV parser gives the same cells as `iter_rows`, or fails."""
        if self.delimiter == " ":
            wrapped_text = f"\n{text}\n"
            return not any(spaces in wrapped_text for spaces in ("\t", "  ", "\n ", " \n"))
        if self.delimiter == NO_DELIMITER:
            return not re.search(rf"\n(?!\r?\n)(?:{_IGNORED_ROW.pattern})\r?\n", f"\n{text}\n")
        return not self.is_padded

    def find_unmatched_quotes(self, text: str) -> Iterator[int]:
        """Yield the offset of each quote that opens a cell and is not properly closed."""
        offset = text.find('"')
        while offset >= 0 and (match := self._well_quoted_pattern.match(text, offset)):
            if match.end() < len(text):
                yield match.end()
            offset = text.find('"', match.end() + 1)

    def ends_in_quotes(self, text: str) -> bool:
        """Return whether `text` ends inside a quoted cell."""
        offsets = self.find_unmatched_quotes(text)
        return any(self._unclosed_pattern.match(text, offset) for offset in offsets)

    @cached_property
    def _well_quoted_pattern(self) -> re.Pattern[str]:
        cell_start = rf"[{self._separators}\r\n]"
        if self.is_padded:
            cell_start += rf"|(?<=[{self._separators}]) "
        return re.compile(rf'(?:[^"]++|(?<=.)(?<!{cell_start})"|{self._quoted})*+', re.DOTALL)

    @cached_property
    def _unclosed_pattern(self) -> re.Pattern[str]:
        return re.compile(rf'{self._quote_guard}"(?:[^"]++|"")*+\Z')


def detect_delimiter(
    head: str,
    expected_names: Collection[str] = (),
    *,
    candidates: str = _DELIMITERS,
    allow_spaces: bool = False,
    min_columns: int = 2,
) -> str:
    """Choose the delimiter that isolates an expected name, or gives most rows the same width.

    Args:
        head: The start of the text.
        expected_names: Case-folded names that the header probably contains.
        candidates: The delimiters to try, in order of preference.
        allow_spaces: Whether runs of spaces are also a candidate.
        min_columns: The preferred minimum number of columns. If no delimiter reaches it, 2 is used.

    Returns:
        The delimiter, or `NO_DELIMITER` if the text has one column.
    """
    first_row = next(Dialect(NO_DELIMITER).iter_rows(head), None)
    if first_row and first_row.cells[0].strip(" ").casefold() in expected_names:
        return NO_DELIMITER
    best_delimiter, best_rank = NO_DELIMITER, (False, _MIN_DELIMITER_SCORE)
    for delimiter in f"{candidates} " if allow_spaces else candidates:
        rows = [row.cells for row in Dialect(delimiter).sample_rows(head)]
        wide_rows = [row for row in rows if len(row) >= min_columns]
        widths = list(map(len, wide_rows))
        score = max(map(widths.count, widths), default=0) / max(1, len(rows))
        if 2 * len(wide_rows) > len(rows):
            score = max(score, _MAJORITY_SCORE)
        isolates_name = any(has_expected_name(row, expected_names) for row in wide_rows[:3])
        if (isolates_name, score) > best_rank:
            best_delimiter, best_rank = delimiter, (isolates_name, score)
    if best_delimiter == NO_DELIMITER and min_columns > 2:
        return detect_delimiter(
            head, expected_names, candidates=candidates, allow_spaces=allow_spaces
        )
    return best_delimiter


def _unquote_cell(cell: str) -> str:
    if match := _QUOTED_CELL.fullmatch(cell.lstrip(" ")):
        return match[0][1:-1].replace('""', '"')
    return cell[1:-1].replace('\\"', '"') if _BACKSLASH_QUOTED_CELL.fullmatch(cell) else cell
