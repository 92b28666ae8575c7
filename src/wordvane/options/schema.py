"""Declaration, introspection and validation of options.

A group of options is a `TypedDict` whose items are `Annotated[type, OptionInfo(...)]`. A function
takes it as `**options: Unpack[Group]`, and the command line builds its flags from the same group.
This package must not import NumPy, because `wordvane --help` imports it.
"""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, Union, cast, get_args, get_origin

from wordvane.exceptions import Option, SettingError
from wordvane.utils.validation import check_choice, check_integer, check_number

type OptionGroup = type[Mapping[str, object]]


@dataclass(frozen=True)
class OptionInfo:
    """The declaration of an option, apart from its name and type.

    Attributes:
        help: The description in `--help` and in the API reference.
        default: The value of an omitted option, or None if it depends on the method or the data.
        minimum: The smallest valid value of a numeric option.
        maximum: The largest valid value of a numeric option.
        allow_bool: Whether an integer option accepts True and False, as 1 and 0.
        cli: The command-line form. "option" takes one value, or is a `--name/--no-name` pair if
            boolean. "switch" has no negative form, "repeated" may be given several times, and
            "hidden" is available only in Python.
    """

    help: str
    default: object = None
    minimum: float = -math.inf
    maximum: float = math.inf
    allow_bool: bool = False
    cli: Literal["option", "switch", "repeated", "hidden"] = "option"


@dataclass(frozen=True)
class OptionSpec:
    """An option, as read from its annotation.

    Attributes:
        name: The keyword.
        info: The help text, default and range.
        scalar_type: bool, int, float or str; None for any other type, whose values are validated
            by the code that consumes them.
        choices: The values of a `Literal` type, or an empty tuple.
    """

    name: str
    info: OptionInfo
    scalar_type: type | None
    choices: tuple[str, ...]

    @property
    def description(self) -> str:
        """The help text, followed by the choices and the default."""
        sentences = [self.info.help]
        if self.choices:
            sentences.append(f"One of: {', '.join(self.choices)}.")
        if self.info.default is True:
            sentences.append("On by default.")
        elif self.info.default:
            sentences.append(f"Default: {self.info.default}.")
        return " ".join(sentences)

    def validate(self, value: object) -> object:
        """Check `value`, and convert a NumPy scalar to the declared built-in type.

        Raises:
            SettingError: If `value` has the wrong type, is out of range or is not a choice.
        """
        if self.scalar_type is None:
            return value
        if self.choices:
            check_choice(self.name, value, self.choices)
        elif self.scalar_type is int:
            if self.info.allow_bool and isinstance(value, bool):
                value = int(value)
            check_integer(self.name, value, int(self.info.minimum), self.info.maximum)
        elif self.scalar_type is float:
            check_number(self.name, value, self.info.minimum, self.info.maximum)
        elif self.scalar_type is bool:
            if value not in (True, False):
                raise SettingError(f"{self.name} must be True or False, got {value!r}")
        elif not isinstance(value, str):
            raise SettingError(f"{self.name} must be a string, got {value!r}")
        return self.scalar_type(value)


def get_option_specs(group: OptionGroup) -> Mapping[str, OptionSpec]:
    """Return the options of a `TypedDict` group by name, in declaration order."""
    return _read_specs(cast("type", group))


def validate_options[G: Mapping[str, object]](
    group: type[G],
    options: Mapping[str, object],
    function_name: str,
    aliases: Mapping[str, str] = MappingProxyType({}),
) -> G:
    """Check the names and values of a function's `**options`.

    Args:
        group: The `TypedDict` that declares the options.
        options: The keyword arguments. A value of None is the same as an omitted option.
        function_name: The function's name, for error messages.
        aliases: The option to suggest for each name that another library uses.

    Returns:
        A copy without the None values, in which scalars have their declared built-in types.

    Raises:
        SettingError: If a name is not in `group`, or a value is invalid.
    """
    specs = get_option_specs(group)
    if unknown_names := options.keys() - specs.keys():
        from difflib import get_close_matches

        name = min(unknown_names)
        matches = [aliases[name]] if name in aliases else get_close_matches(name, specs, 1)
        advice = ("; use ", Option(matches[0])) if matches else ()
        raise SettingError(f"{function_name} has no option named {name}", *advice)
    validated = {
        name: specs[name].validate(value) for name, value in options.items() if value is not None
    }
    return cast("G", validated)


def select_options[G: Mapping[str, object]](group: type[G], options: Mapping[str, object]) -> G:
    """Return the items of `options` that belong to `group`."""
    specs = get_option_specs(group)
    return cast("G", {name: value for name, value in options.items() if name in specs})


def apply_defaults[G: Mapping[str, object]](group: type[G], options: Mapping[str, object]) -> G:
    """Return every option of `group`, with its value in `options` or else its declared default."""
    specs = get_option_specs(group)
    return cast("G", {name: options.get(name, spec.info.default) for name, spec in specs.items()})


@functools.cache
def _read_specs(group: type) -> Mapping[str, OptionSpec]:
    specs = {}
    for name, annotation in group.__annotations__.items():
        value_type, info = get_args(annotation)
        value_type = _strip_none(value_type)
        choices = get_args(value_type) if get_origin(value_type) is Literal else ()
        if choices:
            value_type = str
        scalar_type = cast("type", value_type) if value_type in (bool, int, float, str) else None
        specs[name] = OptionSpec(name=name, info=info, scalar_type=scalar_type, choices=choices)
    return MappingProxyType(specs)


def _strip_none(value_type: object) -> object:
    """Return `T` for `T | None`, and any other type unchanged."""
    if get_origin(value_type) is not Union:
        return value_type
    members = [member for member in get_args(value_type) if member is not type(None)]
    return members[0] if len(members) == 1 else value_type
