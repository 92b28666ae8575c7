"""The statistics of terms that `bootstrap` measures without a user-defined function."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from wordvane.exceptions import Option, SettingError
from wordvane.model_analysis.bias import weat
from wordvane.numerics.dense import normalize_rows
from wordvane.vectors.operations import split_known_words
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_patterns import Terms, expand_queries, group_queries

# The queries or the words of each term, by its name.
type _NamedLists = dict[str, list[str]]


@dataclass(frozen=True, kw_only=True)
class TermStatistics:
    """A function of a model that gives similarities, neighbors and a WEAT effect size.

    Attributes:
        pairs: The two terms of each similarity.
        neighbor_terms: The terms whose neighbors are listed.
        weat_lists: The terms of each of WEAT's four lists, or no lists.
    """

    pairs: list[_NamedLists]
    neighbor_terms: _NamedLists
    weat_lists: list[_NamedLists]

    @classmethod
    def from_arguments(
        cls,
        similarity: Terms | Sequence[Terms] | None,
        neighbors: Terms | None,
        weat_lists: Sequence[Terms] | None,
    ) -> TermStatistics:
        """Validate the arguments of `bootstrap`."""
        pairs = [group_queries(pair, "similarity") for pair in _to_pair_list(similarity)]
        for pair in pairs:
            if len(pair) != 2:
                raise SettingError(Option("similarity"), f" must be 2 terms, got {list(pair)}")
        if weat_lists is not None and (
            isinstance(weat_lists, str | Mapping) or len(weat_lists) != 4
        ):
            raise SettingError(Option("weat"), f" must be 4 lists, got {weat_lists!r:.60}")
        return cls(
            pairs=pairs,
            neighbor_terms={} if neighbors is None else group_queries(neighbors, "neighbors"),
            weat_lists=[group_queries(terms, "weat") for terms in weat_lists or ()],
        )

    @property
    def terms(self) -> _NamedLists:
        """The terms of all statistics."""
        groups = *self.pairs, self.neighbor_terms, *self.weat_lists
        return {name: words for terms in groups for name, words in terms.items()}

    def resolve_terms(self, vectors: Vectors) -> TermStatistics:
        """Replace each query with its words in `vectors`, which all replicates then measure."""

        def resolve_words(terms: _NamedLists, *, is_pooled: bool) -> _NamedLists:
            expanded = {name: expand_queries(vectors.vocabulary, terms[name]) for name in terms}
            if not is_pooled:
                return expanded
            return {name: split_known_words(vectors, expanded[name])[0] for name in terms}

        return replace(
            self,
            pairs=[resolve_words(pair, is_pooled=True) for pair in self.pairs],
            neighbor_terms=resolve_words(self.neighbor_terms, is_pooled=True),
            # `weat` itself skips and reports the unknown words of a list.
            weat_lists=[resolve_words(terms, is_pooled=False) for terms in self.weat_lists],
        )

    def __call__(self, vectors: Vectors) -> dict[str, object]:
        """Compute each statistic. A replicate may lack some of a term's words."""

        def get_known_words(words: list[str]) -> list[str]:
            return split_known_words(vectors, words)[0]

        statistics: dict[str, object] = {
            " ~ ".join(pair): _compute_similarity(vectors, *map(get_known_words, pair.values()))
            for pair in self.pairs
        }
        for name, words in self.neighbor_terms.items():
            statistics[f"near {name}"] = vectors.most_similar(get_known_words(words))
        if self.weat_lists:
            x, y, a, b = (list(itertools.chain(*terms.values())) for terms in self.weat_lists)
            statistics["WEAT effect size"] = weat(vectors, x, y, a, b, permutations=1).effect_size
        return statistics


def _to_pair_list(similarity: Terms | Sequence[Terms] | None) -> Sequence[Terms]:
    if similarity is None:
        return []
    if isinstance(similarity, str | Mapping):
        return [similarity]
    items = list(similarity)
    queries = [item for item in items if isinstance(item, str)]
    return [queries] if len(queries) == len(items) else items


def _compute_similarity(vectors: Vectors, first: list[str], second: list[str]) -> float:
    """Compute the cosine between two words, or between the mean unit vectors of two lists."""
    if len(first) == len(second) == 1:
        return vectors.similarity(first[0], second[0])
    means = [normalize_rows(vectors[words]).mean(axis=0) for words in (first, second)]
    return vectors.similarity(*means)
