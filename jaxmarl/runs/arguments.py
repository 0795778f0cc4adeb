"""Reading `key=value` arguments."""

import os
import re
from collections.abc import Collection, Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from jaxmarl import spellings
from jaxmarl.files import is_yaml_path, nested
from jaxmarl.options import InputError

# Of a run's settings: those that a name alone may stand for, and those that are never read as numbers or lists.
GROUPS = ("algo", "env")
TEXT_KEYS = ("run_dir", "config", "resume", "log.wandb_project", "cluster.coordinator", "cluster.bind")


def parse(arguments: Sequence[str], text_keys: Collection[str], groups: Collection[str] = ()) -> dict[str, Any]:
    """Nested settings from Hydra-style overrides.

    The values of `text_keys` are taken as typed, so that a path may hold any character; `[a,b]` still makes a list.
    For each of `groups`, `group=x` is short for `group.name=x`.
    """
    pairs = []
    for key, text in (split(argument, (*text_keys, *groups)) for argument in arguments):
        is_text = key in text_keys or (key in groups and text[0] != "{")
        pairs.append((key, _text(text) if is_text else _value(key, text)))
    return nested(pairs, groups)


def split(argument: str, text_keys: Collection[str]) -> tuple[str, str]:
    key, equals, text = argument.partition("=")
    key = key.lstrip("+")
    if not equals and os.path.exists(argument):
        likely = ("config", "env") if is_yaml_path(argument) else ("run", "resume", "check")
        if keys := [f"{key}=" for key in likely if key in text_keys]:
            raise InputError(f"'{argument}' needs a key. Put {' or '.join(keys)} before it.")
    if not equals or not all(part.isidentifier() for part in key.split(".")):
        raise InputError(f"Cannot read '{argument}'. Write settings as key=value, without dashes or spaces.")
    if not text.strip():
        raise InputError(f"{key}= has no value. Give it one, or leave it out.")
    return key, text


def read_override(key: str, text: str) -> Override:
    if ours := spellings.respelt_schedule(text):
        advice = spellings.advice(key.rpartition(".")[2], text) if key.endswith("_schedule") else None
        advice = advice or f"{key}='{ours}', with its value at step 0 for START"
        raise InputError(f"A schedule is written as data: {advice}.")
    if re.search(r"\d,0\d", text):
        raise InputError(f"'{key}={text}' has a comma inside a number. Write numbers like 0.001 or 25_000.")
    try:
        return OverridesParser.create().parse_override(f"value={text}")
    except (HydraException, RecursionError):
        raise InputError(
            f"Cannot read the value in '{key}={text}'. Give a number, a name, [a,list] or {{key:value}}."
        ) from None


def _text(text: str) -> Any:
    if text[0] == "[" and text[-1] == "]":
        return [_text(item.strip()) for item in text[1:-1].split(",") if item.strip()]
    if text == "null":
        return None
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"" else text


def _value(key: str, text: str) -> Any:
    override = read_override(key, text)
    if override.is_sweep_override():
        raise InputError(
            f"'{key}={text}' gives several values. Write numbers like 0.5 or 25e6 and lists in [brackets], "
            "or give train -m to sweep over them."
        )
    return override.value()
