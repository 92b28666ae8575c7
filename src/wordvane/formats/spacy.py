"""spaCy's vocab directory: a matrix, a map from word hashes to rows, and the strings."""

import json
from collections import defaultdict

import msgpack
import numpy as np
from numpy.typing import NDArray

from wordvane.formats.registry import FLORET_DESCRIPTION
from wordvane.formats.source import ModelFile
from wordvane.formats.vectors_builder import build_vectors
from wordvane.io.lazy_array import LazyArray
from wordvane.io.streams import wrap_read_errors
from wordvane.utils.progress import warn
from wordvane.vectors.packed_words import encode_word
from wordvane.vectors.vectors import Vectors

# spaCy keys its built-in symbols by consecutive ids, not by hash, and many are ordinary words.
_SYMBOLS_BY_FIRST_ID = {
    64: """ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB ENT_TYPE
        HEAD SENT_START SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM PART PRON
        PROPN PUNCT SCONJ SYM VERB X EOL SPACE""",
    380: """PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME
        PERCENT MONEY QUANTITY ORDINAL CARDINAL acomp advcl advmod agent amod appos attr aux
        auxpass cc ccomp complm conj cop csubj csubjpass dep det dobj expl hmod hyph infmod intj
        iobj mark meta neg nmod nn npadvmod nsubj nsubjpass num number oprd obj obl parataxis
        partmod pcomp pobj poss possessive preconj prep prt punct quantmod relcl rcmod root xcomp
        acl ENT_KB_ID MORPH ENT_ID IDX _""",
}
_MURMUR_MULTIPLIER = np.uint64(0xC6A4A7935BD1E995)
_MURMUR_SEED = np.uint64(1)
_MURMUR_SHIFT = np.uint64(47)


def read_spacy_vectors(source: ModelFile, matrix: NDArray[np.number] | LazyArray) -> Vectors:
    """Read spaCy's vectors. Words that share a row of `matrix` each get a copy of it."""
    with wrap_read_errors(source.name):
        config_file = source.open_sibling("vectors.cfg")
        if config_file and b'"floret"' in config_file.head:
            raise source.make_error(f"it is {FLORET_DESCRIPTION}")
        key_file, strings_file = source.open_sibling("key2row"), source.open_sibling("strings.json")
        if key_file is None or strings_file is None:
            raise source.make_error(
                "spaCy's vectors require key2row and strings.json in the same directory"
            )
        with wrap_read_errors(key_file.name):
            row_by_key = dict(msgpack.unpackb(key_file.stream.read(), strict_map_key=False))
        with wrap_read_errors(strings_file.name):
            word_by_key = _index_words_by_key(json.load(strings_file.stream))
        keys = sorted((key for key in row_by_key if key in word_by_key), key=row_by_key.__getitem__)
        if skipped_count := len(row_by_key) - len(keys):
            warn(f"{source.name}: skipped {skipped_count:,} keys that are not in strings.json")
        rows = np.array([row_by_key[key] for key in keys], np.int64)
        if len(rows) and not (matrix.ndim == 2 and rows[0] >= 0 and rows[-1] < len(matrix)):
            raise source.make_error(
                f"key2row refers to rows {rows[0]:,} to {rows[-1]:,}, "
                f"but the matrix has shape {matrix.shape}"
            )
        # Rows are sorted by frequency. Words that reuse an earlier word's row are moved to the end.
        reuses_row = np.diff(rows, prepend=-1) == 0
        order = np.argsort(reuses_row, kind="stable")
        words = [word_by_key[keys[index]] for index in order.tolist()]
        return build_vectors(source, words, lambda indices: matrix[rows[order[indices]]])


def _index_words_by_key(strings: list[str]) -> dict[int, str]:
    word_by_key = {
        key: symbol
        for first_id, symbols in _SYMBOLS_BY_FIRST_ID.items()
        for key, symbol in enumerate(symbols.split(), first_id)
    }
    words_by_byte_count = defaultdict(list)
    for word in strings:
        words_by_byte_count[len(encode_word(word))].append(word)
    for byte_count, words in words_by_byte_count.items():
        hashes = _compute_murmur_hashes(words, byte_count)
        word_by_key.update(zip(hashes.tolist(), words, strict=True))
    return word_by_key


def _compute_murmur_hashes(words: list[str], byte_count: int) -> NDArray[np.uint64]:
    """Compute MurmurHash64A of `words`, which must all be `byte_count` bytes long."""
    data = np.frombuffer(encode_word("".join(words)), np.uint8)
    padded = np.zeros((len(words), byte_count // 8 * 8 + 8), np.uint8)
    padded[:, :byte_count] = data.reshape(len(words), -1)
    *blocks, tail = padded.view("<u8").T
    state = (np.full(len(words), byte_count, np.uint64) * _MURMUR_MULTIPLIER) ^ _MURMUR_SEED
    for block in blocks:
        mixed_block = _mix_bits(block * _MURMUR_MULTIPLIER) * _MURMUR_MULTIPLIER
        state = (state ^ mixed_block) * _MURMUR_MULTIPLIER
    if byte_count % 8:
        state = (state ^ tail) * _MURMUR_MULTIPLIER
    return _mix_bits(_mix_bits(state) * _MURMUR_MULTIPLIER)


def _mix_bits(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return values ^ (values >> _MURMUR_SHIFT)
