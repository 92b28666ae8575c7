"""The model endpoints, extended for a corpus with document maps and coloring by field."""

import dataclasses
import itertools
from typing import override

import numpy as np

from wordvane.explorer.analysis_arguments import parse_bins_argument
from wordvane.explorer.coloring import (
    assign_document_colors,
    assign_word_colors,
    find_group_keywords,
    group_by_color,
)
from wordvane.explorer.field_choices import describe_fields
from wordvane.explorer.model_api import (
    PALETTE_SIZE,
    MapRequest,
    ModelApi,
    build_legend,
    list_pole_words,
)
from wordvane.explorer.protocol import JsonObject, parse_string
from wordvane.explorer.session import DOCUMENT_MODEL, ExplorerSession
from wordvane.projection.landmarks import assign_map_clusters
from wordvane.projection.projection import Projection, project
from wordvane.results import ResultRow
from wordvane.text_embedding.encoder import text_vectors
from wordvane.utils.validation import check_choice
from wordvane.vectors.vectors import Vectors

_EXAMPLE_COUNT = 6
# A minimum length excludes function words such as "the" from the example queries.
_MIN_EXAMPLE_LENGTH = 7


class CorpusApi(ModelApi):
    """Handlers for the model endpoints of an explorer that has a corpus."""

    def __init__(self, session: ExplorerSession, corpus_name: str) -> None:
        super().__init__(session)
        self._corpus_name = corpus_name

    @override
    def get_info(self) -> JsonObject:
        """Handle `info`, adding the size, fields and example queries of the corpus."""
        corpus = self._session.corpus
        vectors = self._session.get_models()[0]
        ids_by_frequency = np.argsort(-corpus.word_counts, kind="stable")
        words = (corpus.words[word_id] for word_id in ids_by_frequency)
        examples = (word for word in words if len(word) >= _MIN_EXAMPLE_LENGTH and word in vectors)
        corpus_info = {
            "name": self._corpus_name,
            "documents": len(corpus.documents),
            "tokens": int(corpus.word_counts.sum()),
            **describe_fields(corpus.documents),
            "examples": list(itertools.islice(examples, _EXAMPLE_COUNT)),
        }
        return super().get_info() | {"corpus": corpus_info}

    @override
    def get_clusters(
        self, model: object = 0, words: object = None, field: object = None, bins: object = None
    ) -> JsonObject:
        """Handle `clusters`: group words or documents by `field`, or else by similarity."""
        if field is not None:
            return self._build_field_legend(model, words, parse_string("field", field), bins)
        if model == DOCUMENT_MODEL:
            return self._cluster_documents(self._select_vectors(model, words))
        return super().get_clusters(model, words)

    def _cluster_documents(self, document_vectors: Vectors) -> JsonObject:
        """Build a legend of document clusters, each named by its keywords."""
        corpus = self._session.corpus
        clusters, labels = assign_map_clusters(document_vectors, PALETTE_SIZE)
        group_ids = np.full(len(corpus.documents), -1)
        group_ids[self._session.get_document_ids(document_vectors.words)] = labels
        keywords = find_group_keywords(corpus, group_ids, len(clusters))
        return build_legend("Clusters", keywords, labels)

    def _build_field_legend(
        self, model: object, words: object, field: str, bins: object
    ) -> JsonObject:
        corpus = self._session.corpus
        point_names = self._select_vectors(model, words).words
        check_choice("field", field, corpus.documents.fields)
        groups = group_by_color(corpus.documents, field, parse_bins_argument(bins))
        names = [[name] for name in groups.names]
        details: JsonObject = {"field": field, "ordered": groups.is_ordered}
        if model != DOCUMENT_MODEL:
            word_ids = corpus.vocabulary.find_all(point_names)
            labels = np.where(word_ids >= 0, assign_word_colors(corpus, groups)[word_ids], -1)
            return (
                build_legend(f"Used most in this {field} (gray: in none)", names, labels) | details
            )
        document_ids = np.array(self._session.get_document_ids(point_names))
        labels = assign_document_colors(groups)[document_ids]
        if not groups.membership.is_overlapping:
            return build_legend(field, names, labels) | details
        point_ids, group_ids = groups.membership.expand(document_ids)
        members = [point_ids[group_ids == group_id].tolist() for group_id in range(len(names))]
        return details | {
            "title": f"{field} (with several, the color of the rarest)",
            "clusters": [
                {"words": name, "size": len(indices), "members": indices}
                for name, indices in zip(names, members, strict=True)
            ],
            "labels": labels.tolist(),
        }

    @override
    def _get_display_names(self, request: MapRequest, projection: Projection) -> list[str] | None:
        if request.model == DOCUMENT_MODEL:
            return self._session.get_document_titles(projection.words)
        return super()._get_display_names(request, projection)

    @override
    def _build_export_rows(self, request: MapRequest, projection: Projection) -> list[ResultRow]:
        rows = super()._build_export_rows(request, projection)
        if request.model != DOCUMENT_MODEL:
            return rows
        document_ids = self._session.get_document_ids(projection.words)
        field_rows = self._session.corpus.documents.rows(document_ids)
        return [
            {"document": row.pop("word")} | fields | row
            for row, fields in zip(rows, field_rows, strict=True)
        ]

    @override
    def _compute_projection(self, request: MapRequest) -> Projection:
        if request.model != DOCUMENT_MODEL or request.axes is None:
            return super()._compute_projection(request)
        # The poles are words, so each is embedded in the document space as a one-word text.
        pole_words = list_pole_words(request.axes)
        pole_vectors = Vectors(pole_words, text_vectors(self._session.get_models()[0], pole_words))
        projection = project(pole_vectors, method=request.method, axes=request.axes)
        document_vectors = self._session.get_vectors(DOCUMENT_MODEL)
        names = request.words or document_vectors.words
        coordinates = projection.transform(document_vectors[names])
        return dataclasses.replace(projection, words=names, coordinates=coordinates)
