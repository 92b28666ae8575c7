"""The placeholders that programs write for a missing text or field value."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

from wordvane.io.tables.numerals import is_missing
from wordvane.tokenization.arrow_arrays import make_string_scalar, to_arrow

# Those of R, pandas, SQL, spreadsheets and Reddit. "None" is absent, because it can be an answer.
MISSING_MARKERS = frozenset(
    {
        *("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "NULL", "null", r"\N"),
        *("#N/A", "#NAME?", "#VALUE!", "#REF!", "#NULL!", "#DIV/0!", "#NUM!"),
        *("[deleted]", "[removed]", "[ Removed by Reddit ]"),
    }
)
# Stata's and SAS's extended missing values, and the null date of MySQL.
_MISSING_QUANTITY = re.compile(r"\.[a-zA-Z_]|0000-00-00( 00:00:00)?")


def is_null(value: object) -> bool:
    """Return whether `value` is None, NaN or pandas' NA."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def is_missing_quantity(cell: str) -> bool:
    """Return whether `cell` denotes a missing value among numbers or dates."""
    return cell in MISSING_MARKERS or is_missing(cell) or bool(_MISSING_QUANTITY.fullmatch(cell))


def clear_missing_texts(texts: pa.Array) -> pa.Array:
    """Replace each text that is only a placeholder with the empty string."""
    # Testing the lengths first avoids hashing long texts.
    if not len(texts) or pc.min(pc.binary_length(texts)).as_py() > max(map(len, MISSING_MARKERS)):
        return texts
    missing_mask = pc.is_in(texts, to_arrow(MISSING_MARKERS))
    if not missing_mask.true_count:
        return texts
    return pc.if_else(missing_mask, make_string_scalar(""), texts)
