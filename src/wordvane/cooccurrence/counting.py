"""Planning and running the tasks that count co-occurrences.

The token stream is split into segments, and the rows of the matrix into ranges. A task counts some
row ranges in one segment. Weights are integers, so the sums do not depend on either split.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.cooccurrence.csr_blocks import CsrBlock, CsrRows, group_blocks_by_size
from wordvane.cooccurrence.kernels import accumulate_rows, count_occurrences, index_positions
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID, TokenBlockStats, split_rows_by_cost
from wordvane.execution.blocks import Block
from wordvane.execution.executor import Executor
from wordvane.utils.arrays import as_readonly, compute_offsets
from wordvane.utils.batching import ceil_divide, pop_each
from wordvane.utils.progress import track_progress

MAX_BLOCK_NNZ = 1 << 21
_MIN_BLOCK_NNZ = 1 << 17
BYTES_PER_NONZERO = 12
# Positions within a segment are int32. A longer corpus is counted in segments, which are summed.
SEGMENT_TOKENS = 1 << 30
# The size of an int32 token id or position.
_ID_BYTES = 4
_MAX_TASKS_PER_THREAD = 8
_FILTER_BATCH_TOKENS = 4096

type _Segment = list[Block[TokenBlockStats]]


class _Margins(NamedTuple):
    """One window of token ids on each side of a segment, as a sentence can span segments."""

    before: NDArray[np.int32]
    after: NDArray[np.int32]


class _TaskSpec(NamedTuple):
    """The rows that a task counts. `is_joined` means that its block includes the margins."""

    row_ranges: list[slice]
    margins: _Margins
    is_joined: bool


def count_rows(corpus: Corpus, weights: NDArray[np.int64], executor: Executor) -> list[CsrBlock]:
    """Count the co-occurrence matrix of `corpus`.

    Args:
        corpus: The token stream.
        weights: A context word at distance d adds `weights[d - 1]`.
        executor: Runs the tasks and stores the blocks.

    Returns:
        The matrix, as blocks of consecutive rows in order.
    """
    word_count, window_size = len(corpus.vocabulary), len(weights)
    block_nnz = choose_block_nnz(executor)
    pair_counts = corpus.word_counts * 2 * window_size
    # A row has at most word_count nonzeros, but a frequent word also costs time for every pair.
    row_costs = np.maximum(np.minimum(pair_counts, word_count), pair_counts // 16) + 1
    row_ranges = split_rows_by_cost(row_costs, block_nnz)
    segments, task_ranges = _plan_tasks(corpus, row_ranges, block_nnz, executor)
    blocks_by_first_row: dict[int, list[CsrBlock]] = {rows.start: [] for rows in row_ranges}

    with track_progress("Counting", len(row_ranges) * len(segments)) as advance:

        def run_tasks(tasks: list[list[object]]) -> None:
            results = executor.map_to_blocks(
                _run_task, tasks, word_count, as_readonly(weights), on_block=lambda _: advance()
            )
            for block in itertools.chain.from_iterable(results):
                blocks_by_first_row[block.metadata.row_slice.start].append(block)

        all_margins = _find_margins(segments, window_size, executor)
        if executor.is_remote:
            run_tasks(
                [
                    [_TaskSpec(ranges, margins, is_joined=False), *segment]
                    for segment, margins in zip(segments, all_margins, strict=True)
                    for ranges in task_ranges
                ]
            )
        else:
            # Threads share one joined copy of a segment, so only one segment is loaded at a time.
            for segment, margins in zip(segments, all_margins, strict=True):
                joined = Block(_join_segment(segment, margins))
                specs = [_TaskSpec(ranges, margins, is_joined=True) for ranges in task_ranges]
                run_tasks([[spec, joined] for spec in specs])
                del joined  # Free it before the next segment is joined.
    if len(segments) == 1:
        return [block for [block] in blocks_by_first_row.values()]
    groups = [blocks_by_first_row.pop(rows.start) for rows in row_ranges]
    return sum_block_groups(groups, word_count, executor)


def split_into_segments(
    blocks: Sequence[Block[TokenBlockStats]], target_tokens: int
) -> list[_Segment]:
    """Split `blocks` into the fewest consecutive groups of about `target_tokens` each."""
    lengths = [block.metadata.id_count for block in blocks]
    segment_length = max(*lengths, min(target_tokens, SEGMENT_TOKENS))
    return group_blocks_by_size(blocks, lengths, ceil_divide(sum(lengths), segment_length))


def choose_block_nnz(executor: Executor) -> int:
    """Return the target number of nonzeros in a block, given the memory of a worker."""
    max_nnz = executor.task_size_factor * MAX_BLOCK_NNZ
    return max(_MIN_BLOCK_NNZ, min(executor.get_bytes_per_worker() // 200, max_nnz))


def sum_block_groups(
    groups: list[list[CsrBlock]], word_count: int, executor: Executor
) -> list[CsrBlock]:
    """Sum each group of blocks over the same rows. `groups` is emptied, to free memory early."""
    max_group_bytes = max(sum(block.nbytes for block in group) for group in groups)
    executor.reserve_memory("adding counts", per_worker_bytes=5 * max_group_bytes + 32 * word_count)
    with track_progress("Adding counts", len(groups)) as advance:
        results = executor.map_to_blocks(
            _sum_blocks, pop_each(groups), word_count, on_block=lambda _: advance()
        )
    return [block for [block] in results]


def _plan_tasks(
    corpus: Corpus, row_ranges: list[slice], block_nnz: int, executor: Executor
) -> tuple[list[_Segment], list[list[slice]]]:
    """Choose the segments and each task's row ranges to fit the budget, and reserve the memory."""
    word_count = len(corpus.vocabulary)
    workspace_bytes = 3 * BYTES_PER_NONZERO * (block_nnz + word_count) + 48 * word_count
    max_block_length = max(block.metadata.id_count for block in corpus.token_blocks)
    spare_bytes_per_worker = executor.get_bytes_per_worker() - workspace_bytes
    if executor.is_remote:
        # Every task has its own copy of a segment's ids, and its own positions.
        segment_bytes = spare_bytes_per_worker * 9 // 10
        max_tokens = min(segment_bytes // (2 * _ID_BYTES), SEGMENT_TOKENS // 4)
    else:
        # Threads share the ids, and the more tasks there are, the fewer positions each indexes.
        segment_bytes = executor.thread_count * spare_bytes_per_worker * 9 // 10
        max_tokens = segment_bytes // (_ID_BYTES + 1)
    segments = split_into_segments(corpus.token_blocks, max_tokens - 2 * max_block_length)
    max_segment_length = max(
        sum(block.metadata.id_count for block in segment) for segment in segments
    )
    if executor.is_remote:
        task_count = ceil_divide(executor.thread_count, len(segments))
    else:
        id_bytes = _ID_BYTES * max_segment_length
        tasks_per_thread = ceil_divide(id_bytes, max(1, segment_bytes - id_bytes))
        task_count = executor.thread_count * min(_MAX_TASKS_PER_THREAD, tasks_per_thread)
    task_ranges = _assign_row_ranges(row_ranges, task_count)
    max_position_count = max(
        sum(int(corpus.word_counts[rows].sum()) for rows in ranges) for ranges in task_ranges
    )
    executor.reserve_memory(
        "counting",
        fixed_bytes=_ID_BYTES * (max_segment_length + max_block_length),
        per_worker_bytes=workspace_bytes + _ID_BYTES * min(max_position_count, max_segment_length),
    )
    return segments, task_ranges


def _assign_row_ranges(row_ranges: list[slice], task_count: int) -> list[list[slice]]:
    """Assign ranges to tasks in snake order, which balances their decreasing costs."""
    snake_order = [*range(task_count), *reversed(range(task_count))]
    task_ranges: list[list[slice]] = [[] for _ in range(min(task_count, len(row_ranges)))]
    for rows, task_index in zip(row_ranges, itertools.cycle(snake_order)):
        task_ranges[task_index].append(rows)
    return task_ranges


def _find_margins(
    segments: Sequence[_Segment], window_size: int, executor: Executor
) -> list[_Margins]:
    blocks = [block for segment in segments for block in segment]
    heads, tails = zip(*executor.map(_get_head_and_tail, blocks, window_size), strict=True)
    padding = np.full(window_size, SENTENCE_SEPARATOR_ID, np.int32)
    block_offsets = compute_offsets([len(segment) for segment in segments]).tolist()
    # A block can be shorter than the window, so a margin may need up to window_size blocks.
    return [
        _Margins(
            before=np.concatenate([padding, *tails[:start][-window_size:]])[-window_size:],
            after=np.concatenate([*heads[stop:][:window_size], padding])[:window_size],
        )
        for start, stop in itertools.pairwise(block_offsets)
    ]


def _get_head_and_tail(
    block: Block[TokenBlockStats], length: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    [ids] = block.load_arrays()
    return ids[:length].copy(), ids[-length:].copy()


def _join_segment(segment: _Segment, margins: _Margins) -> NDArray[np.int32]:
    """Concatenate a segment's ids between its margins, loading one block at a time."""
    offsets = len(margins.before) + compute_offsets([block.metadata.id_count for block in segment])
    ids = np.empty(offsets[-1] + len(margins.after), np.int32)
    ids[: offsets[0]] = margins.before
    ids[offsets[-1] :] = margins.after
    for block, (start, stop) in zip(segment, itertools.pairwise(offsets), strict=True):
        ids[start:stop] = block.load_arrays()[0]
    return as_readonly(ids)


def _run_task(task: list[Any], word_count: int, weights: NDArray[np.int64]) -> Iterator[CsrBlock]:
    """Yield a block of counts for each row range of a task.

    `task` is a `_TaskSpec` followed by the segment's blocks. It is a flat list because that is the
    form in which an executor resolves remote blocks.
    """
    spec: _TaskSpec = task[0]
    blocks = task[1:]
    ids = blocks[0].load_arrays()[0] if spec.is_joined else _join_segment(blocks, spec.margins)
    margin_length = len(weights)
    segment_ids = ids[margin_length:-margin_length]

    is_assigned = np.zeros(word_count + 1, np.uint8)  # Shifted by one: the separator id is -1.
    for rows in spec.row_ranges:
        is_assigned[rows.start + 1 : rows.stop + 1] = 1
    id_counts = np.zeros(word_count + 1, np.int32)
    count_occurrences(segment_ids, id_counts)
    occurrence_counts = (is_assigned * id_counts)[1:]
    position_offsets = compute_offsets(occurrence_counts)
    positions = np.zeros(position_offsets[-1] + 1, np.int32)
    cursors = position_offsets.astype(np.int32)
    matches = np.empty(_FILTER_BATCH_TOKENS, np.uint32)
    index_positions(segment_ids, margin_length, is_assigned, cursors, matches, positions)

    sums = np.zeros(word_count, np.int64)
    touched_columns = np.empty(word_count + 1, np.int32)
    column_bitmap = np.zeros(word_count // 64 + 1, np.uint64)
    summary_bitmap = np.zeros(word_count // (64 * 64) + 1, np.uint64)
    max_row_nnz = np.minimum(occurrence_counts * 2 * len(weights), word_count)
    window_weight = 2 * int(weights.sum())
    for rows in spec.row_ranges:
        max_nnz = max_row_nnz[rows].sum()
        fits_uint32 = int(occurrence_counts[rows].max()) * window_weight < 2**32
        indptr = np.zeros(rows.stop - rows.start + 1, np.int64)
        indices = np.empty(max_nnz, np.int32)
        data = np.empty(max_nnz, np.uint32 if fits_uint32 else np.int64)
        accumulate_rows(
            ids,
            position_offsets[rows.start :],
            positions,
            weights,
            sums,
            touched_columns,
            column_bitmap,
            summary_bitmap,
            indptr,
            indices,
            data,
        )
        # Shrinking in place is safe, because no view of these arrays exists yet.
        indices.resize(indptr[-1], refcheck=False)
        data.resize(indptr[-1], refcheck=False)
        yield _to_compact_block(
            CsrRows(first_row=rows.start, indptr=indptr, indices=indices, data=data)
        )


def _sum_blocks(blocks: Sequence[CsrBlock], word_count: int) -> Iterator[CsrBlock]:
    from scipy.sparse import csr_array

    rows = blocks[0].metadata.row_slice
    total = csr_array((rows.stop - rows.start, word_count), dtype=np.int64)
    for block in blocks:
        if block.metadata.nnz:
            total = total + CsrRows.from_block(block).to_sparse(word_count)
    total.sort_indices()
    yield _to_compact_block(
        CsrRows(
            first_row=rows.start,
            indptr=total.indptr.astype(np.int64),
            indices=total.indices.astype(np.int32),
            data=total.data.copy(),
        )
    )


def _to_compact_block(rows: CsrRows) -> CsrBlock:
    """Convert `rows` to a block, with uint32 values if they fit, which is a third smaller."""
    if rows.data.itemsize > 4 and rows.data.max(initial=0) < 2**32:
        rows = rows._replace(data=rows.data.astype(np.uint32))
    return rows.to_block()
