"""Storage code that saved corpora and saved co-occurrence counts share."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.execution.blocks import Block
from wordvane.io.file_types import FileType, detect_content_type
from wordvane.io.safetensors_file import TensorFile, open_tensor_file
from wordvane.utils.types import PathLike
from wordvane.vectors.packed_words import PackedWords, argsort_unique_words
from wordvane.vectors.vocabulary import Vocabulary

_HEADER_PREFIX_BYTES = 64


class FileBlock[M](Block[M]):
    """A block that is read from a saved file, and verified, on each use."""


def detect_saved_kind(path: PathLike) -> str | None:
    """Return the kind of a native file, such as "corpus" or "counts", or None for other paths."""
    path = os.path.expanduser(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        is_native = detect_content_type(file.read(_HEADER_PREFIX_BYTES)) is FileType.NATIVE
    return str(open_tensor_file(path).description.get("kind")) if is_native else None


def get_vocabulary_arrays(vocabulary: Vocabulary) -> dict[str, NDArray[np.integer]]:
    """Return the named arrays that store a vocabulary with counts."""
    assert vocabulary.counts is not None
    data, offsets = vocabulary.packed
    return {"word_bytes": data, "word_offsets": offsets, "word_counts": vocabulary.counts}


def read_vocabulary(file: TensorFile) -> Vocabulary:
    """Read and validate the vocabulary of a saved corpus or of saved counts.

    Raises:
        FileError: If the metadata or the vocabulary is invalid.
    """
    for key in ("tokenizer", "corpus"):
        if not isinstance(file.description.get(key), dict):
            raise file.make_corruption_error(f"its metadata has no valid {key!r} entry")
    packed = PackedWords(
        file.read_array("word_bytes", np.uint8, 1), file.read_array("word_offsets", np.int64, 1)
    )
    packed.check_offsets()
    if len(packed.offsets) < 2 or (sorted_rows := argsort_unique_words(packed)) is None:
        raise file.make_corruption_error("its vocabulary is empty or has duplicate words")
    return Vocabulary.from_packed(packed, sorted_rows, file.read_array("word_counts", np.int64, 1))


def make_file_block[M](
    file: TensorFile, array_slices: Sequence[tuple[str, slice]], metadata: M
) -> Block[M]:
    """Create a block that stays in `file`, with one array for each (array name, slice)."""
    regions = [file.get_region(name, array_slice) for name, array_slice in array_slices]
    return FileBlock.from_file(file.reader, regions, metadata)


def get_data_slice(offsets: NDArray[np.integer], row_slice: slice) -> slice:
    """Return the slice of a ragged array's data that holds the rows in `row_slice`."""
    return slice(int(offsets[row_slice.start]), int(offsets[row_slice.stop]))


def get_offset_slice(row_slice: slice) -> slice:
    """Return the slice of a ragged array's offsets for `row_slice`, including the end offset."""
    return slice(row_slice.start, row_slice.stop + 1)
