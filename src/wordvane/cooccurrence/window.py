"""The context window of a co-occurrence count."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wordvane.options.schema import get_option_specs
from wordvane.options.training import CountingOptions, Weighting
from wordvane.utils.validation import check_number

_MAX_WEIGHT_SCALE = 1 << 28


@dataclass(frozen=True)
class WindowConfig:
    """The size and weighting of a context window.

    Attributes:
        window: The number of context words on each side.
        weighting: How the weight of a context word decreases with its distance.
        sample: The subsampling threshold, as a relative frequency; 0 disables subsampling.
    """

    window: int = 5
    weighting: Weighting = "flat"
    sample: float = 0

    def __post_init__(self) -> None:
        # Unlike `train`, counting does not accept an absolute count as the threshold.
        check_number("sample", self.sample, 0, 1)
        for name, spec in get_option_specs(CountingOptions).items():
            object.__setattr__(self, name, spec.validate(getattr(self, name)))

    @cached_property
    def weight_scale(self) -> int:
        """The integer weight that represents one co-occurrence."""
        return int(self.compute_distance_weights()[0])

    def compute_distance_weights(self) -> NDArray[np.int64]:
        """Return the integer weight of a context word at each distance from 1 to `window`."""
        distances = np.arange(1, self.window + 1)
        if self.weighting == "harmonic":
            # Exact up to a window of 22, and beyond that to a few billionths of a co-occurrence.
            scale = min(math.lcm(*range(1, min(self.window, 30) + 1)), _MAX_WEIGHT_SCALE)
            return np.rint(scale / distances).astype(np.int64)
        return distances[::-1].copy() if self.weighting == "linear" else np.ones_like(distances)
