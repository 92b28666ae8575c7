"""Branch-free approximations, for float32 scalars in kernels and for SIMD vectors alike."""

from typing import Any

import numpy as np


def approximate_exp_negative(x: Any) -> Any:
    """Return exp(-x) to within 1e-5, for x ≥ 0."""
    one, max_x = np.float32(1), np.float32(20)
    t = np.float32(-1 / 64) * (max_x + x - abs(max_x - x))  # -min(x, max_x) / 32
    series = np.float32(1 / 6) + t * (np.float32(1 / 24) + np.float32(1 / 120) * t)
    result = one + t * (one + t * (np.float32(1 / 2) + t * series))
    for _ in range(5):
        result = result * result
    return result


def approximate_log1p(x: Any) -> Any:
    """Return log(1 + x) to within 1e-5, for x from 0 to 1."""
    z = x / (2 + x)
    z2 = z * z
    return z * (2 + z2 * (2 / 3 + z2 * (2 / 5 + z2 * (2 / 7 + 2 / 9 * z2))))
