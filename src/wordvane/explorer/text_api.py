"""The endpoints of the JSON API that return the corpus's text: sentences and documents."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

import wordvane
from wordvane.corpus.snippets import Snippet
from wordvane.corpus.terms import resolve_pooled_term
from wordvane.explorer.analysis_arguments import parse_terms
from wordvane.explorer.analysis_runner import Analysis, AnalysisRunner, serialize_matches
from wordvane.explorer.protocol import JsonObject, parse_result_count, parse_string
from wordvane.explorer.session import DOCUMENT_MODEL, ExplorerSession, is_missing
from wordvane.utils.progress import suppress_reporting
from wordvane.utils.validation import check_integer
from wordvane.vectors.word_patterns import Terms

# Phrases and patterns are counted in the text, which is slow, so counting stops here.
MAX_COUNTED_OCCURRENCES = 10_000
_DEFAULT_SENTENCE_LIMIT = 50
_MAX_DOCUMENT_RESULTS = 15
_MAX_TEXT_LENGTH = 200_000


class TextApi:
    """Handlers for the text endpoints, whose parameters are unvalidated request arguments."""

    def __init__(self, session: ExplorerSession, runner: AnalysisRunner) -> None:
        self._session = session
        self._runner = runner

    def get_sentences(self, word: object, limit: object = _DEFAULT_SENTENCE_LIMIT) -> JsonObject:
        """Handle `sentences`: return the first occurrences of terms, and the number of all."""
        terms = parse_terms(self._session.corpus, "word", word)
        limit = parse_result_count("limit", limit)
        analysis = self._runner.run_analysis(wordvane.concordance, terms, limit=limit)
        quotes, matches = analysis.result.quotes, analysis.result.matches
        if len(quotes) == limit:
            matches = self._count_matches(terms)
        occurrence_count = sum(sum(counts.values()) for counts in matches.values())
        return analysis.common_fields | {
            "uses": occurrence_count,
            "is_lower_bound": self._find_word_id(terms) is None
            and occurrence_count == MAX_COUNTED_OCCURRENCES,
            "matches": serialize_matches(matches),
            "quotes": self.serialize_snippets(quotes),
        }

    def find_all_sentences(
        self, word: object, limit: object = None
    ) -> Analysis[wordvane.Concordance]:
        """Find every occurrence for a report. `limit` applies only to `get_sentences`."""
        corpus = self._session.corpus
        # The result can be as large as the corpus, so it is not cached.
        result = wordvane.concordance(corpus, parse_terms(corpus, "word", word), limit=None)
        return Analysis(result=result, common_fields={})

    def get_document(self, name: object, passage: object = None, repeat: object = 0) -> JsonObject:
        """Handle `document`: return a document's fields, text and most similar documents.

        `mark` is the range in `text` of `passage`, after `repeat` earlier copies of it.
        """
        session = self._session
        name = parse_string("name", name)
        check_integer("repeat", repeat, 0, _MAX_TEXT_LENGTH)
        assert isinstance(repeat, int)
        [document_id] = session.get_document_ids([name])
        [text] = session.corpus.select([document_id]).texts()
        mark = (
            None
            if passage is None
            else _find_passage(text, parse_string("passage", passage), repeat)
        )
        start = 0
        if mark is not None and mark.stop > _MAX_TEXT_LENGTH:
            start = max(0, mark.start - _MAX_TEXT_LENGTH // 2)
        vectors = session.get_vectors(DOCUMENT_MODEL)
        neighbors: Sequence[wordvane.Neighbor] = []
        if vectors.norms[document_id] > 0:
            neighbors = vectors.most_similar(name, topn=_MAX_DOCUMENT_RESULTS)
        names = [name, *(neighbor.word for neighbor in neighbors)]
        title, *neighbor_titles = session.get_document_titles(names)
        return {
            "title": title,
            "fields": self.serialize_fields([document_id])[0],
            "text": text[start : start + _MAX_TEXT_LENGTH],
            "start": start,
            "is_cut": len(text) > start + _MAX_TEXT_LENGTH,
            "mark": None if mark is None else [mark.start - start, mark.stop - start],
            "terms": [{"word": name, "weight": 1}],
            "neighbors": [
                {"word": neighbor.word, "score": neighbor.score, "title": neighbor_title}
                for neighbor, neighbor_title in zip(neighbors, neighbor_titles, strict=True)
            ],
        }

    def find_documents(self, word: object) -> JsonObject:
        """Handle `documents`: return the documents in which the terms occur most often."""
        corpus = self._session.corpus
        term = resolve_pooled_term(corpus, parse_terms(corpus, "word", word), "word")
        counts = term.count_by_document()
        document_ids = np.argsort(-counts, kind="stable")[:_MAX_DOCUMENT_RESULTS]
        documents = [
            {"word": corpus.documents.names[document_id], "uses": int(counts[document_id])}
            for document_id in document_ids[counts[document_ids] > 0]
        ]
        return {"neighbors": documents}

    def serialize_snippets(self, snippets: Sequence[Snippet]) -> list[JsonObject]:
        """Convert snippets to JSON, with the name and the fields of each one's document."""
        documents = self.serialize_documents([snippet.document for snippet in snippets])
        return [
            document | {"left": snippet.left, "word": snippet.word, "right": snippet.right}
            for snippet, document in zip(snippets, documents, strict=True)
        ]

    def serialize_documents(self, document_ids: list[int]) -> list[JsonObject]:
        """Return each document's name, display title and fields."""
        names = [self._session.corpus.documents.names[document_id] for document_id in document_ids]
        titles = self._session.get_document_titles(names) if names else []
        return [
            {"document": name, "title": title, "fields": fields}
            for name, title, fields in zip(
                names, titles, self.serialize_fields(document_ids), strict=True
            )
        ]

    def serialize_fields(self, document_ids: list[int]) -> list[JsonObject]:
        """Return each document's fields, with None for NaN, which JSON cannot represent."""
        rows = self._session.corpus.documents.rows(document_ids) if document_ids else []
        return [
            {name: None if is_missing(value) else value for name, value in row.items()}
            for row in rows
        ]

    def _find_word_id(self, terms: Terms) -> int | None:
        """Return the id of `terms` if it is one word whose count includes every occurrence."""
        corpus = self._session.corpus
        # With phrases, some of a word's occurrences are inside other tokens.
        if not isinstance(terms, str) or any(corpus.metadata["tokenizer"].get("phrases", ())):
            return None
        return corpus.vocabulary.find(terms)

    def _count_matches(self, terms: Terms) -> dict[str, dict[str, int]]:
        corpus = self._session.corpus
        if (word_id := self._find_word_id(terms)) is not None:
            word = corpus.words[word_id]
            return {word: {word: int(corpus.word_counts[word_id])}}
        with suppress_reporting():
            return wordvane.concordance(
                corpus, terms, limit=MAX_COUNTED_OCCURRENCES, width=0
            ).matches


def _find_passage(text: str, passage: str, repeat: int) -> range | None:
    """Find `passage`, whose whitespace is collapsed, or its last copy if there are too few."""
    if not passage.split():
        return None
    matches = re.finditer(r"\s+".join(map(re.escape, passage.split())), text)
    spans = [range(*match.span()) for match in itertools.islice(matches, repeat + 1)]
    return spans[-1] if spans else None
