"""The progress report that `train` passes to its callback."""

from collections.abc import Callable
from dataclasses import dataclass, field

from wordvane.vectors.vectors import Vectors


@dataclass(frozen=True)
class Epoch:
    """The state of training after an epoch, as passed to the `callback` of `train`.

    Attributes:
        number: The number of the completed epoch, starting at 1.
        epochs: The total number of epochs.
        loss: The mean loss over the epoch's examples.
        speed: Tokens per second. For GloVe, nonzero co-occurrence counts per second.
        seconds_left: The estimated remaining training time.
        vectors: A function that returns the current model. Call it within the callback.
    """

    number: int
    epochs: int
    loss: float
    speed: float
    seconds_left: float
    vectors: Callable[[], Vectors] = field(repr=False)
