"""Counter-based random sampling, which depends on the seed and position but not on the thread."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.partitions import SENTENCE_SEPARATOR_ID
from wordvane.training.sgd.block_scheduler import PartitionLayout
from wordvane.utils.jit import inline_kernel

# The mean number of noise table slots per word. The rarest words get a few each.
_SLOTS_PER_WORD = 32
# The columns that `fill_windows` writes for each token: its word's table row, and the indices of
# the first and the last token of its window.
ROW, FIRST_INDEX, LAST_INDEX = range(3)


class WindowSampler(NamedTuple):
    """The parameters for subsampling tokens and drawing their window sizes.

    Attributes:
        keep_probabilities: Each word's probability of surviving subsampling.
        word_rows: The table row of each word id.
        window: The maximum window size. A size is this times a uniform variate, as in word2vec.
        prefer_short_windows: Whether that variate is squared.
    """

    keep_probabilities: NDArray[np.float32]
    word_rows: NDArray[np.int32]
    window: int
    prefer_short_windows: bool


def derive_key(*entropy: int) -> int:
    """Hash integers, such as a seed, an epoch and a step, to a 62-bit random key."""
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0] >> np.uint64(2))


def compute_keep_probabilities(
    word_counts: NDArray[np.integer], sample: float
) -> NDArray[np.float32]:
    """Return each word's probability of surviving subsampling, by word2vec's formula."""
    ratio = sample * word_counts.sum() / word_counts if sample else np.ones(len(word_counts))
    return np.asarray(np.minimum(1, np.sqrt(ratio) + ratio), np.float32)


def build_noise_table(
    word_counts: NDArray[np.integer | np.floating], exponent: float, layout: PartitionLayout
) -> NDArray[np.int32]:
    """Build the table from which negatives are sampled uniformly.

    Returns:
        An array of shape (partition_count, slot_count), in which each of a partition's table rows
        is repeated in proportion to count ** `exponent`.
    """
    weights = layout.scatter_to_rows(word_counts**exponent).reshape(layout.partition_count, -1)
    cumulative = weights.cumsum(axis=1)
    slot_ends = np.rint(
        cumulative / cumulative[:, -1:] * _SLOTS_PER_WORD * layout.rows_per_partition
    ).astype(int)
    rows = np.arange(slot_ends.size, dtype=np.int32)
    return rows.repeat(np.diff(slot_ends, prepend=0).ravel()).reshape(layout.partition_count, -1)


@inline_kernel
def generate_random_bits(key: int | np.int64, counter: int | np.int64) -> np.uint64:
    """Return 64 random bits, using SplitMix64."""
    bits = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline_kernel
def derive_subkey(key: int, index: int) -> np.int64:
    """Return an independent key for one index, such as a block's."""
    return np.int64(generate_random_bits(key, index))


@inline_kernel
def reduce_to_range(bits: np.uint64, limit: int) -> np.int64:
    """Map the high 32 of `bits` to an integer in [0, limit)."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inline_kernel
def fill_windows(
    token_ids: NDArray[np.int32],
    sampler: WindowSampler,
    key: int | np.int64,
    windows: NDArray[np.int32],
) -> int:
    """Subsample frequent words, draw each token's window, and return the number of tokens kept.

    `windows` receives one row per kept token, and must have as many rows as `token_ids`.
    """
    keep_probabilities, word_rows, window, prefer_short_windows = sampler
    count = sentence_start = 0
    for position in range(len(token_ids) + 1):
        word_id = token_ids[position] if position < len(token_ids) else SENTENCE_SEPARATOR_ID
        if word_id == SENTENCE_SEPARATOR_ID:
            for token in range(sentence_start, count):
                window_size = windows[np.uint64(token), LAST_INDEX]
                windows[np.uint64(token), FIRST_INDEX] = max(sentence_start, token - window_size)
                windows[np.uint64(token), LAST_INDEX] = min(count - 1, token + window_size)
            sentence_start = count
        else:
            bits = generate_random_bits(key, position)
            windows[np.uint64(count), ROW] = word_rows[np.uint64(word_id)]
            uniform = reduce_to_range(bits, 1 << 20)
            fraction = uniform * (uniform if prefer_short_windows else 1 << 20)
            # Until the sentence ends, this column holds the window size.
            windows[np.uint64(count), LAST_INDEX] = 1 + (fraction * window >> 40)
            # The window size used the high bits, so subsampling uses the low ones.
            threshold = keep_probabilities[np.uint64(word_id)] * 2**24
            count += np.int32(bits & np.uint64(0xFFFFFF)) < threshold
    return count
