from typing import Annotated

import pytest
import typer
from typer.core import TyperCommand
from typer.testing import CliRunner

from wordvane.cli.plain_command import PlainValueCommand


def print_arguments(
    words: list[str],
    name: str = "x",
    count: Annotated[int | None, typer.Option()] = None,
    rate: float = 0.5,
    tags: Annotated[list[str] | None, typer.Option()] = None,
    verbose: bool = False,
):
    print(repr((words, name, count, rate, tags, verbose)))


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "a",
        "a 1 --name 2 --count 007 --tags b --tags c --verbose",
        "a --count -3 --rate 2",
        "a --count 1.5",
        "a --count ²",
        "a --rate x",
    ],
)
def test_plain_value_command_matches_typer(arguments):
    def run_command(command_class):
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(cls=command_class)(print_arguments)
        result = CliRunner().invoke(app, arguments.split())
        return result.exit_code, result.output

    assert run_command(PlainValueCommand) == run_command(TyperCommand)
