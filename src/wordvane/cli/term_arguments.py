"""Parsing of the terms that are given on the command line."""

import json
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from wordvane.cli.word_arguments import collect_words, is_word_list_file
from wordvane.exceptions import FileError

if TYPE_CHECKING:
    from wordvane.vectors.word_patterns import Terms

TERMS_SYNTAX = (
    "a word, a phrase or a pattern such as 'immigr*'; several, comma-separated; named lists as "
    "'NAME=A,B;NAME=C'; a word list file; or a .json file of named lists"
)


def parse_terms(argument: str, encoding: str | None) -> Terms:
    """Read the file that `argument` names, or else parse it as `TERMS_SYNTAX` describes."""
    from wordvane.io.streams import read_lines
    from wordvane.io.word_lists import read_word_list
    from wordvane.vectors.word_patterns import parse_term_syntax

    if argument.lower().endswith(".json"):
        try:
            terms: Terms = json.loads("\n".join(read_lines(argument, encoding)))
        except json.JSONDecodeError as error:
            raise FileError(f"{argument} is not valid JSON: {error}") from error
        return terms
    if is_word_list_file(argument):
        return read_word_list(argument, encoding)
    return parse_term_syntax(argument)


def collect_terms(
    vocabulary: Container[str],
    arguments: Sequence[str] | None,
    path: str | None,
    encoding: str | None,
) -> Terms | None:
    """Return the result of `collect_words`, with any named lists in the arguments or the file."""
    from wordvane.vectors.word_patterns import group_queries

    arguments = arguments or ()
    named_lists = [item for item in arguments if "=" in item and item not in vocabulary]
    plain_arguments = [item for item in arguments if item not in named_lists]
    if path and path.lower().endswith(".json"):
        named_lists.append(path)
        path = None
    words = collect_words(vocabulary, plain_arguments, path, encoding)
    if not named_lists:
        return words
    queries_by_name = group_queries(parse_repeated_terms(named_lists, encoding))
    return {word: [word] for word in words or ()} | queries_by_name


def parse_repeated_terms(arguments: Sequence[str], encoding: str | None) -> Terms:
    """Parse the values of a repeatable flag, and join their terms."""
    from wordvane.vectors.word_patterns import group_queries

    queries_by_name: dict[str, list[str]] = {}
    for argument in arguments:
        for name, queries in group_queries(parse_terms(argument, encoding)).items():
            queries_by_name.setdefault(name, []).extend(queries)
    has_named_list = any(set(queries) != {name} for name, queries in queries_by_name.items())
    return queries_by_name if has_named_list else list(queries_by_name)
