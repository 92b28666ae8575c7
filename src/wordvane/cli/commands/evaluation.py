"""The command that evaluates a model on benchmarks."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_escaped, print_json, print_table
from wordvane.cli.parameters import RULE_FLAG, Encoding, Json, Model, add_options, make_flag
from wordvane.utils.validation import check_integer

if TYPE_CHECKING:
    from wordvane.evaluation.reports import Report, Section

EVALUATION_FLAGS = {
    "rule": RULE_FLAG,
    "within": make_flag(int, "Use only the first N words (300,000)."),
    "encoding": Encoding,
}


@add_options(
    EVALUATION_FLAGS,
    target=make_flag(str, "A model in the same space. The files are then bilingual dictionaries."),
    case_sensitive=make_flag(bool, "Distinguish Paris from paris.", "--case-sensitive"),
    count_unknown=make_flag(
        bool, "Count questions with out-of-vocabulary (OOV) words as wrong.", "--count-unknown"
    ),
    score_column=make_flag(str, "The name or number of the column of human ratings."),
)
def evaluate(
    model: Model,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="Benchmark files or directories. By default, the bundled English sets."
        ),
    ] = None,
    wrong: Annotated[int, typer.Option(help="List this many wrong answers per benchmark.")] = 0,
    json: Json = False,
    **options: Any,
) -> None:
    """Score a model on analogy and word similarity benchmarks."""
    check_integer("wrong", wrong, 0)
    if "target" in options:
        options["target"] = wordvane.load(options["target"])
    if options.get("score_column", "").isdecimal():
        options["score_column"] = int(options["score_column"])
    reports = wordvane.evaluate_all(wordvane.load(model), files, **options)
    if json:
        print_json([report.as_dict() for report in reports])
        return
    for index, report in enumerate(reports):
        if index > 0:
            print()
        _print_report(report, max_errors=wrong)


def _print_report(report: Report, max_errors: int) -> None:
    is_accuracy = report.correct is not None
    count_columns = ["correct", "used", "total"] if is_accuracy else ["used", "total"]

    def format_row(section: Section) -> list[object]:
        score = "-" if section.score is None else section.score
        interval = "{:.3f} to {:.3f}".format(*section.interval) if section.interval else "-"
        return [section.name, score, interval, *(getattr(section, name) for name in count_columns)]

    print_escaped(f"{report.name}: {report.measure}")
    header = ["section", "score", "95% CI", *count_columns]
    print_table(map(format_row, report.summary_sections), header)
    if max_errors and report.wrong:
        # Analogies are in file order, so an even sample covers more than the first section.
        step = max(1, len(report.wrong) // max_errors) if is_accuracy else 1
        print()
        print_table(report.wrong[::step][:max_errors], report.wrong[0]._fields)
