"""The commands that test words for group differences, and that bootstrap a model."""

from functools import partial
from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.commands.corpus_analysis import (
    OCCURRENCE_FLAGS,
    GroupField,
    parse_analysis_arguments,
    print_examples,
)
from wordvane.cli.commands.training import TRAIN_FLAGS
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
from wordvane.cli.word_arguments import WORD_LIST_SYNTAX
from wordvane.io.tables.csv_writer import check_table_path
from wordvane.utils.validation import check_integer

_DEFAULT_PRINTED_WORDS = 20

CONTRAST_FLAGS = {
    **OCCURRENCE_FLAGS,
    "words": make_flag(str, f"What to test: {TERMS_SYNTAX}. By default, all words."),
    "controls": DESIGN_FLAGS["controls"],
    "min_documents": make_flag(int, "A word's minimum document frequency per group (5)."),
    "method": make_flag(str, "weighted (the default), or alc for conText's embedding regression."),
    "transform": make_flag(
        str, "alc: the matrix, as .npy or rows of numbers. By default it is fitted."
    ),
}
# A checkpoint records a single run, so it does not apply to replicates.
_BOOTSTRAP_FLAGS = {name: flag for name, flag in TRAIN_FLAGS.items() if name != "checkpoint"}


@add_options(CONTRAST_FLAGS, CORPUS_FLAGS, RESOURCE_FLAGS)
def contrast(
    sources: Sources,
    by: GroupField,
    topn: Annotated[
        int | None,
        typer.Option(
            "--topn", "-n", help="Words to keep: by default all, with 20 discoveries printed."
        ),
    ] = None,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Test which words differ in meaning between groups.

    Each word gets an effect size, a confidence interval, a p-value and a q-value.
    """
    check_table_path(output)
    if topn is not None:
        check_integer("topn", topn, 1)
    corpus, options = parse_analysis_arguments(sources, options, output)
    result = wordvane.contrast(corpus, by=by, **options)
    write_result(result if topn is None else result.head(topn), json=json, output=output)
    if not json:
        # Unless they were asked for, words that are not significant would read as findings.
        printed_count = len(result) if "words" in options else result.significant_count
        _print_contrast(result, topn or min(printed_count, _DEFAULT_PRINTED_WORDS))


@add_options(_BOOTSTRAP_FLAGS, cluster=DESIGN_FLAGS["cluster"])
def bootstrap(
    sources: Sources,
    similarity: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The cosine similarity of two terms. Repeatable."),
    ] = None,
    neighbors: Annotated[
        str | None,
        typer.Option(help=f"The stability of each term's top 10 neighbors: {TERMS_SYNTAX}."),
    ] = None,
    weat: Annotated[
        tuple[str, str, str, str] | None,
        typer.Option(
            metavar="X Y A B", help=f"The WEAT effect size. Each list is {WORD_LIST_SYNTAX}."
        ),
    ] = None,
    replicates: Annotated[int, typer.Option(help="The number of models to train.")] = 100,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Get confidence intervals by retraining on resamples."""
    check_table_path(output, neighbors, *(weat or ()))
    corpus, options = parse_corpus_arguments(sources, options, output)
    parse_design_options(options)
    parse_argument = partial(parse_terms, encoding=options.get("encoding"))
    result = wordvane.bootstrap(
        corpus,
        replicates=replicates,
        similarity=list(map(parse_argument, similarity)) if similarity else None,
        neighbors=parse_argument(neighbors) if neighbors else None,
        weat=list(map(parse_argument, weat)) if weat else None,
        **options,
    )
    write_result(result, json=json, output=output)
    if not json:
        print_escaped(result.summary)
        rows = result.table()
        print_records(rows, list(rows[0]))


def _print_contrast(result: wordvane.Contrast, word_count: int) -> None:
    print_escaped(result.summary)
    differences = result.differences[:word_count]
    evidence_list = result.evidence([row.word for row in differences], sentences=1)
    for index, (row, evidence) in enumerate(zip(differences, evidence_list, strict=True)):
        effect = f"{row.effect:.2f} ({row.low:.2f} to {row.high:.2f})"
        remark = "" if index < result.significant_count else " (not significant)"
        print()
        print_escaped(f"{row.word}  {effect}, p {row.p:.2g}, q {row.q:.2g}{remark}")
        for group in result.groups:
            if occurrence_count := row.uses.get(group):
                sizes = f"{occurrence_count:,} occurrences in {row.documents[group]:,} documents"
                print_examples(
                    f"{group} ({sizes})", evidence.leanings[group], evidence.sentences[group]
                )
