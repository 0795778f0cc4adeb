"""Checked, frozen settings, and the one-sentence errors that bad ones get."""

import dataclasses
import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar, cast, dataclass_transform, get_args

import pydantic
from pydantic import BeforeValidator, Field

T = TypeVar("T")


class InputError(ValueError):
    """A mistake in what the user asked for. The message names the cause and the fix."""


class UnknownSettingError(InputError):
    def __init__(self, message: str, name: str = "", value: Any = None):
        super().__init__(message)
        self.name, self.value = name, value


def number(value: Any) -> Any:
    """Read a number as people type it (`25e6`, `1_000`), and refuse `true`, which Python would take for 1."""
    if isinstance(value, bool):
        raise ValueError("expected a number")
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+]?\d+(,\d+)+", value.strip()):
        raise ValueError("write numbers without commas: 0.5 or 25_000")
    try:
        return float(value)
    except ValueError:
        raise ValueError("expected a number") from None


def lower_case(value: Any) -> Any:
    """Names are read in any case."""
    return value.strip().lower() if isinstance(value, str) else value


def or_none(value: Any) -> Any:
    """A name, among which is `none`. People also write that as null or false."""
    return "none" if value is None or value is False else lower_case(value)


def _label(value: Any) -> str:
    if isinstance(value, bool):
        raise ValueError("words such as yes, no, on and off are read as true or false; put the name in quotes")
    if not isinstance(value, str | int) or not re.fullmatch(r"\w[\w '+-]{0,39}", name := lower_case(str(value))):
        raise ValueError("a name is up to 40 letters, digits, spaces and dashes")
    return name


Whole = Annotated[int, BeforeValidator(number)]
Real = Annotated[float, BeforeValidator(number)]
Count = Annotated[Whole, Field(ge=1)]
Natural = Annotated[Whole, Field(ge=0)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Share = Annotated[Real, Field(ge=0, le=1)]
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else lower_case(value))]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value), Field(min_length=1)]
Label = Annotated[str, BeforeValidator(_label)]  # a name that the user makes up
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])  # marks a tuple
# Marks a group of settings that may be `None`: true switches it on with its defaults, and false switches it off.
Switch = BeforeValidator(lambda value: {} if value is True else None if value is False else value)


@dataclass_transform(frozen_default=True, kw_only_default=True)
def options(cls: type[T]) -> type[T]:
    """Make `cls` a frozen, keyword-only dataclass that checks its fields and refuses unknown ones."""
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)
    return cast(type[T], pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=config))


def build(cls: type[T], values: Mapping[str, Any], prefix: str = "", also_valid: tuple[str, ...] = ()) -> T:
    """Build an `@options` class from plain data. Errors spell keys as the user does, after `prefix`.

    `also_valid` are keys that the caller handles itself, and that a misspelling may have meant.
    """
    try:
        return pydantic.TypeAdapter(cls).validate_python(dict(values))
    except pydantic.ValidationError as error:
        # A misspelt key also makes the right one go missing, and the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] == "missing")
        message = _explain(cls, problem, prefix, also_valid)
        if problem["type"] == "unexpected_keyword_argument":
            raise UnknownSettingError(message, str(problem["loc"][-1]), problem["input"]) from None
        raise InputError(message) from None


def build_plain(cls: type[T], values: Mapping[str, Any], prefix: str = "") -> T:
    """`build` for a user's class, which may be an ordinary dataclass, or have no fields at all."""
    names = [field.name for field in dataclasses.fields(cls) if field.init] if dataclasses.is_dataclass(cls) else []
    for name in values.keys() - names:
        if names:
            raise unknown("setting", name, names, prefix)
        raise InputError(f"{cls.__name__} has no settings. Leave out {prefix}{name}, or add a @dataclass field.")
    if not dataclasses.is_dataclass(cls):
        return cls()
    types = {field.name: field.type for field in dataclasses.fields(cls)}
    typed = {name: _as_number(value) if types[name] in (int, "int") else value for name, value in values.items()}
    try:
        return build(cls, typed, prefix)
    except pydantic.PydanticSchemaGenerationError:
        raise InputError(
            f"The fields of {cls.__name__} are saved as settings, so make them numbers, text or tuples, and not arrays."
        ) from None


def as_data(settings: Any) -> dict[str, Any]:
    """The plain data from which `build` makes `settings` again."""
    if not dataclasses.is_dataclass(settings):
        return {}
    return pydantic.TypeAdapter(type(settings)).dump_python(settings, mode="json")


def changed(settings: Any, *names: str) -> str | None:
    """The first of these settings that is not at its default."""
    return next((name for name in names if getattr(settings, name) != getattr(type(settings), name)), None)


def unknown(kind: str, name: Any, valid: Iterable[str], prefix: str = "") -> InputError:
    """The error for a name that is not among `valid`, with the nearest one that is."""
    choices = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1)
    nearest = nearest or [choice for choice in choices if choice.endswith(f"_{str(name).lower()}")]
    advice = f"Did you mean '{prefix}{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."
    return InputError(f"Unknown {kind} '{prefix}{name}'. {advice}")


def _as_number(value: Any) -> Any:
    try:
        return number(value)
    except ValueError:
        return value


def _explain(cls: type, problem: Mapping[str, Any], prefix: str, also_valid: tuple[str, ...]) -> str:
    path = problem["loc"]
    key = prefix + ".".join(map(str, path))
    if problem["type"] in ("unexpected_keyword_argument", "invalid_key"):
        parent = key.removesuffix(str(path[-1]))
        return str(unknown("setting", path[-1], [*_keys_at(cls, path[:-1]), *also_valid * (len(path) == 1)], parent))
    if problem["type"] == "missing":
        return f"{key} is missing. Give it a value."
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".").replace("Input should", "it should")
    if problem["type"] == "dataclass_type":
        reason = f"it is a group of settings ({', '.join(_keys_at(cls, path))})"
    if not path or isinstance(problem["input"], Mapping):
        return f"Bad settings in {key.rstrip('.')}: {reason}." if key else f"Bad settings: {reason}."
    return f"Bad value {key}={problem['input']}: {reason}."


def _keys_at(cls: Any, path: Iterable[str | int]) -> list[str]:
    for part in path:
        if isinstance(part, str):
            cls = _dataclass_in({field.name: field.type for field in dataclasses.fields(cls)}[part])
    return [field.name for field in dataclasses.fields(cls)]


def _dataclass_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return annotation
    return next(filter(None, map(_dataclass_in, get_args(annotation))), None)
