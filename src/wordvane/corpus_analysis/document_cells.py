"""The cells of a result that is broken down by the fields `by` and `group`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus_analysis.analysis_design import AnalysisDesign


class CellLabel(NamedTuple):
    """One value or bin of `by`, within one value of `group`.

    Attributes:
        period: The label of the value or bin of `by`.
        position: Its number or decimal year, or None if `by` is categorical.
        group: The value of `group`, or None without that field.
    """

    period: str
    position: float | None
    group: str | None


class DocumentCells(NamedTuple):
    """One entry for each cell of each document. A multi-valued field gives a document several.

    Attributes:
        document_ids: The document of each entry.
        period_ids: Its index in the groups of `by`.
        series_ids: Its index in `series_labels`.
        cell_ids: Its index in `labels`.
        labels: The non-empty cells, ordered by series and then by period.
        series_labels: The values of `group`, or one None.
    """

    document_ids: NDArray[np.int64]
    period_ids: NDArray[np.int64]
    series_ids: NDArray[np.int64]
    cell_ids: NDArray[np.int64]
    labels: list[CellLabel]
    series_labels: tuple[str | None, ...]


def assign_cells(design: AnalysisDesign, document_ids: NDArray[np.int64]) -> DocumentCells:
    """Assign the documents to cells, dropping those that `design` excludes."""
    groups = design.groups
    rows, period_ids = groups.expand(document_ids)
    document_ids, series_ids = document_ids[rows], np.zeros(len(rows), np.int64)
    series_labels: tuple[str | None, ...] = (None,)
    if design.series is not None:
        rows, series_ids = design.series.expand(document_ids)
        document_ids, period_ids = document_ids[rows], period_ids[rows]
        series_labels = design.series.labels
    period_count = len(groups.labels)
    keys, cell_ids = np.unique(series_ids * period_count + period_ids, return_inverse=True)
    positions = (None,) * period_count if design.is_code else groups.positions
    labels = [
        CellLabel(
            period=groups.labels[period_id],
            position=None if positions is None else positions[period_id],
            group=series_labels[series_id],
        )
        for series_id, period_id in zip(*np.divmod(keys, period_count), strict=True)
    ]
    return DocumentCells(
        document_ids=document_ids,
        period_ids=period_ids,
        series_ids=series_ids,
        cell_ids=cell_ids,
        labels=labels,
        series_labels=series_labels,
    )
