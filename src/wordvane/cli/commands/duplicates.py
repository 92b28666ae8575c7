"""The command that finds and drops near-duplicate documents."""

from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_escaped
from wordvane.cli.corpus_arguments import (
    CORPUS_FLAGS,
    RESOURCE_FLAGS,
    Sources,
    parse_corpus_arguments,
)
from wordvane.cli.output import print_records, write_result
from wordvane.cli.parameters import Json, TableOutput, add_options, make_flag
from wordvane.io.tables.csv_writer import check_table_path

_THRESHOLD_FLAG = make_flag(
    float, "The minimum Jaccard similarity of two documents' 5-grams (0.8)."
)


@add_options(CORPUS_FLAGS, RESOURCE_FLAGS, threshold=_THRESHOLD_FLAG)
def find_duplicates(
    sources: Sources,
    drop_duplicates: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Save the corpus without them, as a .safetensors file."),
    ] = None,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Find documents that are nearly the same, such as reprints."""
    check_table_path(output)
    if drop_duplicates is not None:
        parse_corpus_arguments(sources, options, drop_duplicates)
    corpus, options = parse_corpus_arguments(sources, options, output)
    result = wordvane.find_duplicates(corpus, **options)
    write_result(result, json=json, output=output)
    if drop_duplicates is not None:
        result.drop_duplicates().save(drop_duplicates)
    if not json:
        print_escaped(result.summary)
        if output is None and (rows := result.table()):
            print_records(rows, list(rows[0]))
