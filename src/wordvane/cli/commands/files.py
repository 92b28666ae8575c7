"""The commands that inspect, convert and merge files of embeddings."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Annotated, Any

import typer

import wordvane
from wordvane.cli.console import print_escaped, print_json, print_table
from wordvane.cli.output import check_output, save_result
from wordvane.cli.parameters import Json, Model, ModelOutput, add_options, make_flag, make_flags
from wordvane.exceptions import rename_error_options
from wordvane.formats.registry import WRITABLE_FORMATS
from wordvane.options.loading import InfoOptions, VectorFileOptions

_MAX_PRINTED_ITEMS = 10
_INFO_FLAGS = make_flags(InfoOptions)
_OUTPUT_FORMAT_FLAG = make_flag(
    str, f"The output format, if not that of the extension. One of: {', '.join(WRITABLE_FORMATS)}."
)


@add_options(
    make_flags(VectorFileOptions),
    format=_OUTPUT_FORMAT_FLAG,
    dimensions=make_flag(int, "Reduce to this many dimensions with PCA."),
    precision=make_flag(str, "Quantization: float32 (the default), float16 or int8."),
    ngrams=make_flag(bool, "Keep a subword model's character n-grams. On by default."),
    source_format=_INFO_FLAGS["format"],
)
def convert(
    source: Model,
    target: Annotated[
        str, typer.Argument(help="The file to write; its extension sets the format.")
    ],
    words: Annotated[str | None, typer.Option(help="Keep only the words in this file.")] = None,
    words_encoding: Annotated[str | None, typer.Option(help="The encoding of --words.")] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Convert formats, or shrink by quantization or PCA."""
    check_output(target, inputs=[words, options.get("vocabulary")], format=options.get("format"))
    with rename_error_options(encoding="words_encoding"):  # --encoding applies to the model
        word_list = None if words is None else wordvane.read_word_list(words, words_encoding)
    result = wordvane.convert(source, target, words=word_list, **options)
    if json:
        print_json(asdict(result))
        return
    print_escaped(
        f"Wrote {result.words:,} words of {result.dimensions} dimensions to {target} "
        f"({result.format}, {result.bytes:,} bytes)."
    )
    if "limit" in options and result.has_ngrams:
        print("It keeps all n-grams, for out-of-vocabulary words; --no-ngrams makes it smaller.")
    is_lossy = "dimensions" in options or result.precision != "float32"
    if is_lossy and result.neighbors_kept is not None:
        print(f"Among these words, {result.neighbors_kept:.1%} of the top 10 neighbors are kept.")


@add_options(
    keep=make_flag(str, "The vector to keep for a shared word: first, last or mean."),
    format=_OUTPUT_FORMAT_FLAG,
)
def merge(
    models: Annotated[list[str], typer.Argument(help="Two or more models in the same space.")],
    output: ModelOutput,
    json: Json = False,
    **options: Any,
) -> None:
    """Merge the vocabularies of several models into one."""
    output_format = options.pop("format", None)
    check_output(output, format=output_format)
    merged = wordvane.merge(*(wordvane.load(model, verify=True) for model in models), **options)
    save_result(merged, output, output_format)
    if json:
        print_json({"path": output, "words": len(merged), "dimensions": merged.dimensions})
    else:
        print_escaped(f"Wrote {len(merged):,} words to {output}.")


@add_options(_INFO_FLAGS)
def info(model: Model, json: Json = False, **options: Any) -> None:
    """Verify a file, and print its format and metadata."""
    description = wordvane.info(model, **options)
    if json:
        print_json(description)
    else:
        print_table(_flatten_description(description))


def models(json: Json = False) -> None:
    """List the pretrained embeddings that load by name."""
    entries = wordvane.models()
    if json:
        print_json(entries)
        return
    rows = [
        (entry["name"], entry["dimensions"], "yes" if entry["cached"] else "no", entry["text"])
        for entry in entries
    ]
    print_table(rows, ("name", "dimensions", "cached", "trained on"))


def _flatten_description(
    description: Mapping[str, object], prefix: str = ""
) -> Iterator[tuple[str, str]]:
    """Yield a label and a formatted value for each leaf of a nested mapping."""
    for key, value in description.items():
        label = prefix + key.replace("_", " ")
        if isinstance(value, Mapping):
            yield from _flatten_description(value, "" if key == "metadata" else f"{label}: ")
        elif isinstance(value, list):
            ellipsis = " ..." if len(value) > _MAX_PRINTED_ITEMS else ""
            yield label, " ".join(map(str, value[:_MAX_PRINTED_ITEMS])) + ellipsis
        elif value is not None:
            format_spec = {int: ",", float: ".4g"}.get(type(value), "")
            yield label, format(value, format_spec)
