"""Conversion of SVM scores to probabilities, fitted on held-out examples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.utils.parallel import single_threaded_blas

# The parameters are the scale of the scores, the weight of the labels' prior log odds, and a
# constant. This Gaussian prior on them decides when few examples are held out, or none is wrong.
_PRIOR_MEANS = np.array([4.0, 0.0, 0.0])
_PRIOR_DEVIATIONS = np.array([2.0, 0.5, 1.0])
# A positive scale keeps each label's ranking of the texts.
_BOUNDS = ((0.01, None), (None, None), (None, None))


class Calibration(NamedTuple):
    """An affine map from scores to logits.

    Attributes:
        scale: The factor of all scores, or inverse temperature.
        offsets: The term that is added for each label.
        is_multilabel: Whether each label has its own sigmoid, instead of one softmax.
    """

    scale: float
    offsets: NDArray[np.float64]
    is_multilabel: bool

    def compute_probabilities(self, scores: NDArray[np.float32]) -> NDArray[np.float64]:
        """Convert scores of shape (text_count, label_count) to probabilities."""
        logits = self.scale * scores.astype(np.float64) + self.offsets
        if self.is_multilabel:
            return np.asarray(np.exp(-np.logaddexp(0, -logits)))
        logits -= logits.max(axis=1, keepdims=True)
        exponentials = np.exp(logits, out=logits)
        return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))


def fit_calibration(
    scores: NDArray[np.float32],
    targets: NDArray[np.bool_],
    label_fractions: NDArray[np.float64],
    *,
    is_multilabel: bool,
) -> Calibration:
    """Fit temperature scaling, or for several labels a text Platt scaling.

    The labels' frequencies are a second input, so that uninformative scores give the base rates.

    Args:
        scores: Held-out scores of shape (example_count, label_count).
        targets: Whether each example has each label, of the same shape.
        label_fractions: The fraction of all examples that have each label, between 0 and 1.
        is_multilabel: Whether an example can have any number of labels.
    """
    from scipy.optimize import minimize

    prior_logits = np.log(label_fractions)
    if is_multilabel:
        prior_logits -= np.log1p(-label_fractions)

    def make_calibration(parameters: NDArray[np.float64]) -> Calibration:
        scale, prior_weight, constant = parameters.tolist()
        return Calibration(scale, prior_weight * prior_logits + constant, is_multilabel)

    def compute_loss(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        probabilities = make_calibration(parameters).compute_probabilities(scores)
        residuals = probabilities - targets
        likelihoods = 1 - np.abs(residuals) if is_multilabel else probabilities[targets]
        label_residuals = residuals.sum(axis=0)
        gradient = [(residuals * scores).sum(), label_residuals @ prior_logits, residuals.sum()]
        deviations = (parameters - _PRIOR_MEANS) / _PRIOR_DEVIATIONS
        loss = deviations @ deviations / 2 - np.log(likelihoods.clip(np.finfo(float).tiny)).sum()
        return loss, gradient + deviations / _PRIOR_DEVIATIONS

    with single_threaded_blas():
        result = minimize(compute_loss, _PRIOR_MEANS, jac=True, bounds=_BOUNDS, tol=1e-6)
    return make_calibration(result.x)
