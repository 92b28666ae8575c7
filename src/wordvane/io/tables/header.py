"""Header detection: where a table starts, and whether its first row contains column names."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from wordvane.io.tables.numerals import is_missing, is_number, is_numeric_column, is_quantity
from wordvane.io.tables.options import TableOptions
from wordvane.io.tables.subheaders import merge_subheaders

# Conventional names of a text column. They identify a header if the caller expects no other name.
TEXT_COLUMN_NAMES = ("text", "body", "content", "review", "sentence", "tweet", "comment")
# The names that pandas gives to an unnamed index.
_INDEX_NAMES = ("Unnamed: 0", "__index_level_0__")
# Up to 4 words that start with a letter, without the punctuation of a sentence.
_COLUMN_NAME = re.compile(r"[^\W\d][\w./()-]*(?: [\w./()-]+){0,3}(?<!\.)")


class Header(NamedTuple):
    """The result of header detection.

    Attributes:
        title_row_count: The number of rows above the table.
        has_header: Whether the row after the titles contains column names.
        column_names: The names, or "1", "2", ... if there is no header.
        subheader_row_count: The number of further header rows below the names.
    """

    title_row_count: int
    has_header: bool
    column_names: list[str]
    subheader_row_count: int = 0


def detect_header(rows: list[list[str]], options: TableOptions) -> Header:
    """Find the title rows and the header of a table.

    Args:
        rows: The first non-blank rows; at least one.
        options: What the caller knows of the header. If it has no `expected_names`,
            `TEXT_COLUMN_NAMES` is used.

    Returns:
        The position of the table and its column names.
    """
    expected_names, has_header = options.expected_names, options.has_header
    cell_counts = [sum(map(bool, map(str.strip, row))) for row in rows]
    median_cell_count = sorted(cell_counts)[len(cell_counts) // 2]
    if has_header is not False:
        # A title has few non-empty cells. So may a pandas header, but only its first cell is empty.
        title_flags = [
            2 * cell_count <= median_cell_count and (bool(row[0]) or cell_count < len(row) - 1)
            for row, cell_count in zip(rows, cell_counts, strict=True)
        ]
        expected_names = expected_names or _find_conventional_names(rows)
        index = _find_named_header(rows, title_flags, expected_names)
        if index is not None:
            return _make_header(rows, index, options)
        index = title_flags.index(False) if median_cell_count else 0
        if has_header or _starts_with_header(rows[index:], expected_names):
            return _make_header(rows, index, options)
        if _has_names_above_text(rows[index:], options):
            return _make_header(rows, index, options)
    index = 0
    if median_cell_count >= 3:
        index = next(index for index, cell_count in enumerate(cell_counts) if cell_count > 1)
    widths = [len(row) for row in rows[index:]]
    return Header(index, False, make_default_names(max(widths, key=widths.count)))


def has_expected_name(row: Sequence[str], expected_names: Collection[str]) -> bool:
    """Return whether any cell of `row` is one of the case-folded `expected_names`."""
    return any(cell.strip().casefold() in expected_names for cell in row)


def has_word_list_header(lines: Sequence[str], expected_names: Collection[str]) -> bool:
    """Return whether the raw `lines` (at least 2) of a one-column file start with a header."""
    # R and pandas write "x" and 0 above an unnamed column.
    is_default_name = lines[0] in ('"x"', "0") and not lines[1].strip(' \t"').isdigit()
    return is_default_name or has_expected_name([lines[0].strip(' \t"')], expected_names)


def is_vector_header(row: Sequence[str], dimensions: int) -> bool:
    """Return whether the first row of a space-separated vector file is a header.

    This is stricter than `detect_header`, because such a file normally has no header and `a 1 2`
    is a valid vector. Only names, or the numbers from 0 that pandas writes, are accepted.
    """
    if dimensions > 1 and list(row[-dimensions:]) == list(map(str, range(dimensions))):
        return True
    ends_with_number = len(row) > 1 and is_number(row[-1])
    return len(row) - dimensions in (0, 1) and not ends_with_number


def make_default_names(column_count: int) -> list[str]:
    """Return the names of the columns of a table without a header: "1", "2", ..."""
    return [str(number) for number in range(1, column_count + 1)]


def normalize_column_name(name: str) -> str:
    """Strip whitespace from `name`, and map the placeholder names of a pandas index to ""."""
    return "" if name in _INDEX_NAMES else name.strip()


def _make_header(rows: list[list[str]], index: int, options: TableOptions) -> Header:
    """Build the header whose names are `rows[index]`."""
    names = _get_column_names(rows[index:])
    if options.text_column is None:
        return Header(index, True, names)
    return Header(index, True, *merge_subheaders(names, rows[index + 1 :]))


def _has_names_above_text(rows: list[list[str]], options: TableOptions) -> bool:
    """Return whether `rows[0]` has only names, each of which is unlike the cells below it."""
    names = [cell.strip() for cell in rows[0]]
    columns = [
        [cell.strip() for cell in cells if cell.strip()]
        for cells in itertools.zip_longest(*rows[1:], fillvalue="")
    ]
    pairs = [(name, cells) for name, cells in zip(names, columns, strict=False) if cells]
    if options.text_column is None or len(pairs) < 2 or any(map(is_quantity, names)):
        return False
    if merge_subheaders(names, rows[1:])[1]:
        return True
    if not all(_COLUMN_NAME.fullmatch(name) and not _is_like(name, cells) for name, cells in pairs):
        return False
    if any(all(map(is_quantity, cells)) or _is_shorter(name, cells) for name, cells in pairs):
        return True
    # A short first text is no evidence alone, and neither is a label that occurs once.
    has_labels = any(2 * len(set(cells)) <= len(cells) for _, cells in pairs)
    return has_labels and any(
        statistics.median(map(_count_words, cells)) >= 2 * _count_words(name)
        for name, cells in pairs
    )


def _is_like(name: str, cells: list[str]) -> bool:
    """Return whether `name` is among `cells`, ignoring case and the digits of an id such as R17."""
    name_template, *templates = (re.sub(r"\d+", "0", cell.casefold()) for cell in (name, *cells))
    return name_template in templates


def _is_shorter(name: str, cells: list[str]) -> bool:
    """Return whether `name` has at most half the words of each of several `cells`."""
    return len(cells) > 1 and min(map(_count_words, cells)) >= 2 * _count_words(name)


def _count_words(cell: str) -> int:
    """Count words, or estimate them in a script without spaces: 3 characters are 6 extra bytes."""
    return max(len(cell.split()), (len(cell.encode(errors="replace")) - len(cell)) // 6)


def _find_conventional_names(rows: list[list[str]]) -> list[str]:
    """Return the `TEXT_COLUMN_NAMES` that occur once. One that repeats is a label in the data."""
    cells = itertools.chain.from_iterable(rows)
    counts = Counter(map(str.casefold, map(str.strip, cells)))
    return [name for name in TEXT_COLUMN_NAMES if counts[name] == 1]


def _find_named_header(
    rows: list[list[str]], title_flags: list[bool], expected_names: Collection[str]
) -> int | None:
    """Return the index of the first header with an expected name and no data rows above it."""
    for index, row in enumerate(rows):
        if has_expected_name(row, expected_names) and _starts_with_header(
            rows[index:], expected_names
        ):
            data_rows = rows[index + 1 :]
            if all(
                title_flags[above] or _starts_with_header([rows[above], *data_rows], ())
                for above in range(index)
            ):
                return index
    return None


def _starts_with_header(rows: list[list[str]], expected_names: Collection[str]) -> bool:
    """Return whether `rows[0]` is a header: above numbers it has names or integer labels."""
    first_row, *data_rows = rows
    if data_rows and len(first_row) == len(data_rows[0]) - 1 > 1 and _is_index_range(first_row):
        return True
    is_first_cell_empty = not first_row[0].strip()
    has_unnamed_index = is_first_cell_empty and any(row[0].strip() for row in data_rows)
    has_header_marker = has_unnamed_index or has_expected_name(first_row, expected_names)

    columns = [index for index in _find_numeric_columns(data_rows) if index < len(first_row)]
    # A numeric first column may contain words, so it counts only if no other column is numeric.
    columns = [index for index in columns if index > 0] or columns
    labels = [first_row[index].strip() for index in columns if not is_missing(first_row[index])]
    if not labels:
        return has_header_marker
    numeric_labels = list(filter(is_number, labels))
    if not is_numeric_column(labels) and 2 * len(numeric_labels) < len(labels):
        return True
    # A spreadsheet may apply the number format of the data to the header, as in 0.00, 1.00.
    if has_header_marker and len(labels) > 2 and _is_index_range(labels):
        return True
    if not all(map(str.isdecimal, numeric_labels)):
        return False
    values = (row[index].strip(" -") for row in data_rows for index in columns if index < len(row))
    differs_from_data = len(set(labels)) == len(labels) > 1 and not all(map(str.isdecimal, values))
    evidence = [has_header_marker, _is_index_range(labels), differs_from_data]
    return is_first_cell_empty or evidence.count(True) >= 2


def _find_numeric_columns(rows: list[list[str]]) -> list[int]:
    columns = itertools.zip_longest(*rows, fillvalue="")
    return [index for index, cells in enumerate(columns) if is_numeric_column(cells)]


def _is_index_range(cells: list[str]) -> bool:
    """Return whether `cells` are consecutive integers that start at 0 or 1."""
    values = [float(cell.replace(",", ".").replace("−", "-")) for cell in cells if is_number(cell)]
    return any(values == list(range(start, start + len(cells))) for start in (0, 1))


def _get_column_names(rows: list[list[str]]) -> list[str]:
    """Return the names in `rows[0]`, padded with "" if the data rows have more columns."""
    header_row, *data_rows = rows
    names = list(map(normalize_column_name, header_row))
    if len(data_rows) < 2:
        return names
    extra_cells = [row[len(names) :] for row in data_rows]
    if all(extra_cells) and not any(map(any, extra_cells)):  # Trailing delimiters.
        return names + extra_cells[0]
    # R writes no name for its column of row names.
    if all(len(cells) == 1 for cells in extra_cells) and _find_numeric_columns(data_rows):
        return ["", *names]
    return names
