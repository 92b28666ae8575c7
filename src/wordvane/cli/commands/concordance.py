"""The keyword-in-context command."""

import math
from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_json, print_status, print_table
from wordvane.cli.corpus_arguments import CORPUS_FLAGS, RESOURCE_FLAGS, parse_corpus_arguments
from wordvane.cli.parameters import Json, TableOutput, add_options
from wordvane.cli.term_arguments import TERMS_SYNTAX, parse_terms
from wordvane.io.tables.csv_writer import check_table_path
from wordvane.utils.formatting import escape_unprintable

_TERMINAL_CONTEXT_WIDTH = 40
_TEXT_COLUMNS = ("left", "word", "right")


@add_options(CORPUS_FLAGS, RESOURCE_FLAGS)
def concordance(
    source: Annotated[
        str, typer.Argument(metavar="CORPUS", help="A file, directory, glob or URL.")
    ],
    query: Annotated[list[str], typer.Argument(help=f"What to find: {TERMS_SYNTAX}.")],
    limit: Annotated[
        int, typer.Option("--limit", "-n", help="The maximum number of occurrences; 0 for all.")
    ] = 50,
    width: Annotated[
        int | None,
        typer.Option(
            help="Characters of context on each side: 40, or 120 with --output or --json."
        ),
    ] = None,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Show a keyword in context (KWIC), as it was written."""
    check_table_path(output, *query)
    corpus, options = parse_corpus_arguments([source], options, output)
    if width is not None:
        options["width"] = width
    elif not (json or output):
        options["width"] = _TERMINAL_CONTEXT_WIDTH
    terms = parse_terms(" ".join(query), options.get("encoding"))
    result = wordvane.concordance(corpus, terms, limit=limit or None, **options)
    if output is not None:
        result.save(output)
        print_status(f"Wrote {output}: {len(result):,} occurrences.")
    if json:
        print_json([_replace_nan(row) for row in result.table()])
    elif output is None:
        _print_aligned(result)


def _replace_nan(row: dict[str, object]) -> dict[str, object]:
    """Replace NaN, which JSON cannot represent, with None."""
    return {
        name: None if isinstance(value, float) and math.isnan(value) else value
        for name, value in row.items()
    }


def _print_aligned(result: wordvane.Concordance) -> None:
    """Print the occurrences with their keywords in one column."""
    rows = result.table()
    if not rows:
        print_status(f"{result.query!r} does not occur.")
        return
    field_names = [name for name in rows[0] if name not in _TEXT_COLUMNS]
    left_widths = [len(escape_unprintable(snippet.left)) for snippet in result]
    keyword_column = max(left_widths)
    lines = [
        [" " * (keyword_column - left_width) + str(snippet), *(row[name] for name in field_names)]
        for snippet, left_width, row in zip(result, left_widths, rows, strict=True)
    ]
    print_table(lines, ["", *field_names])
