"""CSV output, with escaping that prevents formula injection in spreadsheets."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Iterable, Sequence

from wordvane.exceptions import SettingError
from wordvane.io.atomic import atomic_write, check_writable
from wordvane.utils.types import PathLike

# Leading apostrophes are matched too, which makes the escaping reversible.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_BATCH_SIZE = 10_000


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    """Reverse `escape_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def format_csv(
    rows: Iterable[Sequence[object]], header: Sequence[str] = (), *, delimiter: str = ","
) -> str:
    """Format `header` and `rows` as CSV, escaping formulas in string cells."""
    if header:
        rows = itertools.chain([header], rows)
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return output.getvalue()


def check_table_path(
    path: PathLike | None, *inputs: str | None, extensions: tuple[str, ...] = (".csv", ".tsv")
) -> None:
    """Check that `path`, unless None, is writable, has one of `extensions` and is not an input."""
    if path is None:
        return
    if not str(path).lower().endswith(extensions):
        choices = f"{', '.join(extensions[:-1])} or {extensions[-1]}"
        raise SettingError(f"the output path must end in {choices}, not {str(path)!r}")
    check_writable(path, inputs)


def write_table(
    path: PathLike, rows: Iterable[Sequence[object]], header: Sequence[str] = ()
) -> None:
    """Write CSV, or TSV if `path` ends in .tsv, with the BOM that Excel needs to detect UTF-8."""
    delimiter = "\t" if str(path).lower().endswith(".tsv") else ","
    with atomic_write(path) as file:
        file.write(codecs.BOM_UTF8)
        for batch in itertools.batched(
            itertools.chain([header] if header else [], rows), _BATCH_SIZE, strict=False
        ):
            file.write(format_csv(batch, delimiter=delimiter).encode("utf-8", "backslashreplace"))
