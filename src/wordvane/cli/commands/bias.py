"""The commands for semantic axes, and for bias in word embeddings."""

from typing import Annotated

import typer

import wordvane
from wordvane.cli.commands.plotting import FigureOutput, Title
from wordvane.cli.console import print_escaped
from wordvane.cli.output import check_output, print_word_table, save_result, write_result
from wordvane.cli.parameters import Encoding, Json, Model, ModelOutput, Seed, TableOutput
from wordvane.cli.word_arguments import (
    AXIS_SYNTAX,
    WORD_LIST_SYNTAX,
    OptionalWords,
    WordLimit,
    WordsFile,
    collect_words,
    parse_axis,
    parse_word_list,
)
from wordvane.exceptions import Option, SettingError
from wordvane.io.tables.csv_writer import check_table_path

AxisArgument = Annotated[str, typer.Argument(help=f"The axis: {AXIS_SYNTAX}.")]
WordsPerPole = Annotated[
    int | None,
    typer.Option("--topn", "-n", help="Words to show at each pole: 10, or all those given."),
]
_DEFAULT_WORDS_PER_POLE = 10


def weat(
    model: Model,
    x: Annotated[str, typer.Argument(help=f"The first target words: {WORD_LIST_SYNTAX}.")],
    y: Annotated[str, typer.Argument(help="The second target words.")],
    a: Annotated[str, typer.Argument(help="The first attribute words.")],
    b: Annotated[str, typer.Argument(help="The second attribute words.")],
    permutations: Annotated[
        int, typer.Option(help="The maximum number of permutations for the p-value.")
    ] = 20_000,
    seed: Seed = 0,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Measure bias with the Word Embedding Association Test.

    It tests whether X is associated with A, and Y with B.
    """
    word_lists = [parse_word_list(argument, encoding) for argument in (x, y, a, b)]
    result = wordvane.weat(wordvane.load(model), *word_lists, permutations=permutations, seed=seed)
    write_result(result, json=json, to_json=result._asdict)
    if json:
        return
    test_type = "exact" if result.exact else f"from {permutations:,} random permutations"
    print(f"effect size {result.effect_size:.4f}, one-sided p = {result.p_value:.3g} ({test_type})")
    print(f"95% confidence interval over the words: {result.low:.2f} to {result.high:.2f}\n")
    rows = [[row["word"], row["set"], row["association"]] for row in result.table()]
    print_word_table(rows, result.composed, ["word", "set", "A - B"])


def rank_words(
    model: Model,
    axis: AxisArgument,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    topn: WordsPerPole = None,
    within: WordLimit = None,
    encoding: Encoding = None,
    output: TableOutput = None,
    json: Json = False,
) -> None:
    """Rank words along a semantic axis, from TO down to FROM."""
    check_table_path(output, axis, words_file)
    parsed_axis, vectors = parse_axis(axis, encoding), wordvane.load(model)
    selected_words = collect_words(vectors, words, words_file, encoding)
    ranking = _rank_selected_words(vectors, parsed_axis, selected_words, topn, within)
    write_result(ranking, json=json, output=output)
    if json:
        return
    if ranking.intervals:
        rows = [(word, *estimate) for word, estimate in ranking.intervals.items()]
        print_word_table(rows, ranking.composed, ["word", "cosine", "low", "high"])
    else:
        print_word_table(ranking, ranking.composed, ["word", "cosine"])


def evaluate_axis(
    model: Model,
    axis: AxisArgument,
    encoding: Encoding = None,
    output: TableOutput = None,
    json: Json = False,
) -> None:
    """Check how well the seed words of an axis agree."""
    check_table_path(output, axis)
    parsed_axis = parse_axis(axis, encoding)
    result = wordvane.evaluate_axis(wordvane.load(model), parsed_axis)
    write_result(result, json=json, output=output)
    if not json:
        print_escaped(result.summary)
        print()
        print_word_table(result.seeds, result.composed, result.seeds[0]._fields)


def plot_axis(
    model: Model,
    axis: AxisArgument,
    output: FigureOutput,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    topn: WordsPerPole = None,
    within: WordLimit = None,
    seeds: Annotated[
        bool, typer.Option("--seeds", help="Plot the agreement of the seeds instead of words.")
    ] = False,
    encoding: Encoding = None,
    title: Title = None,
) -> None:
    """Plot words along an axis, or its seeds' agreement."""
    parsed_axis, vectors = parse_axis(axis, encoding), wordvane.load(model)
    selected_words = collect_words(vectors, words, words_file, encoding)
    if not seeds:
        ranking = _rank_selected_words(vectors, parsed_axis, selected_words, topn, within)
        wordvane.plot_axis(ranking, output, title=title)
    elif (selected_words, topn, within) == (None, None, None):
        wordvane.plot_axis(wordvane.evaluate_axis(vectors, parsed_axis), output, title=title)
    else:
        flags = Option("topn"), " or ", Option("within")
        raise SettingError(Option("seeds"), " does not take words, ", *flags)


def remove_direction(
    model: Model,
    axes: Annotated[list[str], typer.Argument(help=f"The axes, each {AXIS_SYNTAX}.")],
    output: ModelOutput,
    keep: Annotated[
        str | None, typer.Option(help=f"Words to leave unchanged: {WORD_LIST_SYNTAX}.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Debias a model by projecting out one or more axes."""
    check_output(output, inputs=[keep, *axes])
    parsed_axes = [parse_axis(axis, encoding) for axis in axes]
    unchanged_words = parse_word_list(keep, encoding) if keep else []
    debiased = wordvane.remove_direction(wordvane.load(model), parsed_axes, keep=unchanged_words)
    save_result(debiased, output)


def _rank_selected_words(
    vectors: wordvane.Vectors,
    axis: wordvane.Axis,
    words: list[str] | None,
    topn: int | None,
    within: int | None,
) -> wordvane.Ranking:
    if topn is None and words is None:
        topn = _DEFAULT_WORDS_PER_POLE
    return wordvane.rank_words(vectors, axis, words, topn=topn, within=within)
