"""The commands that build a corpus, co-occurrence counts or embeddings from text."""

from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_json, print_status, print_table
from wordvane.cli.corpus_arguments import (
    CORPUS_FLAGS,
    RESOURCE_FLAGS,
    Sources,
    parse_corpus_arguments,
)
from wordvane.cli.output import check_output, save_result
from wordvane.cli.parameters import Json, add_options, make_flags
from wordvane.exceptions import Option, SettingError
from wordvane.io.atomic import check_writable
from wordvane.options.training import CountingOptions, TrainOptionsWithMethod

Output = Annotated[str, typer.Option("--output", "-o", help="The file to write.")]

_DEMO_TOPICS = {
    "threads": ["thread", "lock", "acquire", "release", "wait", "blocking", "queue"],
    "files": ["file", "directory", "path", "filename", "folder", "archive", "extension"],
    "network": ["socket", "server", "client", "connection", "host", "port", "protocol"],
}
_DEMO_NEIGHBOR_COUNT = 8
_ADD_COUNTS_OPTIONS = {"workers", "memory", "scratch"}
# The merge replaces the plain corpus flags with those that also describe their syntax.
TRAIN_FLAGS = make_flags(TrainOptionsWithMethod) | CORPUS_FLAGS | RESOURCE_FLAGS


@add_options(TRAIN_FLAGS)
def train(sources: Sources, output: Output, json: Json = False, **options: Any) -> None:
    """Train word embeddings: word2vec, fastText, GloVe or SVD.

    The source is text, a saved corpus or saved co-occurrence counts.
    """
    check_output(output)
    source, options = parse_corpus_arguments(sources, options, output)
    vectors = wordvane.train(source, **options)
    save_result(vectors, output)
    sizes = {"words": len(vectors), "dimensions": vectors.dimensions}
    _report_saved(output, sizes, vectors.metadata, json=json)


@add_options(make_flags(CountingOptions), CORPUS_FLAGS, RESOURCE_FLAGS)
def count(sources: Sources, output: Output, json: Json = False, **options: Any) -> None:
    """Build a co-occurrence matrix, or sum saved ones."""
    from wordvane.corpus.storage import detect_saved_kind

    check_output(output, "counts")
    source, options = parse_corpus_arguments(sources, options, output)
    if all(detect_saved_kind(path) == "counts" for path in sources):
        if inapplicable := options.keys() - _ADD_COUNTS_OPTIONS:
            raise SettingError(Option(min(inapplicable)), " does not apply to saved counts")
        counts = wordvane.add_counts(map(wordvane.load_counts, sources), **options)
    else:
        counts = wordvane.count(source, **options)
    save_result(counts, output)
    _report_saved(output, {"words": len(counts), "cells": counts.cells}, counts.metadata, json=json)


@add_options(CORPUS_FLAGS, RESOURCE_FLAGS)
def encode(sources: Sources, output: Output, json: Json = False, **options: Any) -> None:
    """Tokenize a corpus once and save it, for other commands."""
    check_output(output, "corpus")
    source, options = parse_corpus_arguments(sources, options, output)
    corpus = wordvane.read_corpus(source, **options)
    save_result(corpus, output)
    sizes = {
        "documents": len(corpus.documents),
        "words": len(corpus.words),
        "tokens": corpus.tokens,
    }
    field_types = corpus.documents.field_types
    _report_saved(output, sizes, corpus.metadata | {"fields": field_types}, json=json)
    if field_types:
        listing = ", ".join(f"{name} ({field_type})" for name, field_type in field_types.items())
        print_status(f"Stored fields: {listing}. Choose them with --keep-fields.")


def demo(
    output: Annotated[
        str, typer.Option("--output", "-o", help="The image file to write.")
    ] = "wordvane-demo.png",
    json: Json = False,
) -> None:
    """Train on Python's docstrings, list neighbors and plot."""
    from wordvane.corpus.demo_corpus import iter_stdlib_docstrings

    check_writable(output)
    vectors = wordvane.train(iter_stdlib_docstrings(), documents=True)
    groups = {
        topic: [word for word in words if word in vectors] for topic, words in _DEMO_TOPICS.items()
    }
    query_words = [words[0] for words in groups.values() if words]
    neighbor_lists = vectors.neighbors(query_words, topn=_DEMO_NEIGHBOR_COUNT)
    results = list(zip(query_words, neighbor_lists, strict=True))
    plotted_words = [word for words in groups.values() for word in words]
    wordvane.plot(wordvane.project(vectors.normalized(), plotted_words), output, groups=groups)
    if json:
        tables = {word: neighbors.table() for word, neighbors in results}
        print_json({"neighbors": tables, "picture": output})
    else:
        print_table(
            (word, ", ".join(neighbor.word for neighbor in neighbors))
            for word, neighbors in results
        )
    print_status(f"Wrote {output}.")


def _report_saved(
    output: str, sizes: dict[str, int], metadata: dict[str, Any], *, json: bool
) -> None:
    """Report a saved file. The keys of `sizes` are plural nouns."""
    if json:
        print_json({"output": output, **sizes, **metadata})
    summary = ", ".join(
        f"{size:,} {noun.removesuffix('s') if size == 1 else noun}" for noun, size in sizes.items()
    )
    print_status(f"Wrote {output}: {summary}.")
