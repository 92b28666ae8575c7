"""GloVe's vectors.bin, whose words and counts are in vocab.txt."""

import re

import numpy as np
from numpy.typing import NDArray

from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import build_vectors
from wordvane.vectors.vectors import Vectors

_WORD_AND_COUNT = re.compile(r"(?P<word>.*)[ \t](?P<count>\d{1,18})", re.DOTALL)
# The file holds two float64 matrices: word vectors and context vectors.
_BYTES_PER_COLUMN_AND_WORD = 2 * 8


def read_glove_binary(source: ModelFile) -> Vectors:
    """Read the sum of word and context vectors without biases, as GloVe writes to vectors.txt."""
    vocabulary_file = source.open_vocabulary_file("vocab.txt")
    words, counts = read_words_and_counts(vocabulary_file)
    data = source.map_bytes()
    column_count, remainder = divmod(len(data), _BYTES_PER_COLUMN_AND_WORD * len(words))
    if remainder or column_count < 2:
        raise source.make_error(
            f"its {len(data):,} bytes do not match GloVe parameters for the {len(words):,} words "
            f"of {vocabulary_file.name}: it is truncated, or has another format"
        )
    parameters = data.view("<f8").reshape(2, len(words), column_count)
    word_vectors, context_vectors = parameters[:, :, :-1]  # the last column is the bias
    # Other data, reinterpreted as float64, has extreme exponents.
    if not 1e-100 < float(np.abs(word_vectors[0]).max()) < 1e100:
        raise source.make_error(
            "its values are not GloVe parameters; is it the co-occurrence file?"
        )
    return build_vectors(
        source, words, lambda rows: word_vectors[rows] + context_vectors[rows], counts=counts
    )


def read_words_and_counts(
    vocabulary_file: ModelFile,
) -> tuple[list[str], NDArray[np.int64] | None]:
    """Read "word count" lines. If any line lacks a count, each entire line is a word."""
    lines = vocabulary_file.lines
    matches = [match for line in lines if (match := _WORD_AND_COUNT.fullmatch(line))]
    if len(matches) < len(lines):
        return lines, None
    counts = np.array([int(match["count"]) for match in matches])
    return [match["word"] for match in matches], counts
