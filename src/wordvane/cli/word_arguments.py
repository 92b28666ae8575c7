"""Parsing of the word lists and semantic axes that are given on the command line."""

import os
from collections.abc import Callable, Container, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordvane.cli.parameters import make_flags
from wordvane.options.projection import ProjectionOptions

if TYPE_CHECKING:
    from wordvane.vectors.axis import Axis

AXIS_SYNTAX = (
    "FROM:TO, such as man:woman or man,he:woman,she; pairs, as man:woman,he:she; or a file of pairs"
)
WORD_LIST_SYNTAX = "a file, or comma-separated words"

OptionalWords = Annotated[list[str] | None, typer.Argument(help="The words.", show_default=False)]
WordsFile = Annotated[
    str | None, typer.Option("--words", metavar="FILE", help="A file that lists words.")
]
WordLimit = Annotated[int | None, typer.Option("--within", help="Use only the first N words.")]
PROJECTION_FLAGS = make_flags(
    ProjectionOptions, syntax={"axes": f"Repeat for each axis: {AXIS_SYNTAX}."}
)

_WORD_LIST_EXTENSIONS = (".txt", ".csv", ".tsv", ".gz")


def split_word_arguments(arguments: Iterable[str], is_known: Callable[[str], bool]) -> list[str]:
    """Split arguments at commas, except within a number or a word for which `is_known` is true."""
    from wordvane.vectors.word_patterns import LIST_SEPARATOR

    words = []
    for argument in arguments:
        is_list = "," in argument and not is_known(argument)
        items = [item for item in LIST_SEPARATOR.split(argument) if item] if is_list else []
        words += items or [argument]
    return words


def collect_words(
    vocabulary: Container[str],
    arguments: Sequence[str] | None,
    path: str | None,
    encoding: str | None,
) -> list[str] | None:
    """Return the words in `arguments` and in the file at `path`, or None if there are none."""
    from wordvane.io.word_lists import read_word_list

    file_words = read_word_list(path, encoding) if path else ()
    return [*split_word_arguments(arguments or (), vocabulary.__contains__), *file_words] or None


def parse_word_list(argument: str, encoding: str | None) -> list[str]:
    """Read the file or URL that `argument` names, or else split `argument` at commas."""
    from wordvane.io.word_lists import read_word_list

    if is_word_list_file(argument):
        return read_word_list(argument, encoding)
    return [word.strip() for word in argument.split(",") if word.strip()]


def is_word_list_file(argument: str) -> bool:
    """Return whether `argument` names a file or a URL, rather than words."""
    from wordvane.io.streams import is_url

    has_extension = argument.lower().endswith(_WORD_LIST_EXTENSIONS)
    return has_extension or is_url(argument) or os.path.isfile(argument)


def parse_axis(argument: str, encoding: str | None = None) -> Axis:
    """Parse a semantic axis, or read its pairs from the file that `argument` names."""
    from wordvane.evaluation.word_tables import read_word_pairs
    from wordvane.vectors.axis import Axis
    from wordvane.vectors.axis_syntax import parse_axis_text

    if is_word_list_file(argument):
        return Axis.from_pairs(read_word_pairs(argument, encoding))
    return parse_axis_text(argument)


def parse_projection_options(options: dict[str, Any]) -> dict[str, Any]:
    """Convert the values of `PROJECTION_FLAGS` to keyword arguments of `project`."""
    return options | {"axes": [parse_axis(axis) for axis in options.get("axes", ())] or None}
