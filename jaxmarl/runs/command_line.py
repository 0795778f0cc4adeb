"""Reading `key=value` arguments, and leaving with one sentence when they are wrong."""

import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from jaxmarl.files import merge
from jaxmarl.options import InputError

BAD_INPUT, INTERRUPTED = 2, 130  # exit statuses


def run_command(command: Callable[[Sequence[str]], int], usage: str | None) -> NoReturn:
    arguments = sys.argv[1:]
    if {"-h", "--help"} & set(arguments):
        print(usage)
        sys.exit(0)
    try:
        sys.exit(command(arguments))
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)


def parse(arguments: Sequence[str], text_keys: Collection[str], groups: Collection[str] = ()) -> dict[str, Any]:
    """Nested settings from Hydra-style overrides.

    The values of `text_keys` are taken as typed, so that a path may hold any character. For each of `groups`,
    `group=x` is short for `group.name=x`.
    """
    settings: dict[str, Any] = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        key = key.lstrip("+")
        if not equals or not all(part.isidentifier() for part in key.split(".")):
            raise InputError(f"Cannot read '{argument}'. Write settings as key=value, without dashes or spaces.")
        if not text.strip():
            raise InputError(f"{key}= has no value. Give it one, or leave it out.")
        value = _unquoted(text) if key in text_keys or (key in groups and text[0] != "{") else _value(key, text)
        if key in groups and isinstance(value, str):
            value = {"name": value}
        for part in reversed(key.split(".")):
            value = {part: value}
        settings = merge(settings, value)
    return settings


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"" else text


def _value(key: str, text: str) -> Any:
    try:
        override = OverridesParser.create().parse_override(f"value={text}")
    except (HydraException, RecursionError):
        raise InputError(
            f"Cannot read the value in '{key}={text}'. Give a number, a name, [a,list] or {{key:value}}."
        ) from None
    if override.is_sweep_override():
        raise InputError(
            f"'{key}={text}' gives several values. Write numbers like 0.5 or 25e6, and lists in [brackets]."
        )
    return override.value()
