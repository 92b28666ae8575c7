"""Parameters that several commands share, and the generation of flags from option groups."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

import typer

from wordvane.options.schema import OptionGroup, OptionSpec, get_option_specs

# The Typer annotation of each flag, by parameter name.
type FlagTable = dict[str, object]
type Command = Callable[..., None]

Model = Annotated[
    str, typer.Argument(help="Word embeddings: a file, directory, URL or model name.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Topn = Annotated[int, typer.Option("--topn", "-n", help="The number of words to list.")]
Seed = Annotated[int, typer.Option(help="The random seed, for reproducible results.")]
Encoding = Annotated[
    str | None,
    typer.Option(help="The encoding of text files, if not UTF-8, Windows-1252 or marked by a BOM."),
]
ModelOutput = Annotated[str, typer.Option("--output", "-o", help="The model file to write.")]
TableOutput = Annotated[
    str | None, typer.Option("--output", "-o", help="A .csv or .tsv file to write.")
]


def make_flag(value_type: Any, help_text: str, *names: str) -> object:
    """Annotate a flag that is forwarded only if given, so that its default stays in the library."""
    return Annotated[value_type | None, typer.Option(*names, help=help_text, show_default=False)]


def make_flags(
    group: OptionGroup, *, exclude: Collection[str] = (), syntax: Mapping[str, str] | None = None
) -> FlagTable:
    """Create a flag for each option of a group in `wordvane.options`.

    Args:
        group: The `TypedDict` that declares the options.
        exclude: The options that get no flag.
        syntax: Additional help, by option name, for values that the command must parse.
    """
    syntax = syntax or {}
    return {
        name: _make_flag_from_spec(spec, syntax.get(name, ""))
        for name, spec in get_option_specs(group).items()
        if name not in exclude and spec.info.cli != "hidden"
    }


def add_options(*tables: FlagTable, **flags: object) -> Callable[[Command], Command]:
    """Create a decorator that presents a command's `**options` to Typer as named flags.

    The command receives only the flags that the user gave.
    """
    annotations = {name: flag for table in (flags, *tables) for name, flag in table.items()}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call_command(**arguments: object) -> None:
            omitted = {name for name in annotations if arguments.get(name) is None}
            command(**{name: value for name, value in arguments.items() if name not in omitted})

        parameters = [
            parameter
            for parameter in inspect.signature(command).parameters.values()
            if parameter.kind is not inspect.Parameter.VAR_KEYWORD
        ]
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
            for name, flag in annotations.items()
        ]
        call_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call_command.__annotations__ |= annotations
        return call_command

    return decorate


def _make_flag_from_spec(spec: OptionSpec, syntax: str) -> object:
    # Choices and ranges are left to the library, so that Python and the command report them alike.
    value_type = list[str] if spec.info.cli == "repeated" else spec.scalar_type or str
    names = [f"--{spec.name.replace('_', '-')}"] if spec.info.cli == "switch" else []
    return make_flag(value_type, f"{spec.description} {syntax}".rstrip(), *names)


RULE_FLAG = make_flag(str, "The analogy rule: add (3CosAdd, the default), raw or mul (3CosMul).")
