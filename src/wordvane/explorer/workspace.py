"""Loading of the models and the corpus, and creation of the handlers that serve them."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

import wordvane
from wordvane.exceptions import WordvaneWarning
from wordvane.explorer.model_api import ModelApi
from wordvane.explorer.session import CorpusInput, ExplorerSession
from wordvane.io.streams import is_url
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions
from wordvane.utils.types import PathLike
from wordvane.vectors.vectors import Vectors

if TYPE_CHECKING:
    from wordvane.explorer.analysis_api import AnalysisApi
    from wordvane.explorer.text_api import TextApi


class Workspace(NamedTuple):
    """The data that an explorer serves, and its handlers. The last two require a corpus."""

    session: ExplorerSession
    model_api: ModelApi
    text_api: TextApi | None = None
    analysis_api: AnalysisApi | None = None


def load_workspace(
    model_sources: Sequence[Vectors | PathLike],
    corpus_source: CorpusSource | None,
    options: ReadCorpusOptions,
) -> Workspace:
    """Load the arguments of `explore`. Their warnings are both issued and kept for the page."""
    corpus_input = None
    with _record_warnings() as messages:
        models = [
            source if isinstance(source, Vectors) else wordvane.load(source)
            for source in model_sources
        ]
        if corpus_source is not None:
            from wordvane.explorer.code_snippets import get_corpus_locations

            corpus_input = CorpusInput(
                corpus=wordvane.read_corpus(corpus_source, **options),
                source=corpus_source,
                locations=get_corpus_locations(corpus_source),
                options=options,
            )
    return create_workspace(models, model_sources, corpus_input, messages)


def create_workspace(
    models: Sequence[Vectors],
    model_sources: Sequence[Vectors | PathLike],
    corpus_input: CorpusInput | None,
    warning_messages: Sequence[str],
) -> Workspace:
    """Create the handlers for loaded data. Without `models`, one is trained on the corpus."""
    model_names = _get_model_names(model_sources)
    if corpus_input is None:
        session = ExplorerSession(models, model_names, None, warning_messages)
        return Workspace(session, ModelApi(session))

    # Importing these takes longer than opening a model, so only a corpus pays for it.
    from wordvane.explorer.analysis_api import AnalysisApi
    from wordvane.explorer.analysis_runner import AnalysisRunner
    from wordvane.explorer.corpus_api import CorpusApi
    from wordvane.explorer.text_api import TextApi

    locations = corpus_input.locations
    corpus_name = _get_display_name(locations[0]) if locations else "Corpus"
    session = ExplorerSession(models, model_names or [corpus_name], corpus_input, warning_messages)
    runner = AnalysisRunner(session, model_sources[0] if model_sources else None)
    text_api = TextApi(session, runner)
    return Workspace(
        session, CorpusApi(session, corpus_name), text_api, AnalysisApi(session, runner, text_api)
    )


@contextmanager
def _record_warnings() -> Iterator[list[str]]:
    """Yield a list that holds the library's warnings on exit. They are also issued as usual."""
    messages: list[str] = []
    records: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True, action="always") as records:
            yield messages
    finally:
        for record in records:
            warnings.warn_explicit(record.message, record.category, record.filename, record.lineno)
            if record.category is WordvaneWarning:
                messages.append(str(record.message))


def _get_model_names(sources: Sequence[Vectors | PathLike]) -> list[str]:
    """Return a display name for each model, numbered if the names collide."""
    names = [
        "Model" if isinstance(source, Vectors) else _get_display_name(os.fspath(source))
        for source in sources
    ]
    if len(set(names)) == len(names):
        return names
    return [f"{name} {number}" for number, name in enumerate(names, start=1)]


def _get_display_name(location: str) -> str:
    """Return only the file name, so that the page exposes no home directory or URL credentials."""
    path = urlsplit(location).path if is_url(location) else os.path.abspath(location)
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1].removesuffix(".safetensors") or "Model"
