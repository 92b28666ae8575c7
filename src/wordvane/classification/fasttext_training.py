"""fastText's supervised training (Joulin et al. 2017), for models that fastText itself can load.

Unlike fastText, it visits the lines in a random order and on one thread, so that it is
reproducible and a file that is sorted by label trains as well as any other.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.classification.fasttext_dictionary import (
    END_OF_LINE,
    InputRows,
    average_line,
    build_dictionary,
    find_input_rows,
)
from wordvane.classification.fasttext_model import (
    build_huffman_tree,
    compute_logit,
    compute_softmax,
)
from wordvane.exceptions import TrainingError
from wordvane.execution.memory import check_memory
from wordvane.formats.fasttext_file import FastTextArguments, FastTextFile, Loss
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.batching import batch_by_size, make_slices
from wordvane.utils.jit import inline_kernel, kernel
from wordvane.utils.progress import track_progress
from wordvane.vectors.packed_words import encode_word
from wordvane.vectors.vectors import Vectors

_BATCH_CHARACTERS = 1 << 20
# Python regains control after this many lines, so that Ctrl-C works.
_LINES_PER_CALL = 4096
_SOFTMAX, _HIERARCHICAL_SOFTMAX, _ONE_VS_ALL = int(Loss.SOFTMAX), int(Loss.HS), int(Loss.OVA)


class _Objective(NamedTuple):
    """The loss, and the labels: line i has `label_ids[label_offsets[i]:label_offsets[i + 1]]`."""

    loss: int
    label_offsets: NDArray[np.int64]
    label_ids: NDArray[np.int64]
    # For each node of the Huffman tree, twice its parent's output row, plus 1 for a right child.
    parent_edges: NDArray[np.int64]


def split_tokens(line: str) -> list[bytes]:
    """Split a line at ASCII whitespace and NUL, as fastText does."""
    return encode_word(line).replace(b"\0", b" ").split()


def train_fasttext_classifier(
    lines: Sequence[str],
    arguments: FastTextArguments,
    *,
    learning_rate: float,
    label_prefix: str,
    min_label_count: int,
    pretrained: Vectors | None,
    seed: int,
) -> FastTextFile:
    """Train on lines whose labels are the tokens that start with `label_prefix`.

    Raises:
        TrainingError: If no label or word is frequent enough, or training diverges.
    """
    prefix = encode_word(label_prefix)
    counts: Counter[bytes] = Counter()
    line_labels = []
    for line in lines:
        tokens = split_tokens(line)
        counts.update(tokens)
        line_labels.append([token for token in tokens if token.startswith(prefix)])
    counts[END_OF_LINE.encode()] += len(lines)
    entries = [entry for entry, _ in counts.most_common()]
    all_labels = [entry for entry in entries if entry.startswith(prefix)]
    labels = [label for label in all_labels if counts[label] >= min_label_count]
    words = [e for e in entries if counts[e] >= arguments.min_count and not e.startswith(prefix)]
    if not labels or not words:
        raise TrainingError(
            f"{len(words):,} words and {len(labels):,} labels with the prefix {label_prefix!r} "
            "reach their minimum counts, but training requires at least one of each"
        )
    pretrained_words = [] if pretrained is None else pretrained.vocabulary.packed.to_bytes_list()
    word_ids = {word: index for index, word in enumerate(dict.fromkeys(words + pretrained_words))}
    words = list(word_ids)
    dictionary = build_dictionary(arguments, words, all_labels)
    input_rows = _concatenate_rows(
        find_input_rows(dictionary, batch) for batch in batch_by_size(lines, len, _BATCH_CHARACTERS)
    )
    rng = np.random.default_rng(seed)
    input_matrix = _initialize_input(len(words), arguments, input_rows, rng)
    if pretrained is not None:
        input_matrix[[word_ids[word] for word in pretrained_words]] = pretrained.matrix
    file = FastTextFile(
        arguments=arguments,
        words=words,
        labels=labels,
        counts=np.array([max(counts[entry], 1) for entry in words + labels], np.int64),
        input_matrix=input_matrix,
        output_matrix=np.zeros((len(labels), arguments.dimensions), np.float32),
    )
    _run_epochs(file, input_rows, line_labels, learning_rate, rng)
    if not np.isfinite(file.output_matrix).all():
        raise TrainingError(f"training diverged with a learning rate of {learning_rate}")
    return file


def _concatenate_rows(batches: Iterable[InputRows]) -> InputRows:
    offsets, rows = zip(*batches, strict=True)
    lengths = np.concatenate(list(map(np.diff, offsets)))
    return InputRows(compute_offsets(lengths), np.concatenate(rows))


def _initialize_input(
    word_count: int, arguments: FastTextArguments, input_rows: InputRows, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Randomize the rows that training updates. The others would only add noise, so they are 0."""
    row_count, dimensions = word_count + arguments.buckets, arguments.dimensions
    check_memory(4 * row_count * dimensions, f"a matrix of {row_count:,} rows")
    matrix = np.zeros((row_count, dimensions), np.float32)
    is_used = np.zeros(row_count, bool)
    is_used[input_rows.rows] = True
    uniform = rng.random((np.count_nonzero(is_used), dimensions), np.float32)
    matrix[is_used] = (2 * uniform - 1) / dimensions
    return matrix


def _run_epochs(
    file: FastTextFile,
    input_rows: InputRows,
    line_labels: list[list[bytes]],
    learning_rate: float,
    rng: np.random.Generator,
) -> None:
    arguments, label_counts = file.arguments, file.counts[len(file.words) :]
    id_by_label = {label: index for index, label in enumerate(file.labels)}
    id_lists = [[id_by_label[x] for x in labels if x in id_by_label] for labels in line_labels]
    children = build_huffman_tree(label_counts).ravel()
    objective = _Objective(
        loss=int(arguments.loss),
        label_offsets=compute_offsets(list(map(len, id_lists))),
        label_ids=np.fromiter(itertools.chain.from_iterable(id_lists), np.int64),
        parent_edges=np.append(children.argsort(), -1),
    )
    label_counts_per_line = np.diff(objective.label_offsets)
    usable_lines = np.flatnonzero((label_counts_per_line > 0) & (np.diff(input_rows.offsets) > 0))
    noise = np.sqrt(label_counts) / np.sqrt(label_counts).sum()
    negative_count = arguments.negatives if arguments.loss == Loss.NS else 0
    with track_progress("Training", arguments.epochs) as advance:
        for epoch in range(arguments.epochs):
            order = rng.permutation(usable_lines)
            progress = (epoch + np.arange(len(order)) / max(len(order), 1)) / arguments.epochs
            rates = (learning_rate * (1 - progress)).astype(np.float32)
            for chunk in make_slices(len(order), _LINES_PER_CALL):
                lines = order[chunk]
                # Except with the one-vs-all loss, each visit trains one of a line's labels.
                choices = objective.label_offsets[lines] + rng.integers(
                    label_counts_per_line[lines]
                )
                _train_lines(
                    file.input_matrix,
                    file.output_matrix,
                    input_rows,
                    objective,
                    lines,
                    objective.label_ids[choices],
                    rng.choice(len(noise), (len(lines), negative_count), p=noise),
                    rates[chunk],
                )
            advance()


@inline_kernel
def _update_output_row(
    output_matrix: NDArray[np.float32],
    row: int,
    step: float,
    hidden: NDArray[np.float32],
    gradient: NDArray[np.float32],
) -> None:
    for column in range(len(hidden)):
        gradient[column] += np.float32(step) * output_matrix[row, column]
        output_matrix[row, column] += np.float32(step) * hidden[column]


@inline_kernel
def _train_binary_output(
    output_matrix: NDArray[np.float32],
    row: int,
    target: float,
    rate: float,
    hidden: NDArray[np.float32],
    gradient: NDArray[np.float32],
) -> None:
    probability = 1 / (1 + np.exp(-compute_logit(output_matrix, row, hidden)))
    _update_output_row(output_matrix, row, rate * (target - probability), hidden, gradient)


@kernel
def _train_lines(
    input_matrix: NDArray[np.float32],
    output_matrix: NDArray[np.float32],
    input_rows: InputRows,
    objective: _Objective,
    lines: NDArray[np.int64],
    targets: NDArray[np.int64],
    negatives: NDArray[np.int64],
    rates: NDArray[np.float32],
) -> None:
    label_count, dimensions = output_matrix.shape
    hidden, gradient = np.empty(dimensions, np.float32), np.empty(dimensions, np.float32)
    values = np.empty(label_count)
    for index in range(len(lines)):
        line, target, rate = lines[index], targets[index], rates[index]
        rows = input_rows.rows[input_rows.offsets[line] : input_rows.offsets[line + 1]]
        hidden[:] = gradient[:] = 0
        average_line(input_matrix, rows, hidden)
        if objective.loss == _SOFTMAX:
            compute_softmax(output_matrix, hidden, values)
            for label in range(label_count):
                step = rate * ((label == target) - values[label])
                _update_output_row(output_matrix, label, step, hidden, gradient)
        elif objective.loss == _ONE_VS_ALL:
            values[:] = 0
            for entry in range(objective.label_offsets[line], objective.label_offsets[line + 1]):
                values[objective.label_ids[entry]] = 1
            for label in range(label_count):
                _train_binary_output(output_matrix, label, values[label], rate, hidden, gradient)
        elif objective.loss == _HIERARCHICAL_SOFTMAX:
            edge = objective.parent_edges[target]
            while edge >= 0:
                _train_binary_output(output_matrix, edge // 2, edge % 2, rate, hidden, gradient)
                edge = objective.parent_edges[label_count + edge // 2]
        else:
            _train_binary_output(output_matrix, target, 1.0, rate, hidden, gradient)
            for label in negatives[index]:
                if label != target:
                    _train_binary_output(output_matrix, label, 0.0, rate, hidden, gradient)
        scale = np.float32(1 / len(rows))
        for row in rows:
            for column in range(dimensions):
                input_matrix[row, column] += scale * gradient[column]
