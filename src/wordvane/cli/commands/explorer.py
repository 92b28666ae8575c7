"""The command that serves the explorer."""

from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.corpus_arguments import CORPUS_FLAGS, RESOURCE_FLAGS, parse_corpus_options
from wordvane.cli.parameters import add_options


@add_options(CORPUS_FLAGS, RESOURCE_FLAGS)
def explore(
    model: Annotated[
        str | None,
        typer.Argument(
            help="Word embeddings: a file, directory, URL or model name. By default they are "
            "trained on --corpus, or on a file that you open in the page."
        ),
    ] = None,
    other: Annotated[str | None, typer.Argument(help="A second model to compare with.")] = None,
    corpus: Annotated[
        list[str] | None,
        typer.Option(
            help="Text for concordances, senses and groups: a file, directory, glob or URL."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port: 8765 by default, or a free one if that is in use.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    **options: Any,
) -> None:
    """Explore embeddings or a corpus in the browser."""
    from wordvane.corpus.sources.discovery import list_files

    options = parse_corpus_options(options)
    # The locations are passed unresolved, because the page shows them in its code snippets. Check
    # them here, or the library would take the name of a missing file for a line of text.
    list_files(corpus or [])
    source = corpus[0] if corpus and len(corpus) == 1 else corpus
    wordvane.explore(model, other, corpus=source, port=port, browser=browser, block=True, **options)
