"""Detection of numeric columns that are not dimensions, such as counts, years and ids."""

from collections.abc import Sequence

# A pattern in fewer rows or columns than this may be a coincidence.
MIN_PATTERN_SIZE = 8


def are_integers(cells: Sequence[str]) -> bool:
    """Return whether every cell is written as an integer."""
    return all(map(_is_integer, cells))


def find_dimension_problem(
    columns: Sequence[Sequence[str]], names: Sequence[str], min_row_count: int = MIN_PATTERN_SIZE
) -> str:
    """Check that all `columns` look like embedding dimensions.

    Args:
        columns: The first cells of each column.
        names: The name of each column.
        min_row_count: The number of rows required to report an integer column.

    Returns:
        A description of the problem, or "" if there is none.
    """
    if len(columns) == 1 and all(map(str.isdecimal, columns[0])):
        return "it looks like a list of words and counts"
    # Many programs write 0.0 as 0, and a binary column is not a count or an id.
    integer_names = [
        name
        for name, cells in zip(names, columns, strict=True)
        if are_integers(cells) and any(cell.strip(" -") not in ("0", "1") for cell in cells)
    ]
    if not integer_names or len(columns[0]) < min_row_count:
        return ""
    if any(not any(map(_is_integer, cells)) for cells in columns):
        return f"the column {integer_names[0]!r} contains integers among columns of decimals"
    return ""


def _is_integer(cell: str) -> bool:
    return cell.strip(" -").isdecimal()
