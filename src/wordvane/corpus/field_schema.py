"""The type of a document field, and the notation in which its cells are written."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, get_args

from wordvane.exceptions import SettingError
from wordvane.io.tables.columns import format_cell

type FieldType = Literal["number", "datetime", "category", "categories", "text"]

FIELD_TYPES: tuple[FieldType, ...] = get_args(FieldType.__value__)
# Fields are stored as text. This separates the values of a multi-valued field, such as tags.
MULTI_VALUE_SEPARATOR = "\x1f"


class FieldHint(NamedTuple):
    """What a source or the user declares about a field.

    Attributes:
        type: The type, or None to infer it.
        categories: The labels, in their declared order.
        decimal_comma: Whether the source is likely to write 0.5 as 0,5.
        date_format: The `strptime` format of the dates.
        splits_cells: Whether to split cells at a delimiter even if their parts do not recur.
    """

    type: FieldType | None = None
    categories: tuple[str, ...] = ()
    decimal_comma: bool = False
    date_format: str | None = None
    splits_cells: bool = False


class FieldSchema(NamedTuple):
    """Everything that is needed to parse any cell of a field without reading the other cells.

    Attributes:
        type: The type of the values.
        notation: The decimal mark of a number, the notation of a date (see `date_parsing`), or the
            separator of a multi-valued cell.
        is_integer: Whether every cell of a numeric field is an integer.
        is_utc: Whether timestamps are converted to UTC, because their time zones differ.
        categories: The labels in their order, or empty if they have no order.
        spellings: The preferred form of each label that occurs in several forms.
        keeps_na: Whether "NA" is a label, as it is among country codes.
    """

    type: FieldType
    notation: str = ""
    is_integer: bool = False
    is_utc: bool = False
    categories: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    keeps_na: bool = False

    @classmethod
    def from_record(cls, record: object) -> FieldSchema | None:
        """Convert the JSON form of a schema, or return None if it is invalid."""
        match record:
            case {
                "type": field_type,
                "notation": str(notation),
                "is_integer": bool(is_integer),
                "is_utc": bool(is_utc),
                "categories": list(categories),
                "spellings": list(spellings),
                "keeps_na": bool(keeps_na),
            } if field_type in FIELD_TYPES:
                return cls(
                    type=field_type,
                    notation=notation,
                    is_integer=is_integer,
                    is_utc=is_utc,
                    categories=tuple(map(str, categories)),
                    spellings=tuple(map(str, spellings)),
                    keeps_na=keeps_na,
                )
        return None


def apply_declared_type(hint: FieldHint, name: str, declared: object) -> FieldHint:
    """Override `hint` with a value of `field_types`: a type, a date format or ordered labels."""
    if isinstance(declared, str):
        if declared in FIELD_TYPES:
            return hint._replace(type=declared, splits_cells=declared == "categories")
        if "%y" in declared.lower():
            return hint._replace(type="datetime", date_format=declared)
    elif isinstance(declared, Iterable) and (categories := tuple(map(format_cell, declared))):
        return FieldHint(categories=categories)
    raise SettingError(
        f"field_types[{name!r}] must be one of {', '.join(FIELD_TYPES)}, a date format such as "
        f"'%d/%m/%Y', or a list of labels in order, got {declared!r:.60}"
    )


def merge_field_hints(*hint_maps: Mapping[str, FieldHint]) -> dict[str, FieldHint]:
    """Combine the hints of several batches. A type on which they disagree is left to inference."""
    merged: dict[str, FieldHint] = {}
    for hints in hint_maps:
        for name, hint in hints.items():
            previous = merged.get(name, hint)
            merged[name] = FieldHint(
                type=hint.type if hint.type == previous.type else None,
                categories=tuple(dict.fromkeys(previous.categories + hint.categories)),
                decimal_comma=previous.decimal_comma or hint.decimal_comma,
            )
    return merged
