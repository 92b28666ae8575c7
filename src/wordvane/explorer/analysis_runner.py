"""Runs the library's analyses with caching, warnings and the code that reproduces them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import wordvane
from wordvane.explorer.code_snippets import AnalysisCall, SnippetGenerator
from wordvane.explorer.protocol import JsonObject
from wordvane.explorer.session import ExplorerSession
from wordvane.options.corpus import ResourceOptions
from wordvane.options.schema import select_options
from wordvane.results import TabularResult
from wordvane.utils.progress import collect_warnings
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors
from wordvane.vectors.word_patterns import Terms

_RESULT_CACHE_SIZE = 32
_FILE_STEMS = {
    "compute_frequencies": "frequencies",
    "compute_keyness": "keyness",
    "score_documents": "scores",
}
_FUNCTIONS_WITH_VECTORS = ("contrast", "score_documents", "senses", "trend")
_MAX_LISTED_MATCHES = 30


@dataclass(frozen=True)
class Analysis[R: TabularResult]:
    """A library function's result.

    Attributes:
        result: The result.
        common_fields: The response fields that every analysis endpoint has.
        figure_title: The title of its figure, or None for the default.
    """

    result: R
    common_fields: JsonObject
    figure_title: str | None = None


class AnalysisRunner:
    """Calls the analysis functions on an explorer's corpus, as their commands would.

    Args:
        session: The explorer's models and corpus.
        model_source: The source of the first model, or None if the explorer trains it.
    """

    def __init__(self, session: ExplorerSession, model_source: Vectors | PathLike | None) -> None:
        self._session = session
        self._model_source = model_source
        self._snippet_generator = SnippetGenerator(
            corpus_locations=session.corpus_input.locations,
            corpus_options=session.corpus_input.options,
        )
        # Without a given model, `score_documents` trains its own, with more dimensions.
        self._scoring_vectors: Vectors | None = None
        # The arguments include lists and dicts, which `functools.lru_cache` cannot hash.
        self._cache: OrderedDict[str, Analysis[TabularResult]] = OrderedDict()
        self._cache_lock = threading.Lock()

    def run_analysis[R: TabularResult](
        self,
        function: Callable[..., R],
        terms: Terms | None = None,
        /,
        *,
        figure_title: str | None = None,
        **arguments: object,
    ) -> Analysis[R]:
        """Return the cached result of `function(corpus, terms, **arguments)`."""
        key = repr((function.__name__, terms, figure_title, sorted(arguments.items())))
        analysis = self._cache.get(key) or self._compute_analysis(
            function, terms, arguments, figure_title
        )
        with self._cache_lock:
            self._cache[key] = analysis
            self._cache.move_to_end(key)
            if len(self._cache) > _RESULT_CACHE_SIZE:
                self._cache.popitem(last=False)
        return analysis  # type: ignore[return-value]  # The key includes the function.

    def _compute_analysis(
        self,
        function: Callable[..., TabularResult],
        terms: Terms | None,
        arguments: Mapping[str, object],
        figure_title: str | None,
    ) -> Analysis[TabularResult]:
        session, name = self._session, function.__name__
        corpus = session.corpus
        options = dict(select_options(ResourceOptions, session.corpus_input.options))
        snippet_arguments = dict(arguments)
        if name == "compute_frequencies":
            corpus = session.unfiltered_corpus
            if (min_count := corpus.metadata["corpus"]["min_count"]) > 1:
                snippet_arguments["min_count"] = min_count
        elif name == "concordance":
            snippet_arguments["limit"] = None  # A saved table has every occurrence.
        elif name == "score_documents" and self._model_source is None:
            options["vectors"] = self._scoring_vectors
        elif name in _FUNCTIONS_WITH_VECTORS:
            options["vectors"] = session.get_models()[0]
            if self._model_source is not None:
                snippet_arguments["vectors"] = self._model_source
        positional = [] if terms is None else [terms]
        with collect_warnings() as warnings:
            result = function(corpus, *positional, **arguments, **options)
        if isinstance(result, wordvane.DocumentScores):
            self._scoring_vectors = result.vectors
        call = AnalysisCall(
            function_name=name,
            terms=terms,
            arguments=snippet_arguments,
            file_stem=_FILE_STEMS.get(name, name),
            has_figure=_has_figure(result),
            figure_title=figure_title,
        )
        snippet = self._snippet_generator.generate_snippet(call)
        common_fields: JsonObject = {
            "warnings": list(dict.fromkeys(warnings)),
            "has_figure": call.has_figure,
            "recipe": {"language": snippet.language, "text": snippet.text},
            "matches": serialize_matches(getattr(result, "matches", {})),
        }
        for attribute in ("summary", "cluster"):
            if hasattr(result, attribute):
                common_fields[attribute] = getattr(result, attribute)
        return Analysis(result=result, common_fields=common_fields, figure_title=figure_title)


def serialize_matches(matches: Mapping[str, Mapping[str, int]]) -> list[JsonObject]:
    """List the most frequent forms that each term matched, and the number of all its forms."""
    return [
        {"term": term, "forms": list(counts.items())[:_MAX_LISTED_MATCHES], "count": len(counts)}
        for term, counts in matches.items()
    ]


def _has_figure(result: TabularResult) -> bool:
    if isinstance(result, wordvane.Trend):
        return bool(result.measures)
    return not isinstance(result, wordvane.Concordance)
