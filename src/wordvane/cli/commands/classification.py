"""The commands that train and apply text classifiers."""

import itertools
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import wordvane
from wordvane.cli.console import print_escaped, print_json, print_table
from wordvane.cli.corpus_arguments import (
    CORPUS_FLAGS,
    RESOURCE_FLAGS,
    Sources,
    parse_corpus_arguments,
)
from wordvane.cli.output import check_output, print_records, save_result, write_result
from wordvane.cli.parameters import Json, ModelOutput, TableOutput, add_options, make_flags
from wordvane.exceptions import Option, SettingError
from wordvane.io.atomic import check_writable
from wordvane.io.tables.csv_writer import check_table_path
from wordvane.options.classification import INAPPLICABLE_CORPUS_OPTIONS, ClassifierOptions

if TYPE_CHECKING:
    from wordvane import ClassificationReport, Classifier, Corpus
    from wordvane.options.corpus import ReadCorpusOptions
    from wordvane.results import ResultRow

_READING_FLAGS = {
    name: flag
    for name, flag in (CORPUS_FLAGS | RESOURCE_FLAGS).items()
    if name not in INAPPLICABLE_CORPUS_OPTIONS
}
_Label = Annotated[
    str | None,
    typer.Option(help="The field that has the labels. By default 'label', or __label__ tokens."),
]
_Plot = Annotated[
    str | None, typer.Option(help="Draw the confusion matrix to a .png, .svg, .pdf or .html file.")
]
_REPORT_COLUMNS = ("label", "precision", "recall", "f1", "support")
_REPORT_SCORES = (
    "text_count",
    "accuracy",
    "accuracy_interval",
    "micro_f1",
    "macro_f1",
    "calibration_error",
)
_EXPLAINED_WORD_COUNT = 5
_EXPLANATION_BATCH_SIZE = 500


@add_options(make_flags(ClassifierOptions), _READING_FLAGS)
def train_classifier(
    sources: Sources,
    output: ModelOutput,
    label: _Label = None,
    plot: _Plot = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Train a text classifier, and print its scores on held-out texts."""
    check_output(output, "classifier")
    _check_plot_path(plot, [*sources, output])
    source, options = parse_corpus_arguments(sources, options, output)
    classifier = wordvane.train_classifier(source, label=label, **options)
    save_result(classifier, output)
    if classifier.report is not None:
        _print_report(classifier.report, plot, json=json)
    elif plot is not None:
        raise SettingError(Option("plot"), " requires held-out texts, but each label has one text")
    elif json:
        print_json(None)


@add_options(_READING_FLAGS)
def classify(
    model: Annotated[
        str, typer.Argument(help="A saved classifier, or a supervised fastText .bin or .ftz file.")
    ],
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CORPUS]...", help="Files, directories, URLs, or - for stdin."),
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="A text to classify. Repeatable.")] = None,
    topn: Annotated[
        int | None, typer.Option("--topn", "-n", help="List this many labels for each text.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="List the labels with at least this probability.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the words that most support each label.")
    ] = False,
    evaluate: Annotated[
        bool, typer.Option("--evaluate", help="Print scores against the texts' own labels instead.")
    ] = False,
    label: _Label = None,
    plot: _Plot = None,
    output: TableOutput = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Predict the labels of texts, or evaluate a classifier.

    Documents are numbered from 0. A saved table or JSON also has each document's text and fields.
    """
    from wordvane.classification.examples import read_documents
    from wordvane.results import ResultList

    if bool(sources) == bool(text):
        raise SettingError("pass either a corpus or ", Option("text"))
    is_scoring = evaluate or label is not None or plot is not None
    if is_scoring and (text or explain or topn is not None or threshold is not None):
        raise SettingError(
            "--evaluate, --label and --plot cannot be combined with "
            "--text, --explain, --topn or --threshold"
        )
    check_table_path(output, model)
    _check_plot_path(plot, [model, *(sources or ())])
    classifier = wordvane.load_classifier(model)
    corpus = None
    if sources:
        source, options = parse_corpus_arguments(sources, options, output)
        if is_scoring:
            report = classifier.evaluate(source, label=label, **options)
            write_result(report, json=False, output=output)
            _print_report(report, plot, json=json)
            return
        corpus = read_documents(
            source, classifier.add_default_column(source, cast("ReadCorpusOptions", options))
        )
    texts = corpus if corpus is not None else text or []
    rows = classifier.classify(texts, topn=topn, threshold=threshold).table()
    is_printed = output is None and not json
    if explain or not is_printed:
        strings = list(corpus.texts()) if corpus is not None else text or []
        if explain:
            _add_explanations(rows, classifier, strings)
        if not is_printed:
            _add_documents(rows, strings, corpus)
    write_result(ResultList(rows), json=json, output=output)
    if is_printed:
        print_table([list(row.values()) for row in rows], list(rows[0]))


def _add_explanations(rows: list[ResultRow], classifier: Classifier, texts: list[str]) -> None:
    for row in rows:
        row["words"] = ""
    labeled_rows = (row for row in rows if row["label"] is not None)
    for batch in itertools.batched(labeled_rows, _EXPLANATION_BATCH_SIZE, strict=False):
        explanations = classifier.explain_batch(
            [texts[row["document"]] for row in batch], [row["label"] for row in batch]
        )
        for row, explanation in zip(batch, explanations, strict=True):
            words = [word for word, contribution in explanation if contribution > 0]
            row["words"] = " ".join(words[:_EXPLAINED_WORD_COUNT])


def _add_documents(rows: list[ResultRow], texts: list[str], corpus: Corpus | None) -> None:
    """Add each document's text and fields. A field such as "label" becomes "original_label"."""
    documents = None if corpus is None else corpus.documents.rows(range(len(texts)))
    for row in rows:
        index = row["document"]
        row["text"] = texts[index]
        for name, value in documents[index].items() if documents else ():
            while name in row:
                name = f"original_{name}"
            row[name] = value


def _check_plot_path(path: str | None, other_paths: list[str]) -> None:
    if path is not None:
        from wordvane.plotting.output import check_figure_path

        check_figure_path(path)
        check_writable(path, other_paths)


def _print_report(report: ClassificationReport, plot: str | None, *, json: bool) -> None:
    if plot is not None:
        wordvane.plot_confusion(report, plot)
    if json:
        summary = {name: getattr(report, name) for name in _REPORT_SCORES}
        print_json(summary | {"labels": report.table()})
    else:
        print_records(report.table(), _REPORT_COLUMNS)
        print_escaped(report.format_summary())
