"""The commands that analyze one model's words, or compare two models."""

from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_escaped, print_status, print_table
from wordvane.cli.output import check_output, print_word_table, save_result, write_result
from wordvane.cli.parameters import (
    Encoding,
    Json,
    Model,
    ModelOutput,
    Seed,
    TableOutput,
    add_options,
    make_flag,
)
from wordvane.cli.term_arguments import collect_terms
from wordvane.cli.word_arguments import (
    PROJECTION_FLAGS,
    OptionalWords,
    WordLimit,
    WordsFile,
    collect_words,
    parse_projection_options,
)
from wordvane.io.tables.csv_writer import check_table_path
from wordvane.results import mark_composed_words
from wordvane.utils.validation import check_integer

SecondModel = Annotated[str, typer.Argument(help="Another model.")]


@add_options(PROJECTION_FLAGS)
def project(
    model: Model,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    output: TableOutput = None,
    encoding: Encoding = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Reduce dimensionality with PCA, t-SNE, UMAP or axes.

    It gives coordinates to the listed words, or to all words.
    """
    check_table_path(output, model, words_file)
    vectors = wordvane.load(model)
    selected_words = collect_words(vectors, words, words_file, encoding)
    projection = wordvane.project(vectors, selected_words, **parse_projection_options(options))
    write_result(projection, json=json, output=output, to_json=projection.as_dict)
    if not json and output is None:
        points = zip(projection.words, projection.coordinates.tolist(), strict=True)
        rows = [[word, *coordinates] for word, coordinates in points]
        print_word_table(rows, projection.composed, ["word", *projection.axis_labels])


def clusters(
    model: Model,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    within: WordLimit = None,
    groups: Annotated[int | None, typer.Option(help="The number of clusters.")] = None,
    topn: Annotated[int, typer.Option("--topn", "-n", help="Words to print per cluster.")] = 8,
    seed: Seed = 0,
    output: TableOutput = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Cluster the listed words, or all words, with k-means."""
    check_table_path(output, model, words_file)
    check_integer("topn", topn, 1)
    vectors = wordvane.load(model)
    selected_words = collect_words(vectors, words, words_file, encoding)
    result = wordvane.clusters(vectors, selected_words, groups=groups, within=within, seed=seed)

    def to_json() -> list[dict[str, object]]:
        return [cluster._asdict() | {"centre": cluster.centre.tolist()} for cluster in result]

    write_result(result, json=json, output=output, to_json=to_json)
    if json:
        return
    rows = []
    for number, cluster in enumerate(result, 1):
        central_words = mark_composed_words(cluster.words[:topn], result.composed)
        rows.append([number, len(cluster.words), ", ".join(central_words)])
    print_table(rows, ["cluster", "words", "most central"])


@add_options(
    topn=make_flag(int, "The number of words to list (20).", "--topn", "-n"),
    neighbors=make_flag(int, "The number of nearest neighbors to list per model (10)."),
    min_count=make_flag(int, "A word's minimum frequency in each corpus; usually 20."),
    within=make_flag(int, "Compare the N most frequent shared words (10,000)."),
)
def compare(
    first: Model,
    second: SecondModel,
    words: OptionalWords = None,
    words_file: WordsFile = None,
    output: TableOutput = None,
    encoding: Encoding = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Detect semantic change between two models.

    It lists the words whose meaning differs most, or reports on the listed words, patterns
    such as 'immigr*', or named lists such as 'NAME=A,B;NAME=C'.
    """
    check_table_path(output, first, second, words_file)
    first_vectors, second_vectors = wordvane.load(first), wordvane.load(second)
    selected_words = collect_terms(first_vectors, words, words_file, encoding)
    comparison = wordvane.compare(first_vectors, second_vectors, selected_words, **options)
    write_result(comparison, json=json, output=output, to_json=comparison.as_dict)
    if not json:
        _print_comparison(comparison)


def align(
    source: Model,
    target: SecondModel,
    output: ModelOutput,
    pairs: Annotated[
        str | None,
        typer.Option(help="A bilingual dictionary, with a source and a target word per line."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Align a model with another by orthogonal Procrustes."""
    check_output(output, inputs=[pairs, target])
    aligned = wordvane.align(
        wordvane.load(source), wordvane.load(target), pairs=pairs, encoding=encoding
    )
    save_result(aligned, output)
    fit = aligned.metadata["alignment"]
    print_status(f"Aligned on {fit['anchors']:,} words.")
    if fit["held_out"]:
        print_status(
            f"On {fit['held_out']:,} held-out words, precision@1 is {fit['precision']:.0%} among "
            f"{fit['candidates']:,} candidates, and the mean cosine is {fit['mean_cosine']:.3f}."
        )


def _print_comparison(comparison: wordvane.Comparison) -> None:
    min_count = comparison.min_count
    condition = f" (with a frequency of at least {min_count})" if min_count > 1 else ""
    print(f"Compared {len(comparison.words):,} of {comparison.shared:,} shared words{condition}.")
    print(f"On average, {comparison.overlap:.0%} of a word's neighbors are the same in both.")
    print(
        "Noise alone can give scores of about 6. For p-values, run wordvane contrast on the text."
    )
    for shift in comparison.shifts:
        print()
        print_escaped(
            f"{shift.word}  (score {shift.score:.1f}, distance {shift.distance:.2f}, "
            f"overlap {shift.overlap:.0%})"
        )
        _print_neighbors("first", shift.first_count, shift.first_neighbors)
        _print_neighbors("second", shift.second_count, shift.second_neighbors)


def _print_neighbors(label: str, count: int | None, neighbors: list[wordvane.Neighbor]) -> None:
    frequency = "" if count is None else f"{count:>9,}×"
    print_escaped(f"  {label:<6}{frequency}  {', '.join(neighbor.word for neighbor in neighbors)}")
