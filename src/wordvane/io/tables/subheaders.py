"""Detection of the extra header rows that survey tools write between the names and the data."""

import re
from collections.abc import Sequence

from wordvane.io.tables.numerals import is_missing, is_quantity

_MAX_SUBHEADER_ROWS = 2
# Text above this many columns of numbers or dates is not a row with a few invalid cells.
_CONCLUSIVE_COLUMN_COUNT = 3
_JSON_OBJECT = re.compile(r'\{".*\}')
# SurveyMonkey's labels for a question that has one column.
_ANSWER_KINDS = frozenset({"Response", "Open-Ended Response"})
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def merge_subheaders(names: list[str], rows: Sequence[Sequence[str]]) -> tuple[list[str], int]:
    """Find the header rows among the first `rows` below the column `names`.

    Returns:
        The names, completed where one name spans several columns, and the number of such rows.
    """
    padding = [""] * len(names)
    cells = [[cell.strip() for cell in [*row, *padding][: len(names)]] for row in rows]
    for row_count in range(min(_MAX_SUBHEADER_ROWS, len(cells) - 1), 0, -1):
        if _has_only_objects(cells[row_count - 1]) and not _has_only_objects(cells[row_count]):
            return names, row_count
    if len(cells) < 2:
        return names, 0
    first_row, *data_rows = cells
    columns = list(zip(*data_rows, strict=True))
    quantity_columns = [index for index, column in enumerate(columns) if _has_quantities(column)]
    if len(names) > 1 and not any(cell.strip("-") for cell in first_row):  # A horizontal rule.
        return names, 1
    if any(is_quantity(first_row[index]) for index in quantity_columns):
        return names, 0
    labels = {
        index: first_row[index]
        for index in quantity_columns
        if not is_missing(first_row[index]) and first_row[index] not in columns[index]
    }
    # The second level of a two-level header is blank above the id, which every data row has.
    if 0 in quantity_columns and not first_row[0] and all(columns[0]):
        has_spans = any(label and not name for name, label in zip(names, first_row, strict=True))
        if labels or has_spans or not _ANSWER_KINDS.isdisjoint(first_row):
            return _combine_levels(names, first_row), 1
    restates_name = any(_simplify(names[index]) == _simplify(labels[index]) for index in labels)
    return names, int(restates_name or len(set(labels.values())) >= _CONCLUSIVE_COLUMN_COUNT)


def _has_only_objects(row: list[str]) -> bool:
    """Return whether `row` is metadata in JSON, such as Qualtrics' {"ImportId":"QID1"}."""
    return all(map(_JSON_OBJECT.fullmatch, filter(None, row)))


def _has_quantities(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_quantity, values)) > len(values)


def _simplify(name: str) -> str:
    return _NON_ALPHANUMERIC.sub("", name).casefold()


def _combine_levels(names: list[str], labels: list[str]) -> list[str]:
    """Name each column of a question that spans several as "question - label"."""
    combined_names = []
    question = ""
    for index, (name, label) in enumerate(zip(names, labels, strict=True)):
        question = name or question
        is_spanned = not name or names[index + 1 : index + 2] == [""]
        has_label = is_spanned and label and label not in _ANSWER_KINDS
        combined_names.append(f"{question} - {label}" if has_label else name)
    return combined_names
