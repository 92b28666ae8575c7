"""The endpoints of the JSON API that run a statistical analysis of the corpus."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

import wordvane
from wordvane.corpus_analysis.contrast import FDR_THRESHOLD
from wordvane.exceptions import SettingError, UnknownWordError
from wordvane.explorer.analysis_arguments import parse_design, parse_measure, parse_terms
from wordvane.explorer.analysis_runner import Analysis, AnalysisRunner
from wordvane.explorer.protocol import (
    Download,
    JsonObject,
    call_with_arguments,
    create_download,
    parse_string,
)
from wordvane.explorer.result_serializer import ResultSerializer
from wordvane.explorer.session import ExplorerSession
from wordvane.explorer.text_api import TextApi
from wordvane.utils.validation import check_choice
from wordvane.vectors.word_patterns import Terms

_REPORT_FORMATS = ("csv", "png", "svg", "pdf", "html")


class _AnalysisEndpoint(NamedTuple):
    """`run` takes a request's unvalidated arguments, and `serialize` takes its result."""

    run: Callable[..., Analysis[Any]]
    serialize: Callable[[Any], JsonObject]


class AnalysisApi:
    """Handlers for the analysis endpoints, whose parameters are unvalidated request arguments."""

    def __init__(self, session: ExplorerSession, runner: AnalysisRunner, text_api: TextApi) -> None:
        self._corpus = session.corpus
        self._run_analysis = runner.run_analysis
        self._text_api = text_api
        serializer = ResultSerializer(text_api)
        self._endpoints = {
            "contrast": _AnalysisEndpoint(self._run_contrast, serializer.serialize_contrast),
            "keyness": _AnalysisEndpoint(self._run_keyness, serializer.serialize_keyness),
            "frequencies": _AnalysisEndpoint(
                self._run_frequencies, serializer.serialize_frequencies
            ),
            "trend": _AnalysisEndpoint(self._run_trend, serializer.serialize_trend),
            "senses": _AnalysisEndpoint(self._run_senses, serializer.serialize_senses),
            "scores": _AnalysisEndpoint(self._run_scores, serializer.serialize_scores),
        }

    def list_handlers(self) -> dict[str, Callable[..., JsonObject | Download]]:
        """Return the handler of each endpoint, by its name."""
        handlers = {name: _create_handler(endpoint) for name, endpoint in self._endpoints.items()}
        return {**handlers, "report": self.export_report}

    def export_report(self, call: object, request: object, format: object = "csv") -> Download:
        """Handle `report`: return the table or figure of the endpoint `call` for `request`."""
        runners = {name: endpoint.run for name, endpoint in self._endpoints.items()}
        runners["sentences"] = self._text_api.find_all_sentences
        name = parse_string("call", call)
        check_choice("call", name, runners)
        check_choice("format", format, ("csv",) if name == "sentences" else _REPORT_FORMATS)
        analysis = call_with_arguments(runners[name], request)
        if format == "csv":
            return create_download(f"{name}.csv", analysis.result.save)
        plot_result = functools.partial(
            getattr(wordvane, f"plot_{name}"), analysis.result, title=analysis.figure_title
        )
        return create_download(f"{name}.{format}", plot_result)

    def _run_contrast(
        self,
        by: object,
        bins: object = None,
        cluster: object = None,
        controls: object = None,
        words: object = None,
    ) -> Analysis[wordvane.Contrast]:
        by = parse_string("by", by)
        design = parse_design(by=by, bins=bins, cluster=cluster, controls=controls)
        if words is not None:
            design["words"] = parse_terms(self._corpus, "words", words)
        return self._run_analysis(wordvane.contrast, **design)

    def _run_keyness(
        self, by: object, bins: object = None, cluster: object = None
    ) -> Analysis[wordvane.Keyness]:
        design = parse_design(by=parse_string("by", by), bins=bins, cluster=cluster)
        return self._run_analysis(wordvane.compute_keyness, **design)

    def _run_frequencies(
        self,
        word: object,
        by: object = None,
        bins: object = None,
        group: object = None,
        cluster: object = None,
    ) -> Analysis[wordvane.Frequencies]:
        terms = parse_terms(self._corpus, "word", word)
        design = parse_design(by=by, bins=bins, group=group, cluster=cluster)
        return self._run_analysis(wordvane.compute_frequencies, terms, **design)

    def _run_senses(
        self, word: object, by: object = None, bins: object = None, cluster: object = None
    ) -> Analysis[wordvane.Senses]:
        terms = parse_terms(self._corpus, "word", word)
        design = parse_design(by=by, bins=bins, cluster=cluster)
        return self._run_analysis(wordvane.senses, terms, **design)

    def _run_scores(
        self,
        measure: object,
        by: object = None,
        bins: object = None,
        group: object = None,
        cluster: object = None,
        controls: object = None,
    ) -> Analysis[wordvane.DocumentScores]:
        scale = parse_measure(self._corpus, "measure", measure)
        design = parse_design(by=by, bins=bins, group=group, cluster=cluster, controls=controls)
        design["axis" if isinstance(scale, wordvane.Axis) else "terms"] = scale
        return self._run_analysis(wordvane.score_documents, **design)

    def _run_trend(
        self,
        word: object,
        by: object,
        bins: object = None,
        group: object = None,
        cluster: object = None,
        controls: object = None,
        measure: object = None,
    ) -> Analysis[wordvane.Trend]:
        """Run `trend`. An invalid `measure` is reported beside a result that has no measures."""
        terms = parse_terms(self._corpus, "word", word)
        by = parse_string("by", by)
        design = parse_design(by=by, bins=bins, group=group, cluster=cluster, controls=controls)
        run_trend = functools.partial(self._run_analysis, wordvane.trend, terms, **design)
        try:
            if not measure:
                return self._run_default_trend(terms, design)
            scale = parse_measure(self._corpus, "measure", measure)
            if isinstance(scale, wordvane.Axis):
                return run_trend(axis=scale)
            return run_trend(similar_to=scale)
        except (SettingError, UnknownWordError) as error:
            unmeasured = run_trend()
            common_fields = unmeasured.common_fields | {"measure_error": str(error)}
            return dataclasses.replace(unmeasured, common_fields=common_fields)

    def _run_default_trend(
        self, terms: Terms, design: Mapping[str, Any]
    ) -> Analysis[wordvane.Trend]:
        """For a number or a date, follow the neighbors whose similarity falls and rises fastest."""
        run_trend = functools.partial(self._run_analysis, wordvane.trend, terms, **design)
        unmeasured = run_trend()
        periods = unmeasured.result.periods
        candidates = list(
            dict.fromkeys(neighbor.word for period in periods for neighbor in period.neighbors)
        )
        positions = {period.position for period in periods}
        if None in positions or len(positions) < 2 or not candidates:
            return unmeasured
        # The mean slope of all lines needs no groups, controls or detection of the sampling unit.
        pooled_design = {name: design[name] for name in ("by", "bins") if name in design}
        periods = self._run_analysis(
            wordvane.trend, terms, **pooled_design, cluster=False, similar_to=candidates
        ).result.periods
        similarities = [[value for value, *_ in period.estimates.values()] for period in periods]
        weights = np.sqrt([period.documents for period in periods])
        midpoints = np.array([period.position for period in periods], np.float64)
        order = np.polyfit(midpoints - midpoints.mean(), similarities, 1, w=weights)[0].argsort()
        falling, rising = candidates[order[0]], candidates[order[-1]]
        # A saved figure must carry this caveat, which the tests in its footnote cannot know of.
        return run_trend(
            similar_to=falling if falling == rising else [falling, rising],
            figure_title=f"{unmeasured.result.word}: words picked for changing most, so not a test",
        )


def _create_handler(endpoint: _AnalysisEndpoint) -> Callable[..., JsonObject]:
    def handle_request(**arguments: object) -> JsonObject:
        analysis = endpoint.run(**arguments)
        fields = endpoint.serialize(analysis.result)
        return analysis.common_fields | {"discovery": FDR_THRESHOLD} | fields

    # `call_with_arguments` validates a request against the signature.
    handle_request.__signature__ = inspect.signature(endpoint.run)  # type: ignore[attr-defined]
    return handle_request
