"""The commands that test how words are used in a corpus, with confidence intervals."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_escaped, print_table
from wordvane.cli.corpus_arguments import (
    CORPUS_FLAGS,
    RESOURCE_FLAGS,
    Sources,
    parse_corpus_arguments,
)
from wordvane.cli.design_arguments import DESIGN_FLAGS, parse_design_options
from wordvane.cli.output import print_records, write_result
from wordvane.cli.parameters import Json, TableOutput, add_options, make_flag
from wordvane.cli.term_arguments import TERMS_SYNTAX, parse_repeated_terms, parse_terms
from wordvane.cli.word_arguments import AXIS_SYNTAX, parse_axis
from wordvane.io.tables.csv_writer import check_table_path

if TYPE_CHECKING:
    from wordvane.corpus.snippets import Snippet
    from wordvane.options.corpus import CorpusSource

GroupField = Annotated[
    str, typer.Option(help="The document metadata field to group by, such as party or year.")
]
TargetWord = Annotated[str, typer.Argument(help=f"What to analyze: {TERMS_SYNTAX}.")]
_SNIPPET_WIDTH = 60

_TOPN_FLAG = make_flag(int, "The number of nearest neighbors to list (10).", "--topn", "-n")
OCCURRENCE_FLAGS = {
    "cluster": DESIGN_FLAGS["cluster"],
    "seed": make_flag(int, "The random seed, for reproducible results."),
    "bins": DESIGN_FLAGS["bins"],
    "vectors": make_flag(str, "The embeddings to use. By default they are trained on the corpus."),
    "window": make_flag(int, "The context window of an occurrence, in words on each side."),
}
TREND_FLAGS = {
    "axis": make_flag(str, f"A semantic axis to measure along: {AXIS_SYNTAX}."),
    "similar_to": make_flag(list[str], "Terms to measure similarity with, as in WORD. Repeatable."),
    "group": make_flag(str, "A document field, such as party: each value has its own line."),
    "controls": DESIGN_FLAGS["controls"],
    "subtract_drift": make_flag(bool, "Subtract the drift that all words share. On by default."),
    **OCCURRENCE_FLAGS,
    "topn": _TOPN_FLAG,
}
SENSES_FLAGS = {
    "groups": make_flag(int, "The number of senses. By default it is estimated."),
    "by": make_flag(str, "A document field by which to break down each sense's frequency."),
    **OCCURRENCE_FLAGS,
    "topn": _TOPN_FLAG,
}


@add_options(TREND_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def trend(
    sources: Sources,
    word: TargetWord,
    by: GroupField,
    output: TableOutput = None,
    tests: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the tests to a .csv or .tsv file.")
    ] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Track a word's semantic change over time or groups.

    This is a diachronic analysis, with a confidence interval for each period and a test of each
    slope.
    """
    check_table_path(output, word)
    check_table_path(tests, word, output, *sources)
    corpus, options = parse_analysis_arguments(sources, options, output)
    result = wordvane.trend(corpus, parse_terms(word, options.get("encoding")), by, **options)
    if tests is not None:
        result.tests.save(tests)
    write_result(result, json=json, output=output)
    if json:
        return
    print_escaped(result.summary)
    for rows in filter(None, (result.table(), result.tests.table())):
        columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        print()
        print_records(rows, [name for name in columns if name != "sentence"])


@add_options(SENSES_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def senses(
    sources: Sources,
    word: TargetWord,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Cluster a word's occurrences (word sense induction)."""
    check_table_path(output, word)
    corpus, options = parse_analysis_arguments(sources, options, output)
    result = wordvane.senses(corpus, parse_terms(word, options.get("encoding")), **options)
    write_result(result, json=json, output=output)
    if json:
        return
    print_escaped(result.summary)
    for number, sense in enumerate(result.senses, 1):
        stability = "" if sense.stability is None else f", stability {sense.stability:.2f}"
        heading = f"{number} ({sense.share:.0%}, {sense.uses:,} occurrences{stability})"
        print_examples(heading, [neighbor.word for neighbor in sense.neighbors], sense.sentences)
    if result.by is not None:
        print()
        rows = [
            [group, number, *sense.shares[group]]
            for group in result.groups
            for number, sense in enumerate(result.senses, 1)
        ]
        print_table(rows, [result.by, "sense", "share", "low", "high"])


def parse_analysis_arguments(
    sources: list[str], options: dict[str, Any], output: str | None
) -> tuple[CorpusSource, dict[str, Any]]:
    """Extend `parse_corpus_arguments` to the flags of `contrast`, `trend` and `senses`."""
    corpus, options = parse_corpus_arguments(sources, options, output)
    encoding = options.get("encoding")
    if "words" in options:
        options["words"] = parse_terms(options["words"], encoding)
    if "similar_to" in options:
        options["similar_to"] = parse_repeated_terms(options["similar_to"], encoding)
    if "axis" in options:
        options["axis"] = parse_axis(options["axis"], encoding)
    parse_design_options(options)
    return corpus, options


def print_examples(heading: str, words: list[str], snippets: list[Snippet]) -> None:
    """Print a heading with its context words, and each snippet on a line."""
    print_escaped(f"  {heading}: {', '.join(words)}")
    for snippet in snippets:
        truncated = snippet.truncate_context(_SNIPPET_WIDTH)
        print_escaped(f"      {truncated.left}[{truncated.word}]{truncated.right}")
