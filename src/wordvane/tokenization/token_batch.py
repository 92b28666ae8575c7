"""A batch of tokenized texts, dictionary-encoded against its own list of words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wordvane.tokenization.arrow_arrays import (
    find_indices,
    from_numpy,
    get_string_buffers,
    make_string_array,
    make_string_scalar,
    to_arrow,
    to_numpy,
)
from wordvane.utils.arrays import compute_offsets
from wordvane.utils.jit import kernel

PHRASE_JOINER = "_"


class PhraseTable(NamedTuple):
    """The phrases to join, of which phrase i has the words `words[offsets[i]:offsets[i + 1]]`.

    Attributes:
        words: Two words per phrase, with any connector words between them.
        offsets: The start of each phrase in `words`, of shape (phrase_count + 1,).
        tokens: The token that replaces each phrase.
    """

    words: pa.Array
    offsets: NDArray[np.int64]
    tokens: pa.Array

    @classmethod
    def from_tuples(cls, phrases: Sequence[tuple[str, ...]]) -> PhraseTable:
        """Convert tuples of at least two words to Arrow arrays."""
        return cls(
            words=to_arrow(word for phrase in phrases for word in phrase),
            offsets=compute_offsets(np.array(list(map(len, phrases)), np.int64)),
            tokens=to_arrow(map(PHRASE_JOINER.join, phrases)),
        )


class TokenBatch(NamedTuple):
    """Tokenized texts, of which text i is `words[ids[offsets[i]:offsets[i + 1]]]`.

    Attributes:
        words: The dictionary, as an Arrow string array. It may contain unused words.
        ids: The index into `words` of each token, of shape (token_count,).
        offsets: The start of each text in `ids`, of shape (text_count + 1,).
    """

    words: pa.Array
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @classmethod
    def from_token_lists(cls, token_lists: pa.Array) -> TokenBatch:
        """Dictionary-encode an Arrow array of string lists."""
        tokens = pc.dictionary_encode(token_lists.flatten())
        offsets = to_numpy(token_lists.offsets.cast(pa.int64()))
        return cls(
            words=tokens.dictionary, ids=to_numpy(tokens.indices), offsets=offsets - offsets[0]
        )

    @classmethod
    def from_whitespace_split(cls, texts: pa.Array) -> TokenBatch:
        """Split `texts` at ASCII whitespace. `words` may have empty strings and duplicates."""
        # Each chunk keeps its trailing whitespace until it is encoded, so that nothing is copied.
        data, offsets = get_string_buffers(texts)
        is_space = data == ord(" ")
        is_space |= data - ord("\t") <= ord("\r") - ord("\t")
        is_start = np.zeros(len(data) + 1, bool)
        np.greater(is_space[:-1], is_space[1:], out=is_start[1:-1])
        is_start[offsets] = True
        starts = np.flatnonzero(is_start)
        chunks = pc.dictionary_encode(make_string_array(data, starts))
        return cls(
            words=pc.ascii_trim_whitespace(chunks.dictionary),
            ids=to_numpy(chunks.indices),
            offsets=starts.searchsorted(offsets),
        )

    def drop_empty_tokens(self) -> TokenBatch:
        """Remove the empty tokens that splitting leaves at leading and trailing spaces."""
        is_empty = self.ids == pc.index(self.words, make_string_scalar("")).as_py()
        offsets = self.offsets - np.searchsorted(np.flatnonzero(is_empty), self.offsets)
        return TokenBatch(words=self.words, ids=self.ids[~is_empty], offsets=offsets)

    def expand_words(self, expansions: TokenBatch) -> TokenBatch:
        """Replace each occurrence of word i with the tokens of text i of `expansions`."""
        id_lists = pa.LargeListArray.from_arrays(
            from_numpy(expansions.offsets), from_numpy(expansions.ids)
        )
        expanded = id_lists.take(from_numpy(self.ids))
        return TokenBatch(
            words=expansions.words,
            ids=to_numpy(expanded.values),
            offsets=to_numpy(expanded.offsets)[self.offsets],
        )

    def add_boundary_tokens(self, start_token: str, end_token: str) -> TokenBatch:
        """Insert `start_token` before and `end_token` after each non-empty text."""
        words, boundary_ids = self._extend_words(to_arrow([start_token, end_token]))
        has_tokens = np.diff(self.offsets) > 0
        positions = np.column_stack([self.offsets[:-1], self.offsets[1:]])[has_tokens].ravel()
        ids = np.insert(self.ids, positions, np.tile(boundary_ids, len(positions) // 2))
        offsets = self.offsets + 2 * compute_offsets(has_tokens)
        return TokenBatch(words=words, ids=ids, offsets=offsets)

    def join_phrases(self, phrases: PhraseTable) -> TokenBatch:
        """Merge each occurrence of one of `phrases` into one token, from left to right."""
        word_ids, starts = find_indices(phrases.words, self.words), phrases.offsets[:-1]
        indices = np.flatnonzero(np.diff(compute_offsets(word_ids < 0)[phrases.offsets]) == 0)
        if len(indices) == 0:
            return self
        indices = indices[np.lexsort((word_ids[starts[indices] + 1], word_ids[starts[indices]]))]
        words, phrase_ids = self._extend_words(phrases.tokens.take(from_numpy(indices)))
        starts = starts[indices]
        ids, offsets = self.ids.copy(), self.offsets.copy()
        _join_phrases_in_place(
            ids,
            offsets,
            np.searchsorted(word_ids[starts], np.arange(len(self.words) + 1)),
            word_ids[starts + 1],
            np.column_stack([starts, phrases.offsets[indices + 1]]),
            word_ids,
            phrase_ids,
        )
        return TokenBatch(words=words, ids=ids[: offsets[-1]], offsets=offsets)

    def _extend_words(self, new_words: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
        """Return the dictionary with `new_words` added, and their ids in it."""
        merged = pc.dictionary_encode(pa.concat_arrays([self.words, new_words]))
        return merged.dictionary, to_numpy(merged.indices)[len(self.words) :]


@kernel
def _join_phrases_in_place(
    ids: NDArray[np.int32],
    offsets: NDArray[np.int64],
    first_word_offsets: NDArray[np.int64],
    second_ids: NDArray[np.int32],
    spans: NDArray[np.int64],
    word_ids: NDArray[np.int32],
    phrase_ids: NDArray[np.int32],
) -> None:
    """Compact `ids` and `offsets`, replacing each listed phrase with its phrase id.

    The phrases that start with word w are `first_word_offsets[w]:first_word_offsets[w + 1]`, sorted
    by `second_ids`. Phrase i has the words `word_ids[spans[i, 0]:spans[i, 1]]`.
    """
    read_index = write_index = 0
    for text_index in range(1, len(offsets)):
        text_end = offsets[text_index]
        while read_index < text_end:
            word_id = ids[read_index]
            read_index += 1
            low, high = first_word_offsets[word_id], first_word_offsets[word_id + 1]
            if low < high and read_index < text_end:
                phrase = low + np.searchsorted(second_ids[low:high], ids[read_index])
                while phrase < high and second_ids[phrase] == ids[read_index]:
                    cursor, end = spans[phrase, 0] + 2, read_index + 1
                    while (
                        cursor < spans[phrase, 1]
                        and end < text_end
                        and word_ids[cursor] == ids[end]
                    ):
                        cursor, end = cursor + 1, end + 1
                    if cursor == spans[phrase, 1]:
                        word_id, read_index = phrase_ids[phrase], end
                        break
                    phrase += 1
            ids[write_index] = word_id
            write_index += 1
        offsets[text_index] = write_index
