"""The character n-grams of a word, and their hash."""

from wordvane.classification.fasttext_dictionary import hash_token
from wordvane.vectors.packed_words import decode_word


def compute_ngrams(word: str, min_n: int, max_n: int) -> list[str]:
    """Return the substrings of `<word>` with `min_n` to `max_n` characters, shortest first."""
    text = f"<{word}>"
    lengths = range(min_n, max_n + 1)
    return [text[start : start + n] for n in lengths for start in range(len(text) - n + 1)]


def compute_ngrams_bytes(word: str, min_n: int, max_n: int) -> list[bytes]:
    """Return fastText's n-grams in UTF-8, ordered by position. A lone `<` or `>` is omitted."""
    text = f"<{word}>"
    return [
        text[start:stop].encode()
        for start in range(len(text))
        for stop in range(start + max(min_n, 1), min(start + max_n, len(text)) + 1)
        if stop > 1 and start < len(text) - 1
    ]


def ft_hash_bytes(bytez: bytes) -> int:
    """Return fastText's 32-bit hash of `bytez`."""
    return hash_token(decode_word(bytez))
