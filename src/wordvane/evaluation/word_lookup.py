"""Map the words of an evaluation dataset to a model's rows."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.vectors.vectors import Vectors

# Lists the vocabulary entries that a dataset's word may stand for, most likely first.
FormGenerator = Callable[[str], list[str]]


class WordMatches(NamedTuple):
    """The result of looking up a dataset's words.

    Attributes:
        rows: For each word, the rows of its known forms.
        canonical_rows: For each candidate row, the first row that differs from it only in case.
        missing_words: The words with no known form, most frequent in the dataset first.
    """

    rows: dict[str, list[int]]
    canonical_rows: NDArray[np.int64]
    missing_words: tuple[str, ...]

    @property
    def candidate_count(self) -> int:
        """The number of leading rows that take part in the evaluation."""
        return len(self.canonical_rows)

    def get_first_rows(self, words: Iterable[str]) -> NDArray[np.int64]:
        """Return the row of each word's first known form, or -1."""
        first_rows = {word: rows[0] if rows else -1 for word, rows in self.rows.items()}
        return np.fromiter(map(first_rows.__getitem__, words), np.int64)


def get_literal_form(word: str) -> list[str]:
    """Return `word` as its only form. This is the default `FormGenerator`."""
    return [word]


def match_words(
    vectors: Vectors,
    words: Iterable[str],
    *,
    within: int | None,
    case_sensitive: bool,
    generate_forms: FormGenerator = get_literal_form,
) -> WordMatches:
    """Look up `words` among the first `within` rows.

    `Vocabulary.find` takes precedence. Only the forms that it misses are matched ignoring case.
    """
    candidate_count = min(len(vectors), within or len(vectors))
    fold_case: Callable[[str], str] = str if case_sensitive else str.lower
    word_counts = Counter(words)
    forms = list(dict.fromkeys(form for word in word_counts for form in generate_forms(word)))
    row_by_form = {
        form: row
        for form, row in zip(forms, vectors.vocabulary.find_all(forms).tolist(), strict=True)
        if 0 <= row < candidate_count
    }
    # Published models join the words of a phrase with underscores.
    fallback_keys = {
        form: (fold_case(form), fold_case(unicodedata.normalize("NFC", form).replace(" ", "_")))
        for form in forms
        if form not in row_by_form
    }

    folded_words = vectors.vocabulary.packed.decode(candidate_count, fold_case)
    relevant_keys = {folded_words[row] for row in row_by_form.values()}
    relevant_keys.update(itertools.chain.from_iterable(fallback_keys.values()))
    is_relevant = map(relevant_keys.__contains__, folded_words)
    canonical_rows = np.arange(candidate_count)
    first_row_by_key: dict[str, int] = {}
    for row in itertools.compress(range(candidate_count), is_relevant):
        canonical_rows[row] = first_row_by_key.setdefault(folded_words[row], row)
    for form, keys in fallback_keys.items():
        for key in keys:
            if key in first_row_by_key:
                row_by_form[form] = first_row_by_key[key]
                break

    rows = {
        word: [row_by_form[form] for form in generate_forms(word) if form in row_by_form]
        for word in word_counts
    }
    return WordMatches(
        rows=rows,
        canonical_rows=canonical_rows,
        missing_words=tuple(word for word, _ in word_counts.most_common() if not rows[word]),
    )
