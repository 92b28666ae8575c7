"""The commands that query embeddings or co-occurrence counts."""

import re
from collections.abc import Container, Sequence
from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_json, print_status, print_table
from wordvane.cli.output import print_word_table, report_composed_words, write_result
from wordvane.cli.parameters import RULE_FLAG, Encoding, Json, Model, Topn, add_options, make_flag
from wordvane.cli.word_arguments import WORD_LIST_SYNTAX, parse_word_list, split_word_arguments
from wordvane.exceptions import SettingError
from wordvane.results import mark_composed_words

QueryWords = Annotated[list[str], typer.Argument(metavar="WORD...", show_default=False)]
CountsFile = Annotated[
    str, typer.Argument(metavar="COUNTS", help="A co-occurrence matrix saved by count.")
]
SearchScope = Annotated[
    str | None,
    typer.Option(help=f"Search only the first N words, or these words: {WORD_LIST_SYNTAX}."),
]
_INTEGER = re.compile(r"-?(?:\d+|\d{1,3}(?:,\d{3})+)")


@add_options(metric=make_flag(str, "cosine (the default) or euclidean."))
def neighbors(
    model: Model,
    words: QueryWords,
    topn: Topn = 10,
    within: SearchScope = None,
    encoding: Encoding = None,
    json: Json = False,
    **options: Any,
) -> None:
    """List the most similar words (nearest neighbors)."""
    scope = _parse_scope(within, encoding)
    vectors = wordvane.load(model)
    words = split_word_arguments(words, vectors.__contains__)
    _print_neighbor_lists(words, vectors.neighbors(words, topn, within=scope, **options), json=json)


def similarity(model: Model, a: str, b: str, json: Json = False) -> None:
    """Print the cosine similarity and distances of two words."""
    vectors = wordvane.load(model)
    a, b = _parse_single_words(vectors, a, b)
    scores = {
        "similarity": vectors.similarity(a, b),
        "cosine_distance": vectors.distance(a, b),
        "euclidean_distance": vectors.distance(a, b, "euclidean"),
    }
    composed_fields = report_composed_words(vectors.composed([a, b]))
    if json:
        print_json({"a": a, "b": b, **scores, **composed_fields})
    else:
        print_table((name.replace("_", " "), score) for name, score in scores.items())


@add_options(rule=RULE_FLAG)
def analogy(
    model: Model,
    a: str,
    b: str,
    c: str,
    topn: Topn = 1,
    within: SearchScope = None,
    encoding: Encoding = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Solve the word analogy "A is to B as C is to ?"."""
    scope = _parse_scope(within, encoding)
    vectors = wordvane.load(model)
    a, b, c = _parse_single_words(vectors, a, b, c)
    answers = vectors.analogy(a, b, c, topn=topn, within=scope, **options)
    write_result(answers, json=json)
    if not json:
        print_word_table(answers, answers.composed)


def calculate(
    model: Model,
    expression: Annotated[list[str], typer.Argument(help='A sum, such as "king - man + woman".')],
    topn: Topn = 10,
    json: Json = False,
) -> None:
    """Do vector arithmetic, such as "king - man + woman"."""
    vectors, text = wordvane.load(model), " ".join(expression)
    terms = wordvane.parse_expression(vectors, text)
    result = wordvane.calculate(vectors, text, topn)
    composed_fields = report_composed_words(result.composed)
    if json:
        print_json([neighbor._asdict() | composed_fields for neighbor in result])
        return
    print_status("Parsed as: " + " ".join(f"{weight:+g} × {word!r}" for word, weight in terms))
    print_table(result, ("word", "score"))


def doesnt_match(model: Model, words: QueryWords, json: Json = False) -> None:
    """Print the outlier among words (the odd one out)."""
    vectors = wordvane.load(model)
    words = split_word_arguments(words, vectors.__contains__)
    outlier = vectors.doesnt_match(words)
    composed_fields = report_composed_words(vectors.composed(words))
    if json:
        print_json({"word": outlier, **composed_fields})
    else:
        print_word_table([[outlier]], vectors.composed([outlier]))


@add_options(measure=make_flag(str, "The association measure: dice (the default), pmi or count."))
def collocates(
    counts: CountsFile, words: QueryWords, topn: Topn = 10, json: Json = False, **options: Any
) -> None:
    """List each word's collocations in saved counts."""
    cooccurrences = wordvane.load_counts(counts)
    words = split_word_arguments(words, cooccurrences.__contains__)
    collocate_lists = [cooccurrences.collocates(word, topn, **options) for word in words]
    _print_neighbor_lists(words, collocate_lists, json=json)


def table(
    counts: CountsFile,
    words: Annotated[list[str] | None, typer.Argument(help="The words; by default all.")] = None,
    json: Json = False,
) -> None:
    """Print a co-occurrence matrix as a labeled table."""
    cooccurrences = wordvane.load_counts(counts)
    selected_words = split_word_arguments(words or (), cooccurrences.__contains__)
    submatrix = cooccurrences.table(selected_words or None)
    if json:
        print_json({"words": submatrix.words, "values": submatrix.values.tolist()})
    else:
        print_table(submatrix.rows())


def _parse_single_words(vocabulary: Container[str], *arguments: str) -> list[str]:
    """Return exactly one word per argument, without separating commas."""
    words = split_word_arguments(arguments, vocabulary.__contains__)
    if len(words) != len(arguments):
        raise SettingError(f"expected {len(arguments)} words, not {', '.join(words)}")
    return words


def _parse_scope(argument: str | None, encoding: str | None) -> int | list[str] | None:
    if argument is None:
        return None
    if _INTEGER.fullmatch(argument):
        return int(argument.replace(",", ""))
    return parse_word_list(argument, encoding)


def _print_neighbor_lists(
    words: Sequence[str], neighbor_lists: Sequence[wordvane.Neighbors], *, json: bool
) -> None:
    results = list(zip(words, neighbor_lists, strict=True))
    composed = list(dict.fromkeys(word for result in neighbor_lists for word in result.composed))
    report_composed_words(composed)
    if json:
        print_json({word: result.table() for word, result in results})
        return
    rows = [
        [*mark_composed_words([word, neighbor.word], composed), neighbor.score]
        for word, result in results
        for neighbor in result
    ]
    # The column of query words is redundant if there is only one.
    print_table(rows if len(words) > 1 else [row[1:] for row in rows])
