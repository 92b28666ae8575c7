"""The design that every corpus analysis shares: its groups, sampling units and repeats."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.grouping import Bins, DocumentGroups, get_included_mask, group_documents
from wordvane.corpus.partitions import SentenceBatch
from wordvane.corpus.passages import hash_passages_at
from wordvane.corpus_analysis.predictors import (
    encode_controls,
    exclude_outliers,
    is_category_code,
    make_single_group,
    split_at_median,
)
from wordvane.corpus_analysis.repeated_passages import PassageWeigher, PassageWeights
from wordvane.corpus_analysis.sampling_units import Cluster, assign_sampling_units
from wordvane.corpus_analysis.unit_detection import detect_cluster_field
from wordvane.exceptions import Option, SettingError
from wordvane.execution.executor import Executor
from wordvane.utils.arrays import count_distinct_by_label
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import log_info, warn
from wordvane.vectors.vectors import Vectors


@dataclass(frozen=True, kw_only=True, eq=False)
class AnalysisDesign:
    """Which documents an analysis compares, and which of their tokens are independent evidence.

    Attributes:
        corpus: The corpus.
        groups: The values or bins of `by`, or its two halves if `is_continuous`.
        series: The values of `group`, or None.
        values: Each document's number or decimal year, or None if `by` is categorical.
        is_code: Whether a numeric `by` looks like the codes of categories.
        is_continuous: Whether `by` is to be fitted as a line.
        covariates: The encoded controls, of shape (document_count, column_count).
        cluster: The field whose values are the sampling units, or None if documents are.
        is_detected: Whether `cluster` was detected rather than given.
        weigher: The weights of repeated passages.
        executor: The executor for passes over the corpus.
    """

    corpus: Corpus
    groups: DocumentGroups
    series: DocumentGroups | None
    values: NDArray[np.float64] | None
    is_code: bool
    is_continuous: bool
    covariates: csr_array
    cluster: str | None
    is_detected: bool
    weigher: PassageWeigher
    executor: Executor

    @property
    def cluster_ids(self) -> NDArray[np.int64]:
        """The sampling unit of each document, consecutive from 0, or -1 if it is excluded."""
        return self.weigher.cluster_ids

    @property
    def cluster_counts(self) -> NDArray[np.int64]:
        """The number of sampling units in each group."""
        group_count = len(self.groups.labels)
        document_ids, group_ids = self.groups.expand(np.arange(len(self.cluster_ids)))
        return count_distinct_by_label(self.cluster_ids[document_ids], group_ids, group_count)

    @property
    def unit_name(self) -> str:
        """The plural noun for the sampling units."""
        if self.cluster is None:
            return "documents"
        is_overlapping = self.corpus.documents.get_field(self.cluster).membership.is_overlapping
        return f"{'connected sets' if is_overlapping else 'values'} of {self.cluster!r}"

    @property
    def summary(self) -> str:
        """The number and kind of the sampling units, for captions."""
        return f"{self.cluster_ids.max() + 1:,} {self.unit_name} as sampling units"

    def describe_small_groups(self, min_count: int) -> str:
        """List the groups with fewer than `min_count` sampling units, or return "" if none."""
        if preview := self._format_small_groups(min_count):
            return f"too few {self.unit_name}: {preview}"
        return ""

    def check_cluster_counts(self, min_count: int = 5, parameter: str | None = None) -> None:
        """Check that two groups have `min_count` units, and warn about the groups that do not.

        Args:
            min_count: The minimum number of sampling units.
            parameter: The option that set `min_count`, for the messages.
        """
        minimum = str(min_count) if parameter is None else Option(parameter, min_count)
        preview = self._format_small_groups(min_count)
        if np.count_nonzero(self.cluster_counts >= min_count) < 2:
            advice: tuple[str | Option, ...] = ()
            if self.groups.positions is not None:
                advice = ("; to pool adjacent groups, use wider ", Option("bins"))
            if self.is_detected:
                advice += (
                    f". Documents with the same {self.cluster!r} resemble each other, so they are "
                    "not independent evidence; to count each one anyway, use ",
                    Option("cluster", False),
                )
            raise SettingError(
                "too few sampling units: a test requires 2 groups with at least ",
                minimum,
                f" {self.unit_name}, but {preview or 'there is 1 group'}",
                *advice,
            )
        if preview:
            warn("excluded groups with fewer than ", minimum, f" {self.unit_name}: {preview}")

    def weigh_positions(
        self, positions: NDArray[np.int64], document_ids: NDArray[np.integer]
    ) -> PassageWeights:
        """Return the weight and the sampling unit of each occurrence of one term."""
        return self.weigher.weigh_passages(hash_passages_at(self.corpus, positions), document_ids)

    def iter_weighted_batches(
        self,
    ) -> Iterator[tuple[SentenceBatch, NDArray[np.float64], NDArray[np.int64]]]:
        """Yield each batch of the corpus with the weight and the sampling unit of each id."""
        return self.weigher.iter_weighted_batches(self.corpus, self.executor)

    def _format_small_groups(self, min_count: int) -> str:
        counts = zip(self.groups.labels, self.cluster_counts.tolist(), strict=True)
        items = [f"{label} has {count}" for label, count in counts if count < min_count]
        return format_preview(items, format_item=str)


def design_analysis(
    corpus: Corpus,
    by: str | None,
    *,
    bins: Bins = None,
    cluster: Cluster = None,
    controls: Sequence[str] = (),
    group: str | None = None,
    fits_line: bool = False,
    is_linear: bool = False,
) -> AnalysisDesign:
    """Group the documents, check a numeric `by`, and find the sampling units.

    Args:
        corpus: The corpus.
        by: The field of interest, or None for a single group.
        bins: How to bin a number or a date.
        cluster: The field of the sampling units, None to detect it, or False for documents.
        controls: The fields of the covariates.
        group: A second field to group by.
        fits_line: Whether a number or a date without `bins` is continuous instead of binned.
            Category codes are then continuous only if `bins` is 0.
        is_linear: Whether every number is one linear term, even a control or a category code.
    """
    if not (cluster is None or cluster is False or isinstance(cluster, str)):
        raise SettingError(f"cluster must be a field name, None or False, not {cluster!r}")
    documents, executor = corpus.documents, corpus.create_executor().get_local_executor()
    controls = [controls] if isinstance(controls, str) else list(controls or ())
    included_mask = get_included_mask(documents, by, *controls, group, cluster or None)
    values, is_code, is_continuous = None, False, False
    if by is None:
        if bins is not None:
            raise SettingError(Option("bins", bins), " requires ", Option("by"))
        groups = make_single_group(included_mask)
    else:
        field = documents.get_field(by)
        values = field.positions
        if values is not None:
            is_code = is_category_code(field, included_mask)
            if not is_code and (isinstance(bins, str) or not isinstance(bins, Iterable)):
                included_mask = exclude_outliers(field, included_mask)
            if fits_line and isinstance(bins, int | float) and bins == 0:
                bins, is_code = None, False
            if fits_line and bins is None and len(np.unique(values[included_mask])) > 2:
                is_continuous = is_linear or not is_code
        if is_continuous:
            groups = split_at_median(field, included_mask)
        else:
            groups = group_documents(
                documents, by, bins, included_mask=included_mask, auto_bins=not fits_line
            )
    included_mask = groups.included_mask
    series = None
    if group is not None:
        series = group_documents(documents, group, included_mask=included_mask, parameter="group")

    cluster_field = cluster or None
    if cluster is None:
        detected = [detect_cluster_field(corpus, by, groups, executor, is_continuous=is_continuous)]
        if series is not None:
            detected.append(
                detect_cluster_field(corpus, group, series, executor, is_continuous=False)
            )
        cluster_field = min(
            filter(None, detected),
            key=lambda name: len(documents.get_field(name).labels),
            default=None,
        )
        if cluster_field is not None:
            log_info(f"Clustering by {cluster_field!r}, whose documents resemble each other.")
    return AnalysisDesign(
        corpus=corpus,
        groups=groups,
        series=series,
        values=values,
        is_code=is_code,
        is_continuous=is_continuous,
        covariates=encode_controls(documents, controls, included_mask, is_linear=is_linear),
        cluster=cluster_field,
        is_detected=cluster is None and cluster_field is not None,
        weigher=assign_sampling_units(corpus, cluster_field, included_mask, executor),
        executor=executor,
    )


def check_corpus_evidence(vectors: Vectors) -> None:
    """Raise `SettingError` if `vectors` were distilled from a teacher model."""
    if "teacher" in vectors.metadata:
        raise SettingError(
            Option("vectors"),
            " were distilled with ",
            Option("teacher"),
            ", so they hold its associations and are no evidence about a corpus; use vectors "
            "that were trained without one, or omit ",
            Option("vectors"),
        )
