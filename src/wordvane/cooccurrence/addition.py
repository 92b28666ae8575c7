"""The sum of co-occurrence matrices that have different vocabularies."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.cooccurrence.counting import BYTES_PER_NONZERO, choose_block_nnz, sum_block_groups
from wordvane.cooccurrence.csr_blocks import CsrBlock, CsrBlockStats, CsrRows, group_blocks_by_size
from wordvane.corpus.partitions import split_rows_by_cost
from wordvane.corpus.word_counts import WordCounts, merge_word_counts
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.tokenization.arrow_arrays import find_indices
from wordvane.vectors.vocabulary import Vocabulary


def add_count_matrices(
    vocabularies: Sequence[Vocabulary], matrices: Sequence[Sequence[CsrBlock]], executor: Executor
) -> tuple[Vocabulary, list[CsrBlock]]:
    """Sum co-occurrence matrices over the union of their vocabularies.

    Args:
        vocabularies: The vocabulary of each matrix, with word counts.
        matrices: The blocks of each matrix.
        executor: Runs the tasks and stores the blocks.

    Returns:
        The merged vocabulary, most frequent word first, and the blocks of the sum.
    """
    word_counts = [WordCounts.from_vocabulary(vocabulary) for vocabulary in vocabularies]
    merged_counts = merge_word_counts(word_counts).sort_by_frequency()
    word_count = len(merged_counts.counts)
    id_maps = [find_indices(counts.words, merged_counts.words) for counts in word_counts]
    row_costs = np.ones(word_count, np.int64)
    for blocks, id_map in zip(matrices, id_maps, strict=True):
        row_costs[id_map] += np.concatenate([np.diff(block.load_arrays()[0]) for block in blocks])
    block_nnz = choose_block_nnz(executor)
    row_ranges = split_rows_by_cost(row_costs, block_nnz)
    executor.reserve_memory(
        "adding counts", per_worker_bytes=5 * BYTES_PER_NONZERO * (2 * block_nnz + word_count)
    )
    task_results: list[list[CsrBlock]] = []
    for blocks, id_map in zip(matrices, id_maps, strict=True):
        sizes = [block.metadata.nnz for block in blocks]
        tasks = group_blocks_by_size(blocks, sizes, sum(sizes) // block_nnz + 1)
        task_results += executor.map_to_blocks(_repartition_blocks, tasks, id_map, row_ranges)
    groups = [list(group) for group in zip(*task_results, strict=True)]
    task_results.clear()  # `groups` must hold the only references, so that blocks are freed early.
    return merged_counts.to_vocabulary(), sum_block_groups(groups, word_count, executor)


def _repartition_blocks(
    blocks: Sequence[CsrBlock], id_map: NDArray[np.int32], row_ranges: Sequence[slice]
) -> Iterator[CsrBlock]:
    """Renumber consecutive `blocks` by `id_map`, and yield one block for each of `row_ranges`."""
    from scipy import sparse

    word_count = row_ranges[-1].stop
    submatrices = [
        rows._replace(indices=id_map.take(rows.indices)).to_sparse(word_count)
        for rows in map(CsrRows.from_block, blocks)
    ]
    # The words that `blocks` lack have the source row -1, which is this empty row.
    empty_row = sparse.csr_array((1, word_count), dtype=np.uint32)
    matrix = sparse.vstack([*submatrices, empty_row], "csr")
    new_ids = id_map[blocks[0].metadata.row_slice.start : blocks[-1].metadata.row_slice.stop]
    source_rows = np.full(word_count, -1)
    source_rows[new_ids] = np.arange(len(new_ids))
    for row_range in row_ranges:
        submatrix = matrix[source_rows[row_range]]
        if submatrix.nnz:
            yield CsrRows(
                first_row=row_range.start,
                indptr=submatrix.indptr.astype(np.int64),
                indices=submatrix.indices.astype(np.int32),
                data=submatrix.data,
            ).to_block()
        else:  # Most ranges are empty, and a block without arrays uses no memory.
            yield Block(metadata=CsrBlockStats(row_slice=row_range, nnz=0))
