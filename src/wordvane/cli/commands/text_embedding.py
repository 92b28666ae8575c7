"""The commands that embed and compare sentences and documents."""

import math
from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_json, print_table
from wordvane.cli.corpus_arguments import (
    CORPUS_FLAGS,
    RESOURCE_FLAGS,
    Sources,
    parse_corpus_arguments,
)
from wordvane.cli.parameters import Encoding, Json, Model, Topn, add_options, make_flag
from wordvane.exceptions import FileError, Option, SettingError
from wordvane.io.atomic import atomic_write, check_writable
from wordvane.io.tables.csv_writer import check_table_path, write_table
from wordvane.options.corpus import BINS_SYNTAX

_POOLING_FLAG = make_flag(str, "The pooling method: auto (the default), whitened, sif or mean.")
_WORD_FLAGS = {
    "unit_words": make_flag(bool, "Normalize the word vectors to unit length first."),
    "tokenizer": make_flag(str, "words, social or whitespace, instead of the model's own rule."),
}


@add_options(
    _WORD_FLAGS,
    method=_POOLING_FLAG,
    unit_length=make_flag(bool, "Normalize the results to unit length."),
    smoothing=make_flag(float, "The weighting parameter of SIF (0.001)."),
)
def text_vectors(
    model: Model,
    texts: Annotated[str, typer.Argument(help="A file with one text per line, or - for stdin.")],
    column: Annotated[str | None, typer.Option(help="The text column of a table.")] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="A .npy, .csv or .tsv file to write.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(help="A file of texts on which SIF fits its common component.")
    ] = None,
    encoding: Encoding = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Compute a sentence embedding for each text of a file.

    Row N of the result is text N, even if that is blank. In a table, an empty line is not a row.
    """
    import numpy as np

    check_table_path(output, model, texts, reference, extensions=(".npy", ".csv", ".tsv"))
    input_texts = _read_texts(texts, column, encoding)
    reference_texts = _read_texts(reference, column, encoding) if reference else None
    vectors = wordvane.load(model)
    matrix = wordvane.text_vectors(vectors, input_texts, reference=reference_texts, **options)
    if json:
        print_json(matrix.tolist())
    elif output is None:
        for row in matrix:
            print("\t".join(map(str, row)))
    if output is None:
        return
    if output.lower().endswith(".npy"):
        with atomic_write(output) as file:
            np.save(file, matrix)
    else:
        header = ["text", *(f"dimension{index}" for index in range(matrix.shape[1]))]
        rows = ([text, *row] for text, row in zip(input_texts, matrix, strict=True))
        write_table(output, rows, header)


@add_options(
    CORPUS_FLAGS,
    method=_POOLING_FLAG,
    by=make_flag(str, "A field whose groups get one embedding each."),
    bins=make_flag(str, f"Bins of a numeric or date --by: {BINS_SYNTAX}."),
    memory=RESOURCE_FLAGS["memory"],
    scratch=RESOURCE_FLAGS["scratch"],
)
def document_vectors(
    model: Model,
    sources: Sources,
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="The file of document embeddings to write.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The field that names each document.")] = None,
    query: Annotated[
        str | None, typer.Option(help="Semantic search: list the documents nearest to this text.")
    ] = None,
    topn: Topn = 10,
    json: Json = False,
    **options: Any,
) -> None:
    """Compute document embeddings, or run a semantic search."""
    from wordvane.corpus.grouping import parse_bins

    if "bins" in options:
        options["bins"] = parse_bins(options["bins"])
    if output is None and query is None:
        raise SettingError("either ", Option("output"), " or ", Option("query"), " is required")
    if output is not None:
        check_writable(output, [model])
    corpus, options = parse_corpus_arguments(sources, options, output)
    vectors = wordvane.load(model)
    documents = wordvane.document_vectors(vectors, corpus, name=name, **options)
    if output is not None:
        wordvane.save(documents, output)
    if query is None:
        return
    encoder_options = {key: options[key] for key in ("method", "tokenizer") if key in options}
    query_vector = wordvane.text_vectors(vectors, query, **encoder_options)
    matches = documents.most_similar(query_vector, topn=topn)
    if json:
        print_json([{"document": match.word, "score": match.score} for match in matches])
    else:
        print_table(matches)


@add_options(_WORD_FLAGS)
def wmd(
    model: Model,
    first: Annotated[str, typer.Argument(help="A text, in quotes.")],
    second: Annotated[str, typer.Argument(help="Another text.")],
    json: Json = False,
    **options: Any,
) -> None:
    """Print the Word Mover's Distance between two texts."""
    distance = wordvane.wmd(wordvane.load(model), first, second, **options)
    if json:
        print_json({"distance": distance if math.isfinite(distance) else None})
    else:
        print(f"{distance:.4f}")


def _read_texts(path: str, column: str | None, encoding: str | None) -> list[Any]:
    """Read the lines of a text file, or the cells of a table's column."""
    from wordvane.io.file_types import has_table_extension
    from wordvane.io.streams import read_lines
    from wordvane.io.tables.readers import open_table

    if column is None and not has_table_extension(path):
        texts: list[Any] = read_lines(path, encoding)
    else:
        is_name = column is not None and not column.isdecimal()
        expected_names = [str(column)] if is_name else []
        with open_table(
            path, expected_names=expected_names, encoding=encoding, text_column=column
        ) as table:
            batches = table.iter_batches([table.find_column(column, "column")])
            texts = [text for batch in batches for text in batch.columns[0].to_pylist()]
    if not texts:
        raise FileError(f"{path} contains no texts")
    return ["" if text is None else text for text in texts]
