"""Generation of the shell command or Python code that reproduces an analysis."""

import csv
import io
import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from wordvane.corpus.sources.discovery import is_path
from wordvane.exceptions import SettingError
from wordvane.io.streams import is_url
from wordvane.vectors.axis import Axis
from wordvane.vectors.axis_syntax import format_axis_text
from wordvane.vectors.word_patterns import Terms, parse_term_syntax

_LITERAL_TYPES = (str, int, float, tuple, list, dict, range, slice, type(None))
_PATH_OPTIONS = {"vectors", "fields", "scratch"}
_TERM_OPTIONS = {"similar_to", "terms", "words"}
# The command reads an argument of this form as a file, or "none" as no field.
_FILE_NAME_PATTERN = re.compile(r"(?i)\.(txt|csv|tsv|gz|json)$|://")
_NO_CLUSTER_VALUES = ("none", "false", "False")


class AnalysisCall(NamedTuple):
    """A call of a public analysis function.

    Attributes:
        function_name: The name of the function.
        terms: Its positional argument after the corpus, if it takes one.
        arguments: Its keyword arguments.
        file_stem: The name of the output files.
        has_figure: Whether `plot_<file_stem>` can draw the result.
        figure_title: The title of that figure, or None for its default.
    """

    function_name: str
    terms: Terms | None
    arguments: Mapping[str, object]
    file_stem: str
    has_figure: bool
    figure_title: str | None = None


class CodeSnippet(NamedTuple):
    """Source code that writes a result's table, and its figure if it has one."""

    language: Literal["shell", "python"]
    text: str


@dataclass(frozen=True, kw_only=True)
class SnippetGenerator:
    """A generator of code snippets for one corpus.

    Attributes:
        corpus_locations: The paths and URLs of the corpus. Empty if it came from memory.
        corpus_options: The options with which the corpus was read.
    """

    corpus_locations: Sequence[str]
    corpus_options: Mapping[str, object]

    def generate_snippet(self, call: AnalysisCall) -> CodeSnippet:
        """Generate a shell command if the command line can express `call`, or else Python."""
        options = {name: value for name, value in self.corpus_options.items() if value is not None}
        locations = list(map(_redact_location, self.corpus_locations))
        flags = _format_flags({**call.arguments, **options})
        terms = None if call.terms is None else _format_terms(call.terms)
        # Only the command `concordance` takes a single source.
        has_sources = len(locations) == 1 or (locations and call.function_name != "concordance")
        if not has_sources or flags is None or (terms is None) != (call.terms is None):
            return CodeSnippet(language="python", text=_format_python(call, locations, options))
        operands, stem = locations if terms is None else [*locations, terms], call.file_stem
        command = call.function_name.replace("_", "-")
        lines = [_format_command(command, operands, [*flags, "-o", f"{stem}.csv"])]
        if call.has_figure:
            flags += _prefix_flag("--title", call.figure_title) or []
            lines.append(_format_command(f"plot-{stem}", operands, [*flags, "-o", f"{stem}.pdf"]))
        return CodeSnippet(language="shell", text="\n".join(lines))


def get_corpus_locations(source: object) -> list[str]:
    """Return the paths and URLs that `source` consists of, or [] for any other kind of source."""
    if isinstance(source, str | os.PathLike):
        return [os.fspath(source)]
    if isinstance(source, list | tuple) and all(map(is_path, source)):
        return [os.fspath(path) for path in source]
    return []


def _redact_location(location: str) -> str:
    """Remove the home directory from a path, or the credentials and query from a URL."""
    if is_url(location):
        url = urlsplit(location)
        return url._replace(netloc=url.netloc.rpartition("@")[2], query="", fragment="").geturl()
    for directory, prefix in ((Path.cwd(), ""), (Path.home(), "~/")):
        if Path(location).is_relative_to(directory):
            return prefix + Path(location).relative_to(directory).as_posix()
    return location


def _format_flags(arguments: Mapping[str, object]) -> list[str] | None:
    """Return the command-line form of `arguments`, or None if any of them has none."""
    flags = []
    for name, value in arguments.items():
        tokens = _format_flag(name, value)
        if tokens is None:
            return None
        flags += tokens
    return flags


def _format_flag(name: str, value: object) -> list[str] | None:
    flag = f"--{name.replace('_', '-')}"
    match name, value:
        case _, (str() | os.PathLike()) as path if name in _PATH_OPTIONS:
            return [flag, _redact_location(os.fspath(path))]
        case "limit", None:
            return [flag, "0"]
        case "cluster", False:
            return [flag, "none"]
        case "cluster", str() if value in _NO_CLUSTER_VALUES:
            return None
        case "axis", Axis() as axis:
            text = format_axis_text(axis)
            return None if _is_read_as_file(text) else [flag, text]
        case _, (str() | list() | dict()) as terms if name in _TERM_OPTIONS:
            return _prefix_flag(flag, _format_terms(terms))
        case "controls", list() as fields:
            row = io.StringIO()
            csv.writer(row, lineterminator="").writerow(fields)
            return [flag, row.getvalue()]
        case "bins", list() as edges:
            return [flag, ",".join(map(str, edges))]
        case "field_types", Mapping() as types:
            if not all(isinstance(item, str) and "=" not in key for key, item in types.items()):
                return None
            return [token for key, item in types.items() for token in (flag, f"{key}={item}")]
        case "where", Mapping() as conditions:
            return _format_where_flags(conditions)
        case "boundaries" | "documents", False:
            # These are off by default and have no --no- form.
            return []
        case _, bool():
            return [flag if value else f"--no-{flag.removeprefix('--')}"]
        case _, str() | int() | float():
            return [flag, str(value)]
        case _, (list() | tuple()) as items:
            if not all(isinstance(item, str) and "," not in item for item in items):
                return None
            # Without a trailing comma, a single stop word would be parsed as a file name.
            suffix = "," if name == "stop_words" else ""
            return [flag, ",".join(items) + suffix]
    return None


def _prefix_flag(flag: str, text: str | None) -> list[str] | None:
    return None if text is None else [flag, text]


def _format_terms(terms: Terms) -> str | None:
    """Return the argument that the command parses as `terms`, or None if there is none."""
    if isinstance(terms, Mapping):
        text = ";".join(f"{name}={','.join(queries)}" for name, queries in terms.items())
    else:
        text = terms if isinstance(terms, str) else ",".join(terms)
    try:
        is_preserved = parse_term_syntax(text) == terms
    except SettingError:
        return None
    return text if is_preserved and not _is_read_as_file(text) else None


def _is_read_as_file(argument: str) -> bool:
    return bool(_FILE_NAME_PATTERN.search(argument)) or os.path.isfile(argument)


def _format_where_flags(conditions: Mapping[str, object]) -> list[str] | None:
    flags = []
    for field, condition in conditions.items():
        if not isinstance(condition, str | int | list):
            return None
        for value in condition if isinstance(condition, list) else [condition]:
            flags += ["--where", f"{field}={value}"]
    return flags


def _format_command(command: str, operands: list[str], flags: list[str]) -> str:
    looks_like_flag = any(operand.startswith("-") and operand != "-" for operand in operands)
    tokens = [*flags, "--", *operands] if looks_like_flag else [*operands, *flags]
    return " ".join(_quote_token(token) for token in ["wordvane", command, *tokens])


def _quote_token(token: str) -> str:
    if os.name == "nt":
        return subprocess.list2cmdline([token])
    if token.startswith("~/"):
        # The shell does not expand a quoted tilde.
        return "~/" + shlex.quote(token.removeprefix("~/"))
    return shlex.quote(token)


def _format_python(
    call: AnalysisCall, locations: Sequence[str], options: Mapping[str, object]
) -> str:
    """Format `call` as a Python script. An object from memory is a variable named as its option."""
    expressions = [
        repr(locations[0] if len(locations) == 1 else locations) if locations else "corpus"
    ]
    if call.terms is not None:
        expressions.append(repr(call.terms))
    for name, value in {**call.arguments, **options}.items():
        if name in _PATH_OPTIONS and isinstance(value, str | os.PathLike):
            expression = repr(_redact_location(os.fspath(value)))
        elif isinstance(value, Axis):
            expression = f"wordvane.{value!r}"
        else:
            is_literal = isinstance(value, _LITERAL_TYPES) and name not in _PATH_OPTIONS
            expression = repr(value) if is_literal else name
        expressions.append(f"{name}={expression}")
    stem = call.file_stem
    lines = [
        "import wordvane",
        f"result = wordvane.{call.function_name}({', '.join(expressions)})",
        f"result.save('{stem}.csv')",
    ]
    if call.has_figure:
        title = "" if call.figure_title is None else f", title={call.figure_title!r}"
        lines.append(f"wordvane.plot_{stem}(result, '{stem}.pdf'{title})")
    return "\n".join(lines)
