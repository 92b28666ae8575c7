"""The labels of categorical fields: their identity, their order, and multi-valued cells."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from wordvane.corpus.field_schema import MULTI_VALUE_SEPARATOR, FieldSchema
from wordvane.corpus.missing_values import MISSING_MARKERS
from wordvane.io.printed_lists import parse_printed_list

# The notation of a multi-valued field whose cells look like ['a', 'b'].
PRINTED_LIST = "list"


def get_label_key(label: str) -> str:
    """Return a key that ignores the Unicode form, outer spaces and case of `label`."""
    return unicodedata.normalize("NFKC", label).strip().casefold()


def split_cell(cell: str, separator: str) -> list[str]:
    """Return the trimmed, non-empty parts of a cell, which has one part without a `separator`."""
    if separator == PRINTED_LIST:
        parts = [] if cell == "[]" else parse_printed_list(cell) or [cell]
    else:
        parts = cell.split(separator) if separator else [cell.replace(MULTI_VALUE_SEPARATOR, ", ")]
    return [label for part in parts if (label := part.strip())]


def make_label_parser(schema: FieldSchema) -> Callable[[str], list[str]]:
    """Create a function from a cell to its distinct labels, in their preferred spellings."""
    spellings = {get_label_key(label): label for label in schema.spellings + schema.categories}
    missing_markers = MISSING_MARKERS - {*schema.categories, "NA" if schema.keeps_na else ""}

    def parse_labels(cell: str) -> list[str]:
        labels = [part for part in split_cell(cell, schema.notation) if part not in missing_markers]
        if spellings:
            labels = [spellings.get(get_label_key(label), label) for label in labels]
        return list(dict.fromkeys(labels))

    return parse_labels


def sort_labels(labels: Iterable[str], categories: Sequence[str]) -> list[str]:
    """Sort `labels` as in `categories`, and the others naturally: "wave 2" before "wave 10"."""
    ranks = {label: rank for rank, label in enumerate(categories)}

    def get_sort_key(label: str) -> tuple[int, str, str]:
        padded = re.sub(r"\d+", lambda match: match[0].zfill(20), label)
        return ranks.get(label, len(ranks)), padded, label

    return sorted(labels, key=get_sort_key)
