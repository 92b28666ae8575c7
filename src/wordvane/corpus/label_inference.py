"""Inference for fields of strings: single labels, multiple labels, or free text."""

import itertools
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

import iso3166

from wordvane.corpus.field_schema import MULTI_VALUE_SEPARATOR, FieldHint, FieldSchema
from wordvane.corpus.labels import PRINTED_LIST, get_label_key, split_cell
from wordvane.corpus.missing_values import MISSING_MARKERS
from wordvane.corpus.string_columns import StringBlock, count_strings, iter_string_chunks
from wordvane.io.printed_lists import is_printed_list

# A field with more distinct cells is judged by the first ones, and has no single labels.
_MAX_DISTINCT_CELLS = 20_000
_MAX_MEAN_LABEL_BYTES = 40
# Values that mostly occur once are free text if they are longer, or identifiers if they are more.
_MAX_MEAN_UNIQUE_LABEL_BYTES = 16
_MAX_UNIQUE_LABELS = 20
_MIN_SHARED_PART_FRACTION = 0.25
_MIN_COUNTRY_CODE_FRACTION = 0.8
_REGION_FIELD_NAME = re.compile(r"(?i)country|nation|region|continent|iso")
_CALENDAR_NAMES = (
    "january february march april may june july august september october november december",
    "monday tuesday wednesday thursday friday saturday sunday",
)


def infer_label_schema(name: str, blocks: Sequence[StringBlock], hint: FieldHint) -> FieldSchema:
    """Infer the schema of a field that holds neither numbers nor dates."""
    if hint.type == "text":
        return FieldSchema("text")
    cell_counts = _count_cells(blocks, None if hint.type else _MAX_DISTINCT_CELLS)
    cells = [cell for cell in itertools.islice(cell_counts, _MAX_DISTINCT_CELLS) if cell]
    separator = "" if hint.type == "category" else _find_separator(cells, hint)
    if not (separator or hint.type or hint.categories) and _is_free_text(cell_counts):
        return FieldSchema("text", keeps_na=_is_na_a_code(name, cells))
    if hint.type is None and len(cell_counts) > _MAX_DISTINCT_CELLS:
        cell_counts = _count_cells(blocks, None)
    label_counts: Counter[str] = Counter()
    for cell, count in cell_counts.items():
        for label in dict.fromkeys(split_cell(cell, separator)):
            label_counts[label] += count
    is_declared = hint.splits_cells or hint.categories
    if separator and not is_declared and _are_unique_sentences(label_counts):
        return FieldSchema("text")
    keeps_na = _is_na_a_code(name, label_counts)
    for marker in MISSING_MARKERS - {"NA" if keeps_na else ""}:
        del label_counts[marker]
    spellings = _choose_spellings(label_counts)
    preferred = {
        spelling for label in label_counts if (spelling := spellings[get_label_key(label)]) != label
    }
    categories = {get_label_key(label): label.strip() for label in hint.categories}
    return FieldSchema(
        "categories" if separator else "category",
        notation=separator,
        categories=tuple(categories.values()) or _order_calendar_names(spellings.values()),
        spellings=tuple(sorted(preferred)),
        keeps_na=keeps_na,
    )


def _has_sentence_length(labels: Collection[str]) -> bool:
    """Return whether the distinct `labels` are on average too long to be names of categories."""
    return bool(labels) and _get_mean_bytes(labels) > _MAX_MEAN_LABEL_BYTES


def _are_unique_sentences(label_counts: Counter[str]) -> bool:
    return 2 * len(label_counts) > label_counts.total() and _has_sentence_length(label_counts)


def _count_cells(blocks: Sequence[StringBlock], max_distinct: int | None) -> Counter[str]:
    """Count the cells in order of appearance, stopping after more than `max_distinct`."""
    counts: Counter[str] = Counter()
    for cells in iter_string_chunks(blocks):
        counts.update(count_strings(cells))
        if max_distinct is not None and len(counts) > max_distinct:
            break
    return counts


def _get_mean_bytes(labels: Collection[str]) -> float:
    return statistics.fmean(len(label.encode()) for label in labels)


def _is_free_text(cell_counts: Counter[str]) -> bool:
    if len(cell_counts) > _MAX_DISTINCT_CELLS:
        return True
    counts = {cell: n for cell, n in cell_counts.items() if cell and cell not in MISSING_MARKERS}
    unique_cells = [cell for cell, count in counts.items() if count == 1]
    if _has_sentence_length(counts):
        return True
    if 2 * len(unique_cells) <= len(counts):
        return False
    are_identifiers = len(unique_cells) > max(_MAX_UNIQUE_LABELS, sum(counts.values()) / 2)
    return are_identifiers or _get_mean_bytes(unique_cells) > _MAX_MEAN_UNIQUE_LABEL_BYTES


def _find_separator(cells: list[str], hint: FieldHint) -> str:
    """Return the notation of multi-valued cells, or "" if each cell is one value."""
    characters = set("".join(cells))
    if MULTI_VALUE_SEPARATOR in characters:
        return MULTI_VALUE_SEPARATOR
    cells = [cell for cell in cells if cell not in MISSING_MARKERS]
    if cells and all(cell == "[]" or is_printed_list(cell) for cell in cells):
        return PRINTED_LIST
    for separator in ";|,":
        if separator in characters and (hint.splits_cells or _has_shared_parts(cells, separator)):
            return separator
    return MULTI_VALUE_SEPARATOR if hint.type == "categories" else ""


def _has_shared_parts(cells: list[str], separator: str) -> bool:
    """Return whether `separator` joins labels that recur in other cells, as keywords do."""
    # A bar between spaces joins a headline to the name of its site.
    if separator == "|" and any(" | " in cell for cell in cells):
        return False
    part_lists = [split_cell(cell.casefold(), separator) for cell in cells]
    part_counts = Counter(part for parts in part_lists for part in set(parts))
    joined = [parts for parts in part_lists if len(parts) > 1]
    if not joined or _has_sentence_length(part_counts):
        return False
    if separator == ",":  # In "Portland, Maine" or "Yes, often", not every part occurs alone.
        single_parts = {parts[0] for parts in part_lists if len(parts) == 1}
        return 2 * sum(map(single_parts.issuperset, joined)) >= len(joined)
    shared_count = sum(any(part_counts[part] > 1 for part in parts) for parts in joined)
    return shared_count >= _MIN_SHARED_PART_FRACTION * len(joined)


def _is_na_a_code(name: str, labels: Collection[str]) -> bool:
    """Return whether "NA" stands for Namibia or North America among `labels`."""
    codes = [label for label in labels if label and label not in MISSING_MARKERS]
    if "NA" not in labels or not all(re.fullmatch(r"[A-Z]{2,5}", code) for code in codes):
        return False
    if _REGION_FIELD_NAME.search(name) and (not codes or min(map(len, codes)) == 2):
        return True
    country_count = sum(code in iso3166.countries_by_alpha2 for code in codes)
    return country_count >= max(1, _MIN_COUNTRY_CODE_FRACTION * len(codes))


def _choose_spellings(label_counts: Counter[str]) -> dict[str, str]:
    """Map each label's key to its most frequent spelling. Ties are broken by code point order."""
    spellings: dict[str, str] = {}
    for label in sorted(label_counts, key=lambda label: (-label_counts[label], label)):
        spellings.setdefault(get_label_key(label), unicodedata.normalize("NFC", label))
    return spellings


def _order_calendar_names(labels: Collection[str]) -> tuple[str, ...]:
    """Return `labels` in calendar order if all are English months or weekdays, or else nothing."""
    for names in map(str.split, _CALENDAR_NAMES):
        ranks = {name[:end]: rank for rank, name in enumerate(names) for end in (3, 4, 5, None)}
        label_ranks = {label: ranks.get(label.casefold().rstrip("."), -1) for label in labels}
        if labels and min(label_ranks.values()) >= 0:
            return tuple(sorted(labels, key=label_ranks.__getitem__))
    return ()
