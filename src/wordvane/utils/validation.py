"""Argument validation and imports of optional dependencies."""

import importlib
import math
import numbers
from collections.abc import Collection
from types import ModuleType
from typing import cast

from wordvane.exceptions import MissingExtraError, SettingError


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `SettingError` unless the parameter `name` has one of the strings in `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise SettingError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> None:
    """Raise `SettingError` unless the parameter `name` is an integer in [`low`, `high`]."""
    if not _is_in_range(value, numbers.Integral, low, high):
        raise SettingError(f"{name} must be an integer {_format_range(low, high)}, not {value!r}")


def check_number(name: str, value: object, low: float, high: float = math.inf) -> None:
    """Raise `SettingError` unless the parameter `name` is a finite number in [`low`, `high`]."""
    if not _is_in_range(value, numbers.Real, low, high):
        raise SettingError(f"{name} must be a number {_format_range(low, high)}, not {value!r}")


def _is_in_range(value: object, number_type: type, low: float, high: float) -> bool:
    # The exact type test is a fast path: isinstance is slow for abstract base classes.
    is_number = type(value) is int or (
        isinstance(value, number_type) and not isinstance(value, bool)
    )
    return is_number and low <= cast("float", value) <= high and value != math.inf


def _format_range(low: float, high: float) -> str:
    return f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency.

    Args:
        module: The name of the module.
        extra: The wordvane extra that installs it.

    Returns:
        The imported module.

    Raises:
        MissingExtraError: If the module or one of its dependencies is not installed.
    """
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"the optional dependency {error.name} is not installed: "
            f'in your copy of wordvane, run pip install ".[{extra}]"'
        ) from error
