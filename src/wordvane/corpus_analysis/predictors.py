"""Check the numeric field of an analysis, and encode its controls."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from wordvane.corpus.documents import Documents
from wordvane.corpus.fields import Field
from wordvane.corpus.grouping import MAX_CATEGORICAL_LEVELS, DocumentGroups, group_documents
from wordvane.corpus.membership import Membership
from wordvane.corpus.periods import format_position
from wordvane.exceptions import Option
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn

_YEAR_RANGE = 1000, 2100
_MAX_OUTLIER_FRACTION = 0.2
# With fewer distinct values, a gap wider than their range is common.
_MIN_LEVELS_FOR_OUTLIERS = 5
_CONTROL_POLYNOMIAL_DEGREE = 3


def is_category_code(field: Field, included_mask: NDArray[np.bool_]) -> bool:
    """Return whether a numeric field has 3 to 12 distinct integers, which are not years."""
    if field.type != "number":
        return False
    levels = np.unique(field.values[included_mask])
    are_years = _YEAR_RANGE[0] <= levels[0] and levels[-1] <= _YEAR_RANGE[1]
    return 2 < len(levels) <= MAX_CATEGORICAL_LEVELS and not (are_years or (levels % 1).any())


def exclude_outliers(field: Field, included_mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Exclude a few extreme values that lie further from the rest than the rest's whole range.

    They are usually codes for a missing value, and would determine a fitted line by themselves.
    """
    assert field.positions is not None
    levels, counts = np.unique(field.positions[included_mask], return_counts=True)
    fractions = np.cumsum(counts) / counts.sum()
    first, last = fractions.searchsorted([_MAX_OUTLIER_FRACTION, 1 - _MAX_OUTLIER_FRACTION])
    if first == last:  # one value dominates, so count the distinct values instead
        margin = math.ceil(_MAX_OUTLIER_FRACTION * len(levels))
        first, last = min(first, margin), max(last, len(levels) - 1 - margin)
    while True:
        reach = levels[last] - levels[first] if last > first else np.inf
        if last - first + 1 < _MIN_LEVELS_FOR_OUTLIERS:
            reach *= 10
        low, high = levels[first] - reach, levels[last] + reach
        bounds = levels.searchsorted(low), levels.searchsorted(high, "right") - 1
        if bounds == (first, last):
            break
        first, last = bounds
    is_outlier = included_mask & ((field.positions < low) | (field.positions > high))
    if is_outlier.any():
        outliers = [_format_value(field, value) for value in np.unique(field.positions[is_outlier])]
        warn(
            f"excluded {is_outlier.sum():,} document(s) whose {field.name!r} is far from the "
            f"others' {_format_value(field, levels[first])} to "
            f"{_format_value(field, levels[last])}, like a code for a missing value: "
            f"{format_preview(outliers, format_item=str)}; to keep them, give edges as ",
            Option("bins"),
        )
    return np.asarray(included_mask & ~is_outlier)


def make_single_group(included_mask: NDArray[np.bool_]) -> DocumentGroups:
    """Put all included documents in one group."""
    return _make_groups("", np.where(included_mask, 0, -1), ("all",))


def split_at_median(field: Field, included_mask: NDArray[np.bool_]) -> DocumentGroups:
    """Split the documents into the lower and the upper half of a number or a date."""
    assert field.positions is not None
    ordered = np.sort(field.positions[included_mask])
    # The threshold must exceed the minimum, or the lower group would be empty.
    threshold = max(ordered[len(ordered) // 2], ordered[ordered > ordered[0]][0])
    label = _format_value(field, threshold)
    return _make_groups(
        field.name,
        np.where(included_mask, field.positions >= threshold, -1),
        (f"{field.name} < {label}", f"{field.name} ≥ {label}"),
    )


def encode_controls(
    documents: Documents,
    controls: Sequence[str],
    included_mask: NDArray[np.bool_],
    *,
    is_linear: bool,
) -> csr_array:
    """Encode covariates as columns without an intercept, which are 0 for excluded documents."""
    blocks = [_encode_control(documents, name, included_mask, is_linear) for name in controls]
    return csr_array(hstack([csr_array((len(documents), 0)), *blocks]), dtype=np.float64)


def standardize_values(
    values: NDArray[np.float64], included_mask: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Scale the included values to mean 0 and variance 1, and set the others to 0."""
    included_values = values[included_mask]
    return np.where(included_mask, (values - included_values.mean()) / included_values.std(), 0)


def _make_groups(
    name: str, group_ids: NDArray[np.int64], labels: tuple[str, ...]
) -> DocumentGroups:
    membership = Membership.from_group_ids(group_ids, len(labels))
    return DocumentGroups(
        offsets=membership.offsets,
        indices=membership.indices,
        group_count=len(labels),
        field_name=name,
        labels=labels,
    )


def _encode_control(
    documents: Documents, name: str, included_mask: NDArray[np.bool_], is_linear: bool
) -> csr_array:
    """Encode a covariate as polynomial terms, or as an indicator for each level."""
    values = documents.get_field(name).positions
    max_levels = 2 if is_linear else MAX_CATEGORICAL_LEVELS
    if values is not None and len(np.unique(values[included_mask])) > max_levels:
        powers = np.arange(1, (1 if is_linear else _CONTROL_POLYNOMIAL_DEGREE) + 1)
        return csr_array(standardize_values(values, included_mask)[:, np.newaxis] ** powers)
    levels = group_documents(
        documents, name, included_mask=included_mask, auto_bins=False, parameter="controls"
    )
    # The indicators of a partition sum to the intercept, so the first is redundant.
    return csr_array(levels.to_matrix()[:, 0 if levels.is_overlapping else 1 :])


def _format_value(field: Field, position: float) -> str:
    return format_position(position) if field.type == "datetime" else f"{position:.12g}"
