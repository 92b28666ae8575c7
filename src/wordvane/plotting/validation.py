"""Argument checks that several plot functions share."""

from collections.abc import Mapping

from wordvane.exceptions import SettingError
from wordvane.plotting.chart_specs import MAX_GROUPS


def check_group_count(parameter: str, count: int) -> None:
    """Check that each of the `count` entries of `parameter` can have a distinct marker style."""
    if count > MAX_GROUPS:
        raise SettingError(
            f"{parameter} has {count:,} entries, but a figure has {MAX_GROUPS} marker styles"
        )


def split_named_items[T](
    parameter: str, items: Mapping[str, T], item_type: type[T]
) -> tuple[list[str], list[T]]:
    """Validate a non-empty mapping of `item_type` values, and return its keys and values."""
    requirement = f"{parameter} must be a dict from names to {item_type.__name__} objects"
    if not isinstance(items, Mapping):
        raise SettingError(f"{requirement}, got {type(items).__name__}")
    if not items:
        raise SettingError(f"{requirement}, got an empty dict")
    for name, item in items.items():
        if not isinstance(item, item_type):
            raise SettingError(f"{requirement}, got {type(item).__name__} for {name!r}")
    check_group_count(parameter, len(items))
    return list(map(str, items)), list(items.values())


def check_result_type(parameter: str, value: object, result_type: type, function_name: str) -> None:
    """Check that `value` is a `result_type`, which the public `function_name` returns."""
    if not isinstance(value, result_type):
        raise SettingError(
            f"{parameter} must be a result of wordvane.{function_name}, got {type(value).__name__}"
        )
