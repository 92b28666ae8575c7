"""The commands for keyness, frequencies and document scores, and their plots."""

import textwrap
from collections.abc import Container
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane.cli.commands.plotting import FigureOutput, Title
from wordvane.cli.console import print_escaped
from wordvane.cli.corpus_arguments import (
    CORPUS_FLAGS,
    RESOURCE_FLAGS,
    Sources,
    parse_corpus_arguments,
)
from wordvane.cli.design_arguments import DESIGN_FLAGS, parse_design_options
from wordvane.cli.output import print_records, write_result
from wordvane.cli.parameters import Json, TableOutput, add_options, make_flag
from wordvane.cli.term_arguments import TERMS_SYNTAX, parse_terms
from wordvane.cli.word_arguments import AXIS_SYNTAX, parse_axis
from wordvane.exceptions import Option, SettingError
from wordvane.io.tables.csv_writer import check_table_path
from wordvane.results import ResultRow
from wordvane.utils.validation import check_integer

if TYPE_CHECKING:
    from wordvane.options.corpus import CorpusSource

ComparedField = Annotated[
    str, typer.Option(help="The document field to compare by, such as party.")
]
TermsArgument = Annotated[str, typer.Argument(help=f"The terms: {TERMS_SYNTAX}.")]
WordsPerGroup = Annotated[
    int, typer.Option("--topn", "-n", help="The number of keywords to show for each group.")
]

_MAX_PASSAGE_LENGTH = 300
_UNIT_FLAGS = {name: DESIGN_FLAGS[name] for name in ("cluster", "bins")}
_BREAKDOWN_FLAGS = {
    "by": make_flag(str, "A document field to break the result down by, such as party or year."),
    "group": make_flag(str, "A second field, with a line for each of its values."),
}
_KEYNESS_FLAGS = {
    **_UNIT_FLAGS,
    "min_documents": make_flag(int, "Test the words that occur in this many sampling units (5)."),
}
_FREQUENCY_FLAGS = {
    **_BREAKDOWN_FLAGS,
    **_UNIT_FLAGS,
    "per": make_flag(int, "The number of tokens that rates refer to (10,000)."),
}
_SCORE_FLAGS = {
    "axis": make_flag(str, f"The semantic axis: {AXIS_SYNTAX}."),
    "terms": make_flag(str, f"Concepts to measure closeness to: {TERMS_SYNTAX}."),
    **_BREAKDOWN_FLAGS,
    **DESIGN_FLAGS,
    "vectors": make_flag(str, "The embeddings to use. By default they are trained on the corpus."),
    "seed": make_flag(int, "The random seed, for reproducible results."),
}


@add_options(_KEYNESS_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def compute_keyness(
    sources: Sources,
    by: ComparedField,
    topn: WordsPerGroup = 10,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Find the words that each group uses more (keyness).

    The output file and the JSON have every word that was tested.
    """
    check_table_path(output)
    check_integer("topn", topn, 1)
    corpus, options = _parse_arguments(sources, options, output)
    result = wordvane.compute_keyness(corpus, by, **options)
    write_result(result, json=json, output=output)
    if not json:
        print_escaped(result.summary)
        _print_section(
            [row._asdict() for row in result.select_top_rows(topn) if row.is_significant]
        )


@add_options(_FREQUENCY_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def compute_frequencies(
    sources: Sources,
    terms: TermsArgument,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Count terms by group or period, with intervals."""
    check_table_path(output, terms)
    corpus, options = _parse_arguments(sources, options | {"terms": terms}, output)
    result = wordvane.compute_frequencies(corpus, **options)
    write_result(result, json=json, output=output)
    if not json:
        print_escaped(result.summary)
        _print_section(
            [
                row | {name: round(row[name]) for name in ("uses", "tokens")}
                for row in result.table()
            ]
        )


@add_options(
    _SCORE_FLAGS,
    CORPUS_FLAGS,
    RESOURCE_FLAGS,
    topn=make_flag(int, "The number of passages at each end (5).", "--topn", "-n"),
)
def score_documents(
    sources: Sources,
    output: TableOutput = None,
    means: Annotated[
        str | None, typer.Option(help="Save the group means to a .csv or .tsv file.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Score documents along an axis, or by a concept.

    The output file has every document's score. The JSON also has the means, slopes, tests and
    passages.
    """
    check_table_path(output, options.get("axis"), options.get("terms"))
    check_table_path(means, output, *sources, options.get("axis"), options.get("terms"))
    if means is not None and "by" not in options:
        raise SettingError(Option("means"), " requires ", Option("by"))
    corpus, options = _parse_arguments(sources, options, output)
    result = wordvane.score_documents(corpus, **options)
    if means is not None:
        result.means.save(means)

    def to_json() -> dict[str, list[ResultRow]]:
        names = "means", "slopes", "tests", "passages"
        return {"scores": result.table()} | {name: getattr(result, name).table() for name in names}

    write_result(result, json=json, output=output, to_json=to_json)
    if json:
        return
    if result.by is None:
        print(result)
    else:
        print_escaped(result.summary)
    omitted = ["measure"] if len(result.measures) == 1 else []
    _print_section(result.means.table(), omitted)
    _print_section(result.slopes.table(), omitted)
    for (measure, end), passages in groupby(result.passages, attrgetter("measure", "end")):
        print()
        print_escaped(f"{end.capitalize()} scores for {measure}:")
        for passage in passages:
            text = textwrap.shorten(passage.text, _MAX_PASSAGE_LENGTH, placeholder="…")
            print_escaped(f"  {passage.score:+.1f} (document {passage.document}) {text}")


@add_options(_KEYNESS_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def plot_keyness(
    sources: Sources,
    by: ComparedField,
    output: FigureOutput,
    topn: WordsPerGroup = 10,
    title: Title = None,
    **options: Any,
) -> None:
    """Plot each group's keywords."""
    corpus, options = _parse_arguments(sources, options, output)
    result = wordvane.compute_keyness(corpus, by, **options)
    wordvane.plot_keyness(result, output, topn=topn, title=title)


@add_options(_FREQUENCY_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def plot_frequencies(
    sources: Sources,
    terms: TermsArgument,
    output: FigureOutput,
    title: Title = None,
    **options: Any,
) -> None:
    """Plot the rates of terms by group or period."""
    corpus, options = _parse_arguments(sources, options | {"terms": terms}, output)
    wordvane.plot_frequencies(wordvane.compute_frequencies(corpus, **options), output, title=title)


@add_options(_SCORE_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def plot_scores(
    sources: Sources,
    output: FigureOutput,
    topn: Annotated[
        int, typer.Option("--topn", "-n", help="Without --by, the documents at each end.")
    ] = 10,
    title: Title = None,
    **options: Any,
) -> None:
    """Plot document scores by group or period."""
    corpus, options = _parse_arguments(sources, options, output)
    wordvane.plot_scores(
        wordvane.score_documents(corpus, **options), output, topn=topn, title=title
    )


def _parse_arguments(
    sources: list[str], options: dict[str, Any], output: str | None
) -> tuple[CorpusSource, dict[str, Any]]:
    corpus, options = parse_corpus_arguments(sources, options, output)
    parse_design_options(options)
    if "axis" in options:
        options["axis"] = parse_axis(options["axis"], options.get("encoding"))
    if "terms" in options:
        options["terms"] = parse_terms(options["terms"], options.get("encoding"))
    return corpus, options


def _print_section(rows: list[ResultRow], omitted: Container[str] = ()) -> None:
    """Print a table after a blank line, without the `omitted` and the empty columns."""
    if rows:
        print()
        columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        print_records(rows, [name for name in columns if name not in omitted])
