import re
from collections import Counter

import numpy as np

from wordvane.classification.ngrams import CHARACTER_KIND, MAX_BUCKET_COUNT, count_ngrams


def count_by_brute_force(text):
    tokens = re.findall(r"[日本]|[^\W_日本]+|\S", text.lower())
    words = Counter([*tokens, *zip(["^", *tokens], tokens, strict=False)])
    words.update(("prefix", *tokens[:length]) for length in range(1, min(len(tokens), 3) + 1))
    characters = Counter(
        f" {token} "[start : start + length]
        for token in tokens
        for length in (3, 4, 5)
        for start in range(len(token) + 3 - length)
    )
    return sorted(words.values()), sorted(characters.values())


def test_count_ngrams_matches_brute_force():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("aAbéÉ1  \n?'日本😀"), size)) for size in range(40)]
    offsets, buckets, counts = count_ngrams(texts, MAX_BUCKET_COUNT)
    for text, start, stop in zip(texts, offsets, offsets[1:], strict=False):
        is_character = buckets[start:stop] & 1 == CHARACTER_KIND
        actual = sorted(counts[start:stop][~is_character]), sorted(counts[start:stop][is_character])
        assert actual == count_by_brute_force(text), text


def test_count_ngrams_long_text_has_distinct_buckets():
    _, buckets, counts = count_ngrams([" ".join(map(str, range(5000))) + " 7"], 1 << 20)
    assert len(set(buckets.tolist())) == len(buckets)
    assert counts[buckets & 1 != CHARACTER_KIND].sum() == 2 * 5001 + 3


def test_count_ngrams_hashes_are_stable():
    """Saved classifiers depend on these values."""
    assert count_ngrams(["Né?"], 1 << 20).buckets.tolist() == [
        320308,
        122138,
        795040,
        870035,
        923587,
        164517,
        485316,
        1014420,
        713958,
        374901,
    ]
