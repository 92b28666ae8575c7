"""Selection of one table in a file that has several: a workbook's sheets, or R's data frames."""

from collections.abc import Mapping, Sequence

from wordvane.exceptions import FileError, Option
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn

_MAX_LISTED_SHEETS = 20


def select_sheet(
    name: str,
    sheet_names: Sequence[str],
    sheet: str | None,
    default_ranks: Mapping[str, tuple[bool, int]],
) -> str:
    """Return the name of the sheet to read.

    Args:
        name: The name of the file.
        sheet_names: The names of all sheets.
        sheet: The user's option: a name, in any case, or a 1-based number.
        default_ranks: For each sheet that may be read if `sheet` is None, whether it has the
            expected column, and its row count.

    Raises:
        FileError: If `sheet` matches no sheet, or is None and no sheet may be read.
    """
    if sheet is None and default_ranks:
        selected = max(default_ranks, key=default_ranks.__getitem__)
        if others := [other for other in default_ranks if other != selected]:
            warn(
                f"{name}: only the sheet {selected!r} is read, and not "
                f"{format_preview(others, _MAX_LISTED_SHEETS)}; for a corpus or a model, use ",
                Option("sheet"),
            )
        return selected
    aliases = {str(number): key for number, key in enumerate(sheet_names, 1)}
    aliases |= {key.strip().casefold(): key for key in sheet_names}
    aliases |= {key: key for key in sheet_names}
    if sheet is not None and (match := aliases.get(sheet) or aliases.get(sheet.strip().casefold())):
        return match
    problem = "is empty, or all its data is hidden" if sheet is None else f"has no sheet {sheet!r}"
    raise FileError(
        f"{name} {problem}; select one with ",
        Option("sheet"),
        f": {format_preview(sheet_names, _MAX_LISTED_SHEETS)}",
    )
