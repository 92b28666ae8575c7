"""Normalization of stop words, and warnings about a list that has no effect."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.word_counts import WordCountBlock, WordCounts
from wordvane.exceptions import SettingError
from wordvane.execution.executor import Executor
from wordvane.tokenization.arrow_arrays import find_indices, to_arrow
from wordvane.tokenization.tokenizer import Tokenizer
from wordvane.utils.formatting import format_preview
from wordvane.utils.progress import warn


def expand_stop_words(stop_words: Iterable[str], tokenizer: Tokenizer) -> list[str]:
    """Return each stop word both as given and as `tokenizer` normalizes it, sorted."""
    forms = set()
    for word in stop_words:
        if not isinstance(word, str):
            raise SettingError(f"stop_words must be a list of strings, but contains {word!r:.60}")
        forms |= {word, tokenizer.spelling(word.strip() or word)}
    return sorted(forms)


def count_stop_word_tokens(
    stop_words: Sequence[str], blocks: Sequence[WordCountBlock], executor: Executor
) -> int:
    """Count the occurrences of `stop_words` in all shards, and warn if the list looks wrong."""
    counts = np.sum(list(executor.map(_count_occurrences, blocks, stop_words)), axis=0)
    unused_words = itertools.compress(stop_words, counts == 0)
    if multiword_entries := [word for word in unused_words if " " in word.strip()]:
        preview = format_preview(multiword_entries, 3)
        warn(f"stop_words that contain a space match no token: {preview}")
    elif not counts.any():
        warn(f"none of the stop_words occurs in the text: {format_preview(stop_words)}")
    return int(counts.sum())


def _count_occurrences(block: WordCountBlock, words: Sequence[str]) -> NDArray[np.number]:
    table = WordCounts.from_block(block)
    indices = find_indices(table.words, to_arrow(words))
    return np.bincount(indices + 1, table.counts, len(words) + 1)[1:]
