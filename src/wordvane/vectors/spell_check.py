"""Spelling suggestions for out-of-vocabulary words.

Candidates are generated from the word and looked up, so the cost is independent of the vocabulary
size. That matters because programs catch `KeyError` in loops.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from wordvane.vectors.normalization import LookupNormalizer

_MAX_EDITED_LENGTH = 30
# The case variants of a phrase are exponential in its word count.
_MAX_MIXED_CASE_WORDS = 3
_MAX_SUGGESTIONS = 3
_SAMPLE_SIZE = 10_000
# As in /c/en/river, ENTITY/River, ##river; and river_NOUN, river|NOUN, river-n, river.n.01.
_PREFIX_TAG = re.compile(r"^(?:.*[/:]|##?|@)(?=.)")
_SUFFIX_TAG = re.compile(r"(?<=.)(?:[-_|/#][A-Za-z]+|\.[a-z]\.\d+)$")
_MAX_TAG_SEARCH_LENGTH = 200
# A rarer affix is part of a few phrases rather than a tag.
_MIN_TAG_FREQUENCY = 0.002


class SpellChecker:
    """A spelling suggester that learns the alphabet and the tags from a vocabulary sample."""

    def __init__(self, words: Sequence[str], row_by_word: Mapping[str, int]) -> None:
        self._row_by_word = row_by_word
        sample = words[:: len(words) // _SAMPLE_SIZE + 1]
        self._prefixes = _find_frequent_tags(_PREFIX_TAG, sample)
        self._suffixes = _find_frequent_tags(_SUFFIX_TAG, sample)
        self._letters_by_script: dict[str, str] = defaultdict(str)
        for letter in set("".join([*sample, *words[:_SAMPLE_SIZE]]).lower()):
            self._letters_by_script[_get_script(letter)] += letter

    def suggest_words(self, word: str, normalizer: LookupNormalizer) -> list[str]:
        """Find `word` in another case, or else with a tag, or else at edit distance 1."""
        joined_word = unicodedata.normalize("NFC", word.strip()).replace(" ", "_")
        case_variants = _generate_case_variants(joined_word)
        if matches := self._find_matches(_expand_forms(case_variants, normalizer)):
            return matches
        for candidates in (self._generate_tagged(case_variants), self._generate_edits(joined_word)):
            # These are too numerous to normalize, which only a token table requires.
            if normalizer.word_start:
                candidates = _expand_forms(candidates, normalizer)
            if matches := self._find_matches(candidates):
                return matches
        return []

    def _find_matches(self, candidates: Iterable[str]) -> list[str]:
        """Return the first few `candidates` in vocabulary order, which is usually by frequency."""
        matches = self._row_by_word.keys() & candidates
        return sorted(matches, key=self._row_by_word.__getitem__)[:_MAX_SUGGESTIONS]

    def _generate_tagged(self, words: set[str]) -> Iterator[str]:
        for word in words:
            yield from (prefix + word for prefix in self._prefixes)
            yield from (word + suffix for suffix in self._suffixes)

    def _generate_edits(self, word: str) -> Iterator[str]:
        """Yield every deletion, transposition, insertion and substitution."""
        if len(word) > _MAX_EDITED_LENGTH:
            return
        scripts = set(map(_get_script, word))
        letters = "".join(self._letters_by_script.get(script, "") for script in scripts)
        for variant in {word, word.lower()}:
            for position in range(len(variant) + 1):
                head, tail = variant[:position], variant[position:]
                yield head + tail[1:]
                yield head + tail[1:2] + tail[:1] + tail[2:]
                for rest in (tail, tail[1:]):
                    yield from (head + letter + rest for letter in letters)


def _generate_case_variants(joined_word: str) -> set[str]:
    """Vary the case of each part of `joined_word`, and join them with underscores or spaces."""
    variants = {joined_word, joined_word.lower(), joined_word.title(), joined_word.upper()}
    parts = joined_word.split("_")
    if len(parts) <= _MAX_MIXED_CASE_WORDS:
        variants.update(map("_".join, product(*({part.lower(), part.title()} for part in parts))))
    return variants | {variant.replace("_", " ") for variant in variants}


def _expand_forms(words: Iterable[str], normalizer: LookupNormalizer) -> Iterator[str]:
    return (form for word in words for form in normalizer.generate_forms(word))


def _find_frequent_tags(pattern: re.Pattern[str], words: Sequence[str]) -> list[str]:
    tag_counts = Counter(
        tag for word in words for tag in pattern.findall(word[:_MAX_TAG_SEARCH_LENGTH])
    )
    return [tag for tag, count in tag_counts.items() if count >= _MIN_TAG_FREQUENCY * len(words)]


def _get_script(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]
