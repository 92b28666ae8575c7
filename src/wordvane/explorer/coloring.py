"""Assignment of documents and words to color groups by a metadata field."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.documents import Documents
from wordvane.corpus.grouping import Bins, group_documents
from wordvane.corpus.membership import Membership
from wordvane.corpus_analysis.group_counts import GroupCounts, compute_group_z_scores
from wordvane.explorer.field_choices import list_bin_choices
from wordvane.explorer.model_api import PALETTE_SIZE
from wordvane.utils.arrays import compute_offsets

# A word takes a group's color if its relative frequency there is this many times that in the other
# groups, and its count is this many standard deviations above the expected count.
_MIN_FREQUENCY_RATIO = 1.5
_MIN_Z_SCORE = 2.0
_KEYWORDS_PER_GROUP = 3


class ColorGroups(NamedTuple):
    """The groups of documents that each have a color."""

    names: list[str]
    membership: Membership
    is_ordered: bool


def group_by_color(documents: Documents, field_name: str, bins: Bins) -> ColorGroups:
    """Group documents by a field, without `bins` into at most `PALETTE_SIZE` groups.

    If there are more distinct values, numbers and dates are binned, and the least frequent
    categories share the last group.
    """
    field = documents.get_field(field_name)
    if bins is None and field.is_quantity and len(field.labels) > PALETTE_SIZE:
        bins = next(iter(list_bin_choices(field, max_count=PALETTE_SIZE)), None)
    if field.is_quantity:
        groups = group_documents(documents, field_name, bins)
    else:
        groups = group_documents(documents, field_name, bins, max_groups=None)
    if groups.is_ordered or groups.group_count <= PALETTE_SIZE:
        return ColorGroups(
            list(groups.labels), groups, groups.is_ordered and groups.group_count > 2
        )
    top_ids = np.argsort(-groups.sizes, kind="stable")[: PALETTE_SIZE - 1]
    other_ids = np.setdiff1d(np.arange(groups.group_count), top_ids)
    masks = np.column_stack([*map(groups.get_mask, top_ids), groups.get_mask(other_ids)])
    membership = Membership(compute_offsets(masks.sum(axis=1)), masks.nonzero()[1], PALETTE_SIZE)
    names = [*(groups.labels[group_id] for group_id in top_ids), "others"]
    return ColorGroups(names, membership, is_ordered=False)


def assign_document_colors(groups: ColorGroups) -> NDArray[np.int64]:
    """Return the smallest group of each document, or -1 if it has none."""
    membership = groups.membership
    if not membership.is_overlapping:
        return membership.first_group_ids
    colors = np.full(len(membership.included_mask), -1)
    for group_id in np.argsort(-membership.sizes, kind="stable").tolist():
        colors[membership.get_mask(group_id)] = group_id
    return colors


def assign_word_colors(corpus: Corpus, groups: ColorGroups) -> NDArray[np.int64]:
    """Return for each word of `corpus` the group in which it is overrepresented, or -1."""
    keyness, total_counts = _count_words_by_group(corpus, groups.membership)
    best_groups = keyness.z_scores.argmax(axis=1)
    counts_inside = keyness.counts[np.arange(len(best_groups)), best_groups]
    fractions = keyness.token_fractions[best_groups]
    # The ratio of relative frequencies is cross-multiplied to avoid division by zero.
    is_frequent = counts_inside * (1 - fractions) >= (
        _MIN_FREQUENCY_RATIO * (total_counts - counts_inside) * fractions
    )
    is_significant = keyness.z_scores.max(axis=1) >= _MIN_Z_SCORE
    return np.where(is_frequent & is_significant, best_groups, -1)


def find_group_keywords(
    corpus: Corpus, group_ids: NDArray[np.integer], group_count: int
) -> list[list[str]]:
    """Return the words with the highest keyness z-scores in each group of documents."""
    z_scores = compute_group_z_scores(corpus, group_ids, group_count).z_scores
    top_word_ids = np.argsort(-z_scores, axis=0, kind="stable")[:_KEYWORDS_PER_GROUP]
    return [[corpus.words[word_id] for word_id in ids] for ids in top_word_ids.T.tolist()]


def _count_words_by_group(
    corpus: Corpus, membership: Membership
) -> tuple[GroupCounts, NDArray[np.float64]]:
    """Return each group's word counts, and the counts in all documents that have a group."""
    if not membership.is_overlapping:
        counts = compute_group_z_scores(corpus, membership.first_group_ids, membership.group_count)
        return counts, counts.counts.sum(axis=1)
    # Groups overlap, so each needs its own partition of the documents: outside (0) and inside (1).
    splits = [
        compute_group_z_scores(
            corpus, np.where(membership.included_mask, membership.get_mask(group_id), -1), 2
        )
        for group_id in range(membership.group_count)
    ]
    inside = (
        np.stack([array[..., 1] for array in arrays], -1) for arrays in zip(*splits, strict=True)
    )
    return GroupCounts(*inside), splits[0].counts.sum(axis=1)
