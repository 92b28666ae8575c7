"""Checkpoints, from which an interrupted run resumes to a byte-identical result.

Random numbers are a function of the seed and the position in the run, so the weights and that
position are the entire state.
"""

import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field

import numpy as np
from numpy.typing import NDArray

from wordvane.exceptions import FileError, Option
from wordvane.io.safetensors_file import open_tensor_file, write_tensor_file
from wordvane.utils.progress import log_info
from wordvane.utils.types import PathLike


@dataclass
class TrainingPosition:
    """The progress of a run. The field names are keys in checkpoint files.

    Attributes:
        epoch: The current epoch, starting at 0, or -1 for the warm-up.
        step: The next step of that epoch.
        loss: The summed loss of the epoch's completed steps.
        examples: The number of examples in those steps.
        losses: The mean loss of each completed epoch.
    """

    epoch: int
    step: int = 0
    loss: float = 0.0
    examples: float = 0
    losses: list[float] = field(default_factory=list)


def compute_checksum(arrays: Iterable[NDArray[np.generic]]) -> int:
    """Return the CRC-32 of the concatenated arrays, which is independent of their boundaries."""
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(array.reshape(-1).data, checksum)
    return checksum


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint file.

    Attributes:
        path: The location of the file.
        identity: The run's settings and the checksums of its inputs, which must match to resume.
    """

    path: PathLike
    identity: Mapping[str, object]

    def save(self, state: dict[str, NDArray[np.float32]], position: TrainingPosition) -> None:
        """Write the model's state and the position atomically."""
        description = {"identity": self.identity, "position": asdict(position)}
        write_tensor_file(self.path, "checkpoint", description, state)

    def restore(self, state: dict[str, NDArray[np.float32]]) -> TrainingPosition | None:
        """Load the file into the arrays of `state` and return its position, or None if absent.

        Raises:
            FileError: If the file is corrupt or belongs to a different run.
        """
        if not os.path.exists(os.path.expanduser(self.path)):
            return None
        file = open_tensor_file(self.path, "checkpoint", verify=True)
        saved_identity = file.description["identity"]
        mismatches = [
            key for key, value in self.identity.items() if saved_identity.get(key) != value
        ]
        if mismatches:
            raise FileError(
                Option("checkpoint", os.fspath(self.path)),
                f" was written by a run that differs in {', '.join(mismatches)}; "
                "delete it or use another path",
            )
        for name, table in state.items():
            table[...] = file.read_array(name, table.dtype, table.ndim)
        position = TrainingPosition(**file.description["position"])
        log_info(f"Resuming from {self.path} after {max(position.epoch, 0)} completed epochs.")
        return position
