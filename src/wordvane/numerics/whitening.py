"""Partial PCA whitening."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

# Avoids a division by zero if the data has no variance.
_MIN_REFERENCE_SCALE = 1e-30


def compute_whitening_matrix(
    axes: NDArray[np.floating],
    spectrum: NDArray[np.floating],
    power: float,
    *,
    spectrum_type: Literal["singular_values", "variances"],
    ridge: float = 0.0,
    floor: float = 0.0,
) -> NDArray[np.float64]:
    """Compute the matrix that projects onto principal axes and equalizes their variances.

    The spectrum is divided by its value for an axis of average variance, so that such an axis
    keeps its scale. `ridge` and `floor` limit the amplification of weak axes, which may be noise.

    Args:
        axes: The principal axes as columns, of shape (dimensions, axis_count).
        spectrum: The singular value or the variance of each axis, of shape (axis_count,).
        power: The strength of the whitening, from 0 (none) to 1 (equal variances).
        spectrum_type: What `spectrum` contains.
        ridge: A constant that is added to the relative spectrum.
        floor: The lower bound of the relative spectrum.

    Returns:
        A matrix of shape (dimensions, axis_count) that right-multiplies centered rows.
    """
    if spectrum_type == "variances":
        reference_scale, exponent = spectrum.mean(), -power / 2
    else:
        reference_scale, exponent = np.sqrt(np.mean(spectrum**2)), -power
    relative_spectrum = spectrum / max(reference_scale, _MIN_REFERENCE_SCALE)
    return np.asarray(axes * np.maximum(relative_spectrum + ridge, floor) ** exponent, np.float64)
