"""The scores of a classifier on labeled texts that it was not trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.numerics.confidence_intervals import compute_wilson_interval
from wordvane.results import ResultRow, TabularResult

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Label = str | int | float | bool

_CALIBRATION_BIN_COUNT = 10


class Decisions(NamedTuple):
    """The labels that are predicted for some texts.

    Attributes:
        probabilities: The probability of each label, of shape (text_count, label_count).
        is_predicted: A mask of the predicted labels, of the same shape.
    """

    probabilities: NDArray[np.float64]
    is_predicted: NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True, repr=False)
class ClassificationReport(TabularResult):
    """A classifier's scores on labeled texts. Its table has the scores of each label.

    Attributes:
        labels: The labels, including any that the texts have but the classifier lacks.
        text_count: The number of texts.
        correct_count: The number of texts whose predicted labels are exactly the expected ones.
        expected_counts: The number of texts that have each label.
        predicted_counts: The number of texts for which each label is predicted.
        confusion_entries: The nonzeros of `confusion_matrix`, as (row, column, count).
        calibration_error: The mean gap between the probability of a predicted label and the
            fraction of such predictions that are correct, in ten bins of probability.
    """

    labels: list[Label]
    text_count: int
    correct_count: int
    expected_counts: list[int]
    predicted_counts: list[int]
    confusion_entries: list[list[int]]
    calibration_error: float

    @property
    def accuracy(self) -> float:
        """The fraction of texts whose predicted labels are exactly the expected ones."""
        return self.correct_count / self.text_count

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """The 95% Wilson interval of `accuracy`."""
        return compute_wilson_interval(self.correct_count, self.text_count)

    @property
    def micro_f1(self) -> float:
        """The F1 score of all pairs of a text and a label."""
        total = sum(self.expected_counts) + sum(self.predicted_counts)
        return _divide(2 * sum(self._get_true_positives()), total)

    @property
    def macro_f1(self) -> float:
        """The mean F1 score of the labels in `table`."""
        rows = self.table()
        return _divide(sum(row["f1"] for row in rows), len(rows))

    @property
    def confusion_matrix(self) -> NDArray[np.int64]:
        """Counts of shape (label_count, label_count), by expected row and predicted column.

        With several labels a text, a cell off the diagonal counts the texts in which the row's
        label is missed and the column's label is predicted wrongly.
        """
        matrix = np.zeros((len(self.labels), len(self.labels)), np.int64)
        for row, column, count in self.confusion_entries:
            matrix[row, column] = count
        return matrix

    def table(self) -> list[ResultRow]:
        """Return the scores of each label that is expected or predicted at least once.

        Returns:
            Dicts with the keys "label", "precision", "recall", "f1" and "support", which is the
            number of texts with the label. A ratio whose denominator is zero is 0.
        """
        columns = (self._get_true_positives(), self.expected_counts, self.predicted_counts)
        return [
            {
                "label": label,
                "precision": _divide(correct, predicted),
                "recall": _divide(correct, expected),
                "f1": _divide(2 * correct, expected + predicted),
                "support": expected,
            }
            for label, correct, expected, predicted in zip(self.labels, *columns, strict=True)
            if expected or predicted
        ]

    def format_summary(self) -> str:
        """Describe the overall scores in one line (internal)."""
        low, high = self.accuracy_interval
        return (
            f"Accuracy {self.accuracy:.3f} ({low:.3f} to {high:.3f}), "
            f"micro-F1 {self.micro_f1:.3f} and macro-F1 {self.macro_f1:.3f} "
            f"on {self.text_count:,} texts, of which "
            f"{max(self.expected_counts) / self.text_count:.1%} have the most frequent label"
        )

    def _get_title(self) -> str:
        return self.format_summary()

    def _get_true_positives(self) -> list[int]:
        diagonal = {row: count for row, column, count in self.confusion_entries if row == column}
        return [diagonal.get(index, 0) for index in range(len(self.labels))]


def build_report(
    labels: Sequence[Label], expected: csr_array, batches: Iterable[Decisions]
) -> ClassificationReport:
    """Compare predictions with the expected labels.

    Args:
        labels: The label of each column of `expected`. The classifier's labels come first.
        expected: An integer indicator matrix, with a row per text.
        batches: The decisions for consecutive rows of `expected`.
    """
    from scipy.sparse import csr_array, diags_array, vstack

    predicted_batches, confidence_batches = [], []
    for probabilities, is_predicted in batches:
        predicted_batches.append(csr_array(is_predicted, dtype=np.int64))
        confidence_batches.append(probabilities[is_predicted])
    predicted = vstack(predicted_batches, format="csr")
    predicted.resize(expected.shape)
    correct = expected * predicted
    missed, spurious = expected - correct, predicted - correct
    confusion = (missed.T @ spurious + diags_array(correct.sum(axis=0), dtype=np.int64)).tocoo()
    confidences = np.concatenate(confidence_batches)
    calibration_error = 0.0
    if len(confidences):
        bins = np.minimum(confidences * _CALIBRATION_BIN_COUNT, _CALIBRATION_BIN_COUNT - 1)
        gaps = np.bincount(bins.astype(np.int64), confidences - expected[predicted.nonzero()])
        calibration_error = float(np.abs(gaps).sum() / len(confidences))
    return ClassificationReport(
        labels=list(labels),
        text_count=expected.shape[0],
        correct_count=int(((missed + spurious).sum(axis=1) == 0).sum()),
        expected_counts=expected.sum(axis=0).tolist(),
        predicted_counts=predicted.sum(axis=0).tolist(),
        confusion_entries=sorted(np.column_stack([*confusion.coords, confusion.data]).tolist()),
        calibration_error=calibration_error,
    )


def _divide(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else 0.0
