"""A command that converts plain values itself.

Typer validates every value with Pydantic, whose import takes a fifth of a short command's time.
"""

import inspect
from collections.abc import Callable
from functools import partial
from types import NoneType
from typing import Any, get_args, get_origin

from typer.core import TyperCommand


class PlainHelpMixin:
    """Gives `--help` the default False, because Typer would validate None with Pydantic."""

    def get_help_option(self, ctx: Any) -> Any:
        """Return the `--help` option."""
        option = super().get_help_option(ctx)  # type: ignore[misc]
        option.default = False
        return option


class PlainValueCommand(PlainHelpMixin, TyperCommand):
    """A command that leaves to Typer only the values that need real validation, and all errors."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        assert self.callback is not None
        declarations = inspect.signature(self.callback).parameters
        for parameter in self.params:
            if parameter.callback is None:
                parameter.process_value = partial(  # type: ignore[method-assign]
                    _process_value, parameter.process_value, declarations[str(parameter.name)]
                )


def _process_value(
    process_with_typer: Callable[[Any, Any], Any],
    declaration: inspect.Parameter,
    context: Any,
    value: Any,
) -> Any:
    if value is declaration.default:
        return value
    value_type = _unwrap_annotation(declaration.annotation)
    if value_type is str and isinstance(value, str):
        return value
    if value_type is int and isinstance(value, str) and value.isascii() and value.isdecimal():
        return int(value)
    if value_type == list[str] and value:
        return list(value)
    return process_with_typer(context, value)


def _unwrap_annotation(annotation: Any) -> Any:
    """Return T for `Annotated[T | None, ...]` and for the forms without one or both wrappers."""
    while get_origin(annotation) not in (None, list):
        annotation = next(item for item in get_args(annotation) if item is not NoneType)
    return annotation
