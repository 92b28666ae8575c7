"""The commands that draw plots."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.commands.contrast import CONTRAST_FLAGS
from wordvane.cli.commands.corpus_analysis import (
    SENSES_FLAGS,
    TREND_FLAGS,
    GroupField,
    TargetWord,
    parse_analysis_arguments,
)
from wordvane.cli.commands.evaluation import EVALUATION_FLAGS
from wordvane.cli.corpus_arguments import CORPUS_FLAGS, RESOURCE_FLAGS, Sources
from wordvane.cli.parameters import Encoding, Model, Topn, add_options
from wordvane.cli.term_arguments import parse_terms
from wordvane.cli.word_arguments import (
    PROJECTION_FLAGS,
    WORD_LIST_SYNTAX,
    OptionalWords,
    WordLimit,
    WordsFile,
    collect_words,
    parse_projection_options,
    parse_word_list,
    split_word_arguments,
)
from wordvane.exceptions import Option, SettingError
from wordvane.utils.validation import check_integer


def _validate_figure_path(path: str) -> str:
    from wordvane.plotting.output import check_figure_path

    check_figure_path(path)
    return path


FigureOutput = Annotated[
    str,
    typer.Option(
        "--output", "-o", callback=_validate_figure_path, help="A .png, .svg, .pdf or .html file."
    ),
]
Title = Annotated[str | None, typer.Option(help="The title of the plot.")]
Dimensions = Annotated[int, typer.Option(help="2 or 3.")]
Models = Annotated[
    list[str], typer.Argument(help="Word embeddings: files, directories, URLs or model names.")
]


@add_options(PROJECTION_FLAGS)
def plot(
    model: Model,
    output: FigureOutput,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    groups: Annotated[
        list[str] | None,
        typer.Option(help="NAME=WORD,WORD or NAME=FILE: words to draw in one color. Repeatable."),
    ] = None,
    clusters: Annotated[int | None, typer.Option(help="Color by this many clusters.")] = None,
    labels: Annotated[
        str | None, typer.Option(help=f"The only words to label: {WORD_LIST_SYNTAX}.")
    ] = None,
    title: Title = None,
    encoding: Encoding = None,
    **options: Any,
) -> None:
    """Visualize embeddings as a labeled scatter plot.

    It draws the listed words, or all words, in 1, 2 or 3 dimensions.
    """
    if "dimensions" in options:
        check_integer("dimensions", options["dimensions"], 1, 3)
    if groups and clusters is not None:
        raise SettingError(Option("groups"), " cannot be combined with ", Option("clusters"))
    word_groups = _parse_groups(groups or (), encoding)
    vectors = wordvane.load(model)
    selected_words = collect_words(vectors, words, words_file, encoding)
    if word_groups and "within" not in options:
        grouped_words = [word for group in word_groups.values() for word in group]
        selected_words = [*(selected_words or ()), *grouped_words]
    projection = wordvane.project(vectors, selected_words, **parse_projection_options(options))
    color_groups: dict[str, list[str]] | wordvane.Clusters = word_groups
    if clusters is not None:
        seed = options.get("seed", 0)
        color_groups = wordvane.clusters(vectors, projection.words, groups=clusters, seed=seed)
    labeled_words = None if labels is None else parse_word_list(labels, encoding)
    wordvane.plot(projection, output, groups=color_groups, labels=labeled_words, title=title)


def plot_neighbors(
    model: Model,
    output: FigureOutput,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    topn: Topn = 15,
    within: WordLimit = None,
    dimensions: Dimensions = 2,
    title: Title = None,
    encoding: Encoding = None,
) -> None:
    """Plot words among their nearest neighbors."""
    vectors = wordvane.load(model)
    query_words = collect_words(vectors, words, words_file, encoding) or []
    wordvane.plot_neighbors(
        vectors, query_words, output, topn=topn, within=within, dimensions=dimensions, title=title
    )


def plot_analogies(
    model: Model,
    output: FigureOutput,
    pairs: Annotated[list[str] | None, typer.Argument(help="FROM:TO, such as Italy:Rome.")] = None,
    pairs_file: Annotated[
        str | None, typer.Option("--pairs", metavar="FILE", help="A file with one pair per line.")
    ] = None,
    dimensions: Dimensions = 2,
    title: Title = None,
    encoding: Encoding = None,
) -> None:
    """Plot analogies, with an arrow for each word pair."""
    from wordvane.io.word_lists import read_word_rows

    vectors = wordvane.load(model)

    def is_known_pair(argument: str) -> bool:
        return all(word in vectors for word in argument.split(":"))

    chains = [_parse_pair(pair) for pair in split_word_arguments(pairs or (), is_known_pair)]
    if pairs_file is not None:
        chains += read_word_rows(pairs_file, encoding)
    wordvane.plot_analogies(vectors, chains, output, dimensions=dimensions, title=title)


def plot_heatmap(
    source: Annotated[str, typer.Argument(help="A model, or a co-occurrence matrix from count.")],
    output: FigureOutput,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    title: Title = None,
    encoding: Encoding = None,
) -> None:
    """Plot a similarity or co-occurrence matrix as a heatmap."""
    from wordvane.corpus.storage import detect_saved_kind

    is_counts = detect_saved_kind(source) == "counts"
    data = wordvane.load_counts(source) if is_counts else wordvane.load(source)
    selected_words = collect_words(data, words, words_file, encoding)
    wordvane.plot_heatmap(data, selected_words, output, title=title)


def plot_variance(
    model: Model,
    output: FigureOutput,
    dimensions: Annotated[
        int | None, typer.Option(help="The number of components; usually 30.")
    ] = None,
    title: Title = None,
) -> None:
    """Plot the explained variance of the principal components."""
    wordvane.plot_variance(wordvane.load(model), output, dimensions=dimensions, title=title)


@add_options(EVALUATION_FLAGS)
def plot_sections(
    models: Models,
    output: FigureOutput,
    questions: Annotated[
        str, typer.Option(help="An analogy or word similarity file, or a bundled benchmark.")
    ] = "questions-words",
    title: Title = None,
    **options: Any,
) -> None:
    """Plot the scores of models by benchmark section."""
    reports = {
        label: wordvane.evaluate(wordvane.load(model), questions, **options)
        for label, model in _label_models(models).items()
    }
    wordvane.plot_sections(reports, output, title=title)


def plot_drift(
    models: Models,
    word: TargetWord,
    output: FigureOutput,
    topn: Annotated[
        int | None,
        typer.Option("--topn", "-n", help="Neighbors per model: 8, or 4 in a table."),
    ] = None,
    within: WordLimit = None,
    title: Title = None,
) -> None:
    """Plot a word's semantic drift across two or more models."""
    if len(models) < 2:
        raise SettingError(f"expected two or more models before the word, not {len(models)}")
    vectors_by_label = {
        label: wordvane.load(model) for label, model in _label_models(models).items()
    }
    wordvane.plot_drift(vectors_by_label, word, output, topn=topn, within=within, title=title)


@add_options(CONTRAST_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def plot_contrast(
    sources: Sources,
    by: GroupField,
    output: FigureOutput,
    topn: Topn = 20,
    title: Title = None,
    **options: Any,
) -> None:
    """Plot the words that differ most between groups."""
    corpus, options = parse_analysis_arguments(sources, options, output)
    result = wordvane.contrast(corpus, by=by, **options)
    wordvane.plot_contrast(result, output, topn=topn, title=title)


@add_options(TREND_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def plot_trend(
    sources: Sources,
    word: TargetWord,
    by: GroupField,
    output: FigureOutput,
    title: Title = None,
    **options: Any,
) -> None:
    """Plot a word's trend, with its confidence interval."""
    if "axis" not in options and "similar_to" not in options:
        raise SettingError("either ", Option("axis"), " or ", Option("similar_to"), " is required")
    corpus, options = parse_analysis_arguments(sources, options, output)
    result = wordvane.trend(corpus, parse_terms(word, options.get("encoding")), by, **options)
    wordvane.plot_trend(result, output, title=title)


@add_options(SENSES_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def plot_senses(
    sources: Sources, word: TargetWord, output: FigureOutput, title: Title = None, **options: Any
) -> None:
    """Plot the relative frequencies of a word's senses."""
    corpus, options = parse_analysis_arguments(sources, options, output)
    result = wordvane.senses(corpus, parse_terms(word, options.get("encoding")), **options)
    wordvane.plot_senses(result, output, title=title)


def _parse_pair(argument: str) -> list[str]:
    """Parse FROM:TO, or a longer chain of words separated by colons."""
    words = argument.split(":")
    if len(words) < 2 or not all(words):
        raise SettingError(f"{argument!r} is not a pair: expected FROM:TO, such as Italy:Rome")
    return words


def _parse_groups(arguments: Sequence[str], encoding: str | None) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for argument in arguments:
        name, _, word_list = argument.partition("=")
        if not name or not word_list:
            raise SettingError(
                Option("groups"), f" must be NAME=WORD,WORD or NAME=FILE, not {argument!r}"
            )
        groups.setdefault(name, []).extend(parse_word_list(word_list, encoding))
    return groups


def _label_models(models: Sequence[str]) -> dict[str, str]:
    """Label each model with its file's stem, or with its full location if two stems are equal."""
    by_stem = {PurePath(model).stem: model for model in models}
    return by_stem if len(by_stem) == len(models) else {model: model for model in models}
