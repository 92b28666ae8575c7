"""The arguments and flags of the commands that read a corpus."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from wordvane.cli.parameters import make_flags
from wordvane.cli.word_arguments import WORD_LIST_SYNTAX, parse_word_list
from wordvane.exceptions import FileError, Option, SettingError
from wordvane.io.atomic import check_writable
from wordvane.options.corpus import CorpusOptions, ResourceOptions

if TYPE_CHECKING:
    from wordvane.options.corpus import CorpusSource

Sources = Annotated[
    list[str],
    typer.Argument(metavar="CORPUS...", help="Files, directories, globs, URLs, or - for stdin."),
]
CORPUS_FLAGS = make_flags(
    CorpusOptions,
    syntax={
        "stop_words": f"Give {WORD_LIST_SYNTAX}.",
        "connector_words": f"Give {WORD_LIST_SYNTAX}.",
        "where": "Give FIELD=VALUE, or a range such as year=1980..1989. Repeatable.",
        "field_types": "Give FIELD=TYPE, date=%d/%m/%Y or phase=before,after. Repeatable.",
        "keep_fields": "Give comma-separated names, or '' for none.",
    },
)
RESOURCE_FLAGS = make_flags(ResourceOptions, syntax={"scheduler": "Give its address."})

# The options whose value may be a file that the output must not overwrite.
_PATH_OPTIONS = (
    "checkpoint",
    "connector_words",
    "fields",
    "similar_to",
    "stop_words",
    "teacher",
    "transform",
    "vectors",
    "words",
)


def parse_corpus_arguments(
    sources: list[str], options: dict[str, Any], output: str | None = None
) -> tuple[CorpusSource, dict[str, Any]]:
    """Convert command-line values to the source and the keyword arguments of a library call.

    Raises:
        FileError: If a source does not exist, or `output` is unwritable or is also an input.
        SettingError: If a value of `--where` is malformed.
    """
    from wordvane.corpus.sources.resolution import resolve_paths

    if output is not None:
        _check_output_is_not_input(output, sources, options)
    options = parse_corpus_options(options)
    # Resolve the paths here, or the library could take a missing file's name for a line of text.
    # It accepts a resolved source wherever it accepts a public one.
    return cast("CorpusSource", resolve_paths(sources)), options


def parse_corpus_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of `options` in which the lists and FIELD=VALUE pairs are parsed."""
    options = dict(options)
    for name in ("stop_words", "connector_words"):
        if name in options:
            options[name] = _parse_word_option(name, options[name], options.get("encoding"))
    if conditions := options.pop("where", None):
        options["where"] = _parse_pairs("where", conditions, "party=D")
    if declarations := options.pop("field_types", None):
        options["field_types"] = {
            field: value.split(",") if "," in value and "%" not in value else value
            for field, [*_, value] in _parse_pairs(
                "field_types", declarations, "zip=category"
            ).items()
        }
    if "keep_fields" in options:
        options["keep_fields"] = list(
            filter(None, map(str.strip, options["keep_fields"].split(",")))
        )
    return options


def _check_output_is_not_input(output: str, sources: list[str], options: dict[str, Any]) -> None:
    """Reject an output that would replace an input, or that the next run would read as text."""
    from wordvane.corpus.sources.discovery import expand_location

    values = [options.get(name) for name in _PATH_OPTIONS]
    # A repeatable flag has a list of values.
    paths = [path for value in values for path in (value if isinstance(value, list) else [value])]
    target = check_writable(output, paths)
    # The listing of a corpus skips native files, unless one is the corpus.
    is_native = target.suffix == ".safetensors"
    if target.exists():  # otherwise skip the slow listing of the corpus
        listings = list(map(expand_location, sources))
        inputs = [file for files in listings if len(files) == 1 or not is_native for file in files]
        check_writable(output, [file.location for file in inputs])
    if is_native:
        return
    for source in sources:
        pattern = Path(source).expanduser().resolve()
        if any(path == pattern or path.full_match(pattern) for path in (target, *target.parents)):
            raise FileError(
                f"{output} is inside the input {source}, so the next run would read it as part "
                "of the corpus: choose a path outside it"
            )


def _parse_word_option(name: str, argument: str, encoding: str | None) -> list[str]:
    words = parse_word_list(argument, encoding)
    if words == [argument] and not os.path.isfile(argument):  # such as "english"
        raise FileError(
            Option(name, argument),
            " is not a file, and there are no built-in lists; for only that word, use ",
            Option(name, f"{argument},"),
        )
    return words


def _parse_pairs(option_name: str, arguments: list[str], example: str) -> dict[str, list[str]]:
    """Parse FIELD=VALUE arguments into the list of values of each field."""
    pairs: dict[str, list[str]] = {}
    for argument in arguments:
        field, separator, value = map(str.strip, argument.partition("="))
        if not (field and separator):
            raise SettingError(
                Option(option_name), f" must be FIELD=VALUE, such as {example}, not {argument!r}"
            )
        pairs.setdefault(field, []).append(value)
    return pairs
