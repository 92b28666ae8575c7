"""The entry point, which dispatches to a command and reports each user error in one line."""

import atexit
import gc
import io
import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import wordvane
from wordvane.cli.console import print_status, report_to_stderr
from wordvane.cli.plain_command import PlainHelpMixin, PlainValueCommand
from wordvane.cli.registry import COMMAND_GROUPS, COMMANDS
from wordvane.exceptions import Option, WordvaneError

_EXIT_FAILURE = 1
_EXIT_USAGE_ERROR = 2
_EXIT_INTERRUPTED = 130
_GC_THRESHOLD = 400_000
# Of the commands that open a model, only `convert` and `info` accept the options of `load`. The
# others direct the user to `convert`.
_CONVERT_FLAGS = {
    "format": "--source-format",
    "member": "--member",
    "vocabulary": "--vocabulary",
    "column": "--column",
    "vector_columns": "--vector-columns",
}


class _SectionedGroup(PlainHelpMixin, TyperGroup):
    """A command group whose help lists the commands under headings."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        name_width = max(map(len, COMMANDS))
        for heading, commands in COMMAND_GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    (name.ljust(name_width), str(command.__doc__).splitlines()[0])
                    for name, command in commands.items()
                )


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line and exit. `arguments` replaces `sys.argv[1:]` in an embedded call."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Files and pipes get UTF-8 in any locale; a terminal keeps its own encoding.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if arguments is None:
        # Garbage collection during imports and at exit would take a third of a short run.
        gc.set_threshold(_GC_THRESHOLD)
        atexit.register(gc.freeze)
    status = _run_command(sys.argv[1:] if arguments is None else arguments)
    if status == _EXIT_INTERRUPTED and arguments is None:
        os._exit(status)  # files are already consistent, and a normal exit would wait for threads
    sys.exit(status)


def create_app(command_names: Iterable[str] = COMMANDS) -> typer.Typer:
    """Create the Typer application with the given commands, by default all."""
    app = typer.Typer(
        cls=_SectionedGroup,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback(invoke_without_command=True)(_handle_global_options)
    for name in command_names:
        app.command(name, cls=PlainValueCommand)(COMMANDS[name])
    return app


def _handle_global_options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Train, load, query, evaluate, analyze and visualize word embeddings."""
    if version:
        print(f"wordvane {wordvane.__version__}")


def _select_commands(first_argument: str) -> Iterable[str]:
    """Return the commands to register. Registering all of them takes a fifth of the startup."""
    if first_argument in COMMANDS:
        return [first_argument]
    # The help reads the registry directly. A misspelled command needs all names for suggestions.
    return [] if first_argument == "--help" else COMMANDS


def _run_command(arguments: Sequence[str]) -> int:
    """Run the command line, and return the exit status."""
    arguments = list(arguments) or ["--help"]
    group: Any = typer.main.get_command(create_app(_select_commands(arguments[0])))
    format_option = partial(_format_as_flag, group.commands.get(arguments[0], group))
    try:
        if flag := _find_repeated_flag(group.commands.get(arguments[0]), arguments[1:]):
            message = f"{flag} is given more than once, but takes one value (see --help)"
            return _report_error(message, _EXIT_USAGE_ERROR)
        with report_to_stderr(format_option):
            status = group(arguments, prog_name="wordvane", standalone_mode=False)
        sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` closed the pipe. Prevent the flush at exit from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt, typer.Abort:
        return _EXIT_INTERRUPTED
    except WordvaneError as error:
        return _report_error(error.render_message(format_option), _EXIT_FAILURE)
    except OSError as error:
        return _report_error(str(error), _EXIT_FAILURE)
    except MemoryError:
        return _report_error("out of memory", _EXIT_FAILURE)
    except Exception as error:
        # Typer does not export the base class of its usage errors.
        if not hasattr(error, "format_message"):
            raise
        return _report_error(f"{error.format_message()} (see --help)", _EXIT_USAGE_ERROR)
    return status if isinstance(status, int) else 0


def _find_repeated_flag(command: Any, arguments: list[str]) -> str | None:
    """Return a single-valued flag that is repeated, of which Click would keep only the last."""
    if command is None:
        return None
    parser = command.make_parser(command.context_class(command))
    _, _, parameters = parser.parse_args(arguments)
    for parameter, count in Counter(parameters).items():
        if count > 1 and not (parameter.multiple or parameter.is_flag):
            return str(parameter.opts[0])
    return None


def _format_as_flag(command: Any, option: Option) -> str:
    """Format `option` as it is written on the command line of the Click `command`."""
    flag = f"--{option.name.replace('_', '-')}"
    if option.name in _CONVERT_FLAGS:
        flag = f"wordvane convert {_CONVERT_FLAGS[option.name]}"
    for parameter in command.params:
        if parameter.name == option.name and parameter.param_type_name == "option":
            is_negated = option.value is False and parameter.secondary_opts
            flag = parameter.secondary_opts[0] if is_negated else parameter.opts[0]
            if option.value is False and not parameter.is_flag:
                return f"{flag} none"
    if isinstance(option.value, dict):
        return " ".join(f"{flag} {key}={value}" for key, value in option.value.items())
    has_value = option.value is not None and not isinstance(option.value, bool)
    return f"{flag} {option.value}" if has_value else flag


def _report_error(message: str, status: int) -> int:
    print_status(f"wordvane: {' '.join(message.splitlines())}")
    return status
