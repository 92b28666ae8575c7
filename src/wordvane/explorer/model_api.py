"""The endpoints of the JSON API that need only a model: search, maps, clusters and export."""

import contextlib
import functools
import math
import threading
from collections.abc import Sequence
from typing import NamedTuple, cast, get_args

import numpy as np
from numpy.typing import NDArray

import wordvane
from wordvane.exceptions import Option, SettingError, WordvaneError
from wordvane.explorer.protocol import (
    Download,
    JsonObject,
    create_download,
    format_preview,
    parse_result_count,
    parse_string,
    parse_words,
)
from wordvane.explorer.session import DOCUMENT_MODEL, ExplorerSession
from wordvane.io.tables.csv_writer import write_table
from wordvane.options.projection import ProjectionMethod
from wordvane.projection.landmarks import assign_map_clusters, map_words
from wordvane.projection.projection import Projection
from wordvane.results import COMPOSED_NOTE, ResultRow, mark_composed_words
from wordvane.utils.validation import check_choice, check_integer
from wordvane.vectors.autocomplete import complete_expression
from wordvane.vectors.axis import Axis
from wordvane.vectors.expression import calculate, parse_expression, parse_word_list
from wordvane.vectors.vectors import Vectors

# For each axis, the words at each of its two poles.
AxisPoles = tuple[Axis, ...]

# The number of categorical colors in page/styles/theme.css.
PALETTE_SIZE = 8
_PROJECTION_METHODS = get_args(ProjectionMethod)
_PROJECTION_CACHE_SIZE = 16
_SIGNIFICANT_DIGITS = 6


class MapRequest(NamedTuple):
    """The validated arguments that identify a map. `words` is None for the whole vocabulary."""

    model: int | str
    words: tuple[str, ...] | None
    method: ProjectionMethod
    axes: AxisPoles | None


class ModelApi:
    """Handlers for the model endpoints, whose parameters are unvalidated request arguments."""

    def __init__(self, session: ExplorerSession) -> None:
        self._session = session
        self._cached_projection = functools.lru_cache(_PROJECTION_CACHE_SIZE)(
            self._compute_projection
        )
        # A duplicate request waits for the cached result. With one lock per method, PCA never
        # waits for t-SNE.
        self._projection_locks = {method: threading.Lock() for method in _PROJECTION_METHODS}

    def warm_up(self) -> None:
        """Compute the default map and the search indexes while the browser starts."""
        # A later request reports a corrupt model. RuntimeError occurs at interpreter shutdown.
        with contextlib.suppress(WordvaneError, RuntimeError):
            models = self._session.get_models()
            self._get_projection(MapRequest(model=0, words=None, method="pca", axes=None))
            for vectors in models:
                vectors.prepare_search()

    def get_info(self) -> JsonObject:
        """Handle `info`: return each model's name and shape, and the warnings of loading."""
        session = self._session
        models = [
            {"name": name, "words": len(vectors), "dimensions": vectors.dimensions}
            for name, vectors in zip(session.model_names, session.get_models(), strict=True)
        ]
        return {"models": models, "warnings": session.warnings}

    def get_completions(
        self, q: object, model: object = 0, topn: object = 8, caret: object = None
    ) -> JsonObject:
        """Handle `complete`: complete the word of the expression `q` at the offset `caret`."""
        count = parse_result_count("topn", topn)
        if caret is not None:
            check_integer("caret", caret, 0)
        assert isinstance(caret, int | None)
        vectors = self._session.get_vectors(model)
        completions = complete_expression(vectors, parse_string("q", q), count, caret=caret)
        return {"completions": [{"word": word, "text": text} for word, text in completions.items()]}

    def get_neighbors(self, q: object, model: object = 0, topn: object = 10) -> JsonObject:
        """Handle `neighbors`: return the terms of the expression `q` and its nearest neighbors."""
        count = parse_result_count("topn", topn)
        expression = parse_string("q", q)
        vectors = self._session.get_vectors(model)
        terms = parse_expression(vectors, expression)
        oov_words = vectors.composed([term.word for term in terms])
        term_objects = []
        for word, weight in terms:
            term: JsonObject = {"word": vectors.vocabulary.get_stored_form(word), "weight": weight}
            if word in oov_words:
                term["composed"] = True
            term_objects.append(term)
        neighbors = [
            {"word": neighbor.word, "score": neighbor.score}
            for neighbor in calculate(vectors, expression, count)
        ]
        response: JsonObject = {"terms": term_objects, "neighbors": neighbors}
        if oov_words:
            response["note"] = COMPOSED_NOTE
        return response

    def get_map(
        self, model: object = 0, words: object = None, method: object = None, axes: object = None
    ) -> JsonObject:
        """Handle `map`: return the two-dimensional coordinates of `words`, or of all words."""
        request = self._parse_map_request(model=model, words=words, method=method, axes=axes)
        projection = self._get_projection(request)
        x, y = _round_coordinates(projection.coordinates).T.tolist()
        response: JsonObject = {
            "words": projection.words,
            "x": x,
            "y": y,
            "axis_labels": projection.axis_labels,
        }
        if (names := self._get_display_names(request, projection)) is not None:
            response["names"] = names
        oov_words = list(projection.composed)
        if request.axes is not None:
            oov_words += self._get_word_vectors(model).composed(list_pole_words(request.axes))
            response["ends"] = [label.split(" → ", 1) for label in projection.axis_labels]
        if oov_words:
            response["note"] = COMPOSED_NOTE
        return response

    def get_clusters(
        self, model: object = 0, words: object = None, field: object = None, bins: object = None
    ) -> JsonObject:
        """Handle `clusters`: return a legend that groups `words`, or all words, by similarity."""
        if field is not None or bins is not None:
            raise SettingError("field and bins require an explorer started with ", Option("corpus"))
        names, labels = assign_map_clusters(self._select_vectors(model, words), PALETTE_SIZE)
        return build_legend("Clusters", names, labels)

    def get_shifts(self, topn: object = 12) -> JsonObject:
        """Handle `shifts`: return the words with the largest semantic shift between the models."""
        count = parse_result_count("topn", topn)
        models = self._session.get_models()
        if len(models) < 2:
            raise SettingError(f"shifts requires two models, but the explorer has {len(models)}")
        shifts = wordvane.compare(*models, topn=count).shifts
        return {"shifts": [{"word": shift.word, "score": shift.score} for shift in shifts]}

    def export_selection(
        self,
        selected: object,
        format: object = "csv",
        model: object = 0,
        words: object = None,
        method: object = None,
        axes: object = None,
    ) -> Download:
        """Handle `export`: return the map coordinates or the embeddings of the `selected` words."""
        check_choice("format", format, ("csv", "safetensors"))
        selected_words = parse_words("selected", selected)
        if format == "safetensors":
            subset = self._session.get_vectors(model).subset(selected_words)
            return create_download("words.safetensors", functools.partial(wordvane.save, subset))
        request = self._parse_map_request(model=model, words=words, method=method, axes=axes)
        projection = self._get_projection(request)
        for word in selected_words:
            if word not in projection:
                raise SettingError(f"selected contains {word!r}, which is not on this map")
        rows = self._build_export_rows(request, projection.subset(selected_words))
        values = (list(row.values()) for row in rows)
        return create_download("words.csv", lambda path: write_table(path, values, list(rows[0])))

    def _get_display_names(self, request: MapRequest, projection: Projection) -> list[str] | None:
        """Return the label of each point, or None if the labels are the words themselves."""
        if not projection.composed:
            return None
        return mark_composed_words(projection.words, list(projection.composed))

    def _build_export_rows(self, request: MapRequest, projection: Projection) -> list[ResultRow]:
        return projection.table()

    def _select_vectors(self, model: object, words: object) -> Vectors:
        vectors = self._session.get_vectors(model)
        return vectors if words is None else vectors.subset(parse_words("words", words))

    def _get_word_vectors(self, model: object) -> Vectors:
        """Return the model in which words are looked up, which for documents is the first."""
        return self._session.get_vectors(0 if model == DOCUMENT_MODEL else model)

    def _parse_map_request(
        self, *, model: object, words: object, method: object, axes: object
    ) -> MapRequest:
        word_vectors = self._get_word_vectors(model)
        assert isinstance(model, int | str)
        method = method or ("pca" if axes is None else "axes")
        check_choice("method", method, _PROJECTION_METHODS)
        return MapRequest(
            model=model,
            words=None if words is None else parse_words("words", words),
            method=cast("ProjectionMethod", method),
            axes=None if axes is None else _parse_axes(word_vectors, axes),
        )

    def _get_projection(self, request: MapRequest) -> Projection:
        with self._projection_locks[request.method]:
            return self._cached_projection(request)

    def _compute_projection(self, request: MapRequest) -> Projection:
        vectors = self._session.get_vectors(request.model)
        if request.words is not None:
            # This raises `UnknownWordError`, whereas `map_words` would skip an unknown word.
            vectors[request.words]
        return map_words(vectors, request.words, method=request.method, axes=request.axes)


def build_legend(
    title: str, group_names: Sequence[Sequence[str]], labels: NDArray[np.integer]
) -> JsonObject:
    """Build the response of `clusters`.

    Args:
        title: The title of the legend.
        group_names: The words that name each color group.
        labels: Each point's index into `group_names`, or -1. Shape (point_count,).
    """
    groups = [
        {"words": name, "size": int((labels == index).sum())}
        for index, name in enumerate(group_names)
    ]
    return {"title": title, "clusters": groups, "labels": labels.tolist()}


def list_pole_words(axes: AxisPoles) -> list[str]:
    """Return the distinct words of all poles, in order of first occurrence."""
    return list(dict.fromkeys(word for axis in axes for pole in axis for word in pole))


def _parse_axes(vectors: Vectors, axes: object) -> AxisPoles:
    def parse_pole(pole: object) -> tuple[str, ...]:
        words = parse_word_list(vectors, pole) if isinstance(pole, str) else pole
        pole_words = parse_words("each pole in axes", words)
        # The page shows errors but not warnings, so an unknown word must not be skipped.
        vectors[pole_words]
        return pole_words

    match axes:
        case [[left, right], [bottom, top]]:
            return (
                Axis(parse_pole(left), parse_pole(right)),
                Axis(parse_pole(bottom), parse_pole(top)),
            )
    raise SettingError(
        'axes must be two pairs, such as [["man", "woman"], ["poor", "rich"]], '
        f"not {format_preview(axes)}"
    )


def _round_coordinates(coordinates: NDArray[np.floating]) -> NDArray[np.float64]:
    """Round relative to the largest value, which shortens the JSON of a large map."""
    integer_digits = math.ceil(math.log10(float(np.abs(coordinates).max()) or 1))
    return coordinates.astype(np.float64).round(_SIGNIFICANT_DIGITS - integer_digits)
