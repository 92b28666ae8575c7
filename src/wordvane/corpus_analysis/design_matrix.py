"""The design matrix of the regression in `contrast`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from wordvane.corpus_analysis.analysis_design import AnalysisDesign
from wordvane.corpus_analysis.predictors import standardize_values
from wordvane.exceptions import Option, SettingError


class DesignMatrix(NamedTuple):
    """The predictors of a contrast.

    An observation's row is a one-hot encoding of its intercept, then its document's `predictors`.

    Attributes:
        intercept_ids: The intercept of each group. The halves of a number share one.
        predictors: The number and the controls, of shape (document_count, predictor_count).
        group_rows: A design row for each group, of shape (group_count, column_count). The
            difference of two rows is the contrast between their groups.
    """

    intercept_ids: NDArray[np.int64]
    predictors: csr_array
    group_rows: NDArray[np.float64]

    @property
    def intercept_count(self) -> int:
        """The number of leading columns, which sum to 1 in each row."""
        return int(self.intercept_ids[-1]) + 1

    @property
    def column_count(self) -> int:
        """The number of coefficients."""
        return int(self.group_rows.shape[1])


def build_design_matrix(
    design: AnalysisDesign, by: str, controls: Sequence[str], *, is_per_unit: bool
) -> DesignMatrix:
    """Build the matrix for a regression on the field `by`.

    Args:
        design: The groups and the covariates.
        by: The field of interest, for messages.
        controls: The fields of the covariates, for messages.
        is_per_unit: Whether the effect of a number is per unit, not per 2 standard deviations.
    """
    included_mask, covariates = design.groups.included_mask, design.covariates
    group_count = len(design.groups.labels)
    if group_count < 2:
        raise SettingError(
            "contrast requires at least 2 groups, but ", Option("by", by), f" gives {group_count}"
        )
    if design.is_continuous:
        assert design.values is not None
        tested = csr_array(standardize_values(design.values, included_mask)[:, np.newaxis])
        intercept_ids, predictors = np.zeros(2, np.int64), csr_array(hstack([tested, covariates]))
        # Two equal groups lie one standard deviation to either side of the mean.
        step = 0.5 / design.values[included_mask].std() if is_per_unit else 1
        group_rows = np.array([[0.0, -step], [0.0, step]])
    else:
        tested = design.groups.to_matrix()
        intercept_ids, predictors = np.arange(group_count), covariates
        group_rows = np.eye(group_count)
    null_matrix = hstack([csr_array(included_mask[:, np.newaxis]), covariates])
    added_rank = _compute_rank(hstack([null_matrix, tested])) - _compute_rank(null_matrix)
    if covariates.shape[1] and added_rank < group_count - 1:
        raise SettingError(
            Option("by", by),
            f" is collinear with the controls {', '.join(map(repr, controls))}; "
            "for a field whose documents are not independent, use ",
            Option("cluster"),
        )
    return DesignMatrix(
        intercept_ids=intercept_ids,
        predictors=predictors,
        group_rows=np.pad(group_rows, [(0, 0), (0, covariates.shape[1])]),
    )


def _compute_rank(matrix: csr_array) -> int:
    matrix = matrix.astype(np.float64)
    return int(np.linalg.matrix_rank((matrix.T @ matrix).toarray(), rtol=1e-10, hermitian=True))
