"""The arrays of a saved `Counts` file: CSR "row_starts", "columns" and integer "units"."""

from collections.abc import Mapping, Sequence

import numpy as np

from wordvane.cooccurrence.csr_blocks import CsrBlock, CsrBlockStats, compute_indptr
from wordvane.corpus.partitions import split_rows_by_cost
from wordvane.corpus.storage import get_data_slice, get_offset_slice, get_vocabulary_arrays
from wordvane.execution.blocks import Block
from wordvane.io.safetensors_file import StreamedArray, TensorFile, write_tensor_file
from wordvane.utils.types import PathLike
from wordvane.vectors.vocabulary import Vocabulary

_FILE_BLOCK_NNZ = 1 << 19


def write_counts_file(
    path: PathLike,
    vocabulary: Vocabulary,
    blocks: Sequence[CsrBlock],
    metadata: Mapping[str, object],
) -> None:
    """Write a co-occurrence matrix to `path`, loading one block at a time."""
    indptr = compute_indptr(blocks)
    shape = (int(indptr[-1]),)
    columns = StreamedArray(np.int32, shape, (block.load_arrays()[1] for block in blocks))
    weights = StreamedArray(np.int64, shape, (block.load_arrays()[2] for block in blocks))
    write_tensor_file(
        path,
        "counts",
        metadata,
        {
            "row_starts": indptr,
            "columns": columns,
            "units": weights,
            **get_vocabulary_arrays(vocabulary),
        },
    )


def read_csr_blocks(file: TensorFile, word_count: int) -> list[CsrBlock]:
    """Validate the matrix in `file`, and return blocks that read it on demand."""
    nnz = len(file.open_array("columns", np.int32, 1))
    indptr = file.read_offsets("row_starts", word_count, nnz)
    weight_count = len(file.open_array("units", np.int64, 1))
    if weight_count != nnz:
        raise file.make_corruption_error(f"units has {weight_count:,} values, columns {nnz:,}")
    blocks = []
    for rows in split_rows_by_cost(np.diff(indptr) + 1, _FILE_BLOCK_NNZ):
        nonzeros = get_data_slice(indptr, rows)
        regions = [
            file.get_region("row_starts", get_offset_slice(rows)),
            file.get_region("columns", nonzeros),
            file.get_region("units", nonzeros),
        ]
        stats = CsrBlockStats(row_slice=rows, nnz=nonzeros.stop - nonzeros.start)
        block = Block.from_file(file.reader, regions, stats)
        _, columns, weights = block.load_arrays()
        # Viewed as unsigned, a negative column is out of range too.
        if columns.view(np.uint32).max(initial=0) >= word_count:
            raise file.make_corruption_error(f"columns must be from 0 to {word_count - 1:,}")
        if weights.min(initial=1) < 1:
            raise file.make_corruption_error(f"units must be positive, not {weights.min()}")
        blocks.append(block)
    return blocks
