"""Selection of the column that contains the words of a table."""

from collections.abc import Collection
from typing import Literal

from wordvane.io.tables.columns import to_strings
from wordvane.io.tables.numerals import is_number
from wordvane.io.tables.table import Table

# Weaker evidence than a name such as "word". pandas and R name an unnamed column "0" and "x".
LABEL_COLUMN_NAMES = ("label", "labels", "name", "lemma", "text", "0", "x")


def find_text_columns(table: Table) -> list[int]:
    """Return the indices of the non-empty, non-numeric columns."""
    numeric_columns = set(table.numeric_columns)
    return [index for index in table.nonempty_columns if index not in numeric_columns]


def find_word_column(
    table: Table, names: Collection[str], *, fallback: Literal["first", "index", "distinct"]
) -> int | None:
    """Find the column with one of `names`, or else the only text column.

    Args:
        table: The table to search.
        names: The lowercase names of a word column.
        fallback: The rule that applies unless exactly one column has one of `names`.
            "first" (word lists) takes the first of several named columns.
            "index" (vector tables) takes a row index that contains words, if no column is named.
            "distinct" (row labels) prefers mostly distinct values, and always selects a column.

    Returns:
        The column index, or None if there is no candidate or the choice is ambiguous.
    """
    named_columns = [i for i, name in enumerate(table.column_names) if name.lower() in names]
    if len(named_columns) == 1 or (named_columns and fallback == "first"):
        return named_columns[0]
    if fallback == "distinct":
        candidates = named_columns or range(len(table.column_names))
        return max(candidates, key=lambda index: _rank_label_column(table, index))
    text_columns = find_text_columns(table)
    named_columns = [index for index in named_columns if index in text_columns]
    if len(named_columns) == 1:
        return named_columns[0]
    if fallback == "index" and not named_columns and _has_word_index(table, text_columns):
        return 0
    return text_columns[0] if len(text_columns) == 1 else None


def _has_word_index(table: Table, text_columns: list[int]) -> bool:
    """Return whether the first column has words, and is unnamed or has no competing column."""
    has_words = any(cell.isalpha() or not is_number(cell) for cell in to_strings(table.sample[0]))
    is_unnamed = not table.has_header or not table.column_names[0]
    return has_words and (is_unnamed or text_columns in ([], [0]))


def _rank_label_column(table: Table, index: int) -> tuple[bool, bool, bool]:
    cells = to_strings(table.sample[index])
    is_mostly_distinct = 2 * len(set(cells)) > len(cells)
    has_label_name = table.column_names[index].lower() in LABEL_COLUMN_NAMES
    return is_mostly_distinct, has_label_name, index not in table.numeric_columns
