"""Finding the library's YAML files, and reading YAML as people save it."""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from jaxmarl.options import InputError

MAX_BYTES = 100_000
MAX_DEPTH = 16


def _data_folder(installed_name: str, checkout_name: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / installed_name
    return installed if installed.is_dir() else package.parent / checkout_name


CONFIGS = _data_folder("configs", "configs")
SCENARIOS = _data_folder("scenarios", "envs")


def user_path(path: str | Path) -> Path:
    """With `~` expanded where it names a home; `Path.expanduser` raises where it does not."""
    return Path(os.path.expanduser(path))


def names_in(folder: Path) -> list[str]:
    """The names of a folder's YAML files."""
    return sorted(path.stem for path in folder.glob("*.yaml"))


def summary_of(path: Path) -> str:
    """The first line of comment in one of the library's YAML files."""
    comments = (line.lstrip("# ") for line in path.read_text("utf-8").splitlines() if line.startswith("#"))
    return next((comment for comment in comments if not comment.startswith("@package")), "")


def is_yaml_path(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def read_yaml(path: str | Path, groups: Collection[str] = ()) -> dict[str, Any]:
    """The mapping in a YAML file, whatever its Unicode encoding and line endings, `nested` with `groups`."""
    try:
        found = user_path(path)
        raw = _read_bytes(found) if found.is_file() else _read_once(found)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a settings file. Is it the right file?")
    text = _decode(raw)
    try:
        data = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}, {_line_and_cause(error)}.") from None
    except (yaml.YAMLError, ValueError):
        raise InputError(f"{path} is not a YAML text file. Save it as UTF-8 text.") from None
    if not isinstance(data, dict | None):
        raise InputError(f"{path} should hold lines of the form 'key: value'.")
    return nested((data or {}).items(), groups)


def _read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


_read_once = cache(_read_bytes)  # a pipe is empty the second time, and a command may look at its settings again


def to_yaml(data: Mapping[str, Any]) -> str:
    return yaml.dump(dict(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def nested(pairs: Iterable[tuple[str, Any]], groups: Collection[str] = ()) -> dict[str, Any]:
    """Settings from keys that may be dotted, later ones winning. `group: x` is short for `group.name: x`."""
    settings: dict[str, Any] = {}
    for key, value in pairs:
        parts = str(key).split(".")
        if len(parts) > MAX_DEPTH:
            raise InputError(f"The key '{key[:60]}...' nests more than {MAX_DEPTH} deep. Check its name.")
        if isinstance(value, Mapping):
            value = nested(value.items())
        elif key in groups and value is not None:
            value = {"name": value}
        for part in reversed(parts):
            value = {part: value}
        settings = merge(settings, value)
    return settings


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`over` laid on `base`. Groups of settings merge; anything else, a schedule included, is replaced whole.

    `true` switches a group on, and so leaves one that has settings as it is.
    """
    merged = dict(base)
    for key, value in over.items():
        is_group = isinstance(base.get(key), Mapping)
        if is_group and isinstance(value, Mapping) and not is_schedule(value):
            merged[key] = merge(base[key], value)
        elif not (is_group and value is True and not is_schedule(base[key])):
            merged[key] = value
    return merged


def is_schedule(value: Any) -> bool:
    kinds = ("linear", "step", "cosine")
    return isinstance(value, Mapping) and any(isinstance(value.get(kind), list | tuple) for kind in kinds)


def _line_and_cause(error: yaml.MarkedYAMLError) -> str:
    mark, cause = error.problem_mark, str(error.problem)
    if "'\\t'" in cause:
        cause = "YAML does not allow tabs here; use spaces"
    elif "expected ':'" in cause:
        mark, cause = error.context_mark, "write 'key: value', with a space after the colon"
    return f"line {mark.line + 1 if mark else 1}: {cause}"


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16", errors="replace")
    else:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = raw.decode("cp1252", errors="replace")
    # Text pasted from a web page is often indented with no-break spaces.
    return text.replace("\N{NO-BREAK SPACE}", " ")


class _Loader(yaml.SafeLoader):
    """Refuses what would be misread (a repeated key, a decimal comma) or could grow without bound (aliases)."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark
        if self.check_event(yaml.AliasEvent):
            raise _problem("aliases (*name) are not supported; write the value out", mark)
        if self.depth == MAX_DEPTH:
            raise _problem(f"settings nest more than {MAX_DEPTH} deep", mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_document(self, node: Any) -> Any:
        _check_keys(node, "", set())
        return super().construct_document(node)

    def construct_whole(self, node: Any) -> int:
        # YAML 1.1 reads a leading zero as octal, which nobody who types `seed: 010` means.
        digits = node.value.replace("_", "")
        return int(digits) if re.fullmatch(r"[-+]?\d+", digits) else self.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_whole)


class _Dumper(yaml.SafeDumper):
    """Writes a list of numbers on one line, and never an alias."""

    def represent_list(self, data: Any) -> Any:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, not any(isinstance(x, dict) for x in data))

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(list, _Dumper.represent_list)


def _check_keys(node: yaml.Node, prefix: str, seen: set[str]) -> None:
    if isinstance(node, yaml.SequenceNode):
        _check_commas(node.value)
        for item in node.value:
            _check_keys(item, "", set())
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.tag != "tag:yaml.org,2002:str" or re.fullmatch(r"\d+[eE][-+]?\d+", key.value):
            raise _problem("a key should be a name, and numbers take a decimal point, not a comma", key.start_mark)
        if prefix + key.value in seen:
            raise _problem(f"'{prefix}{key.value}' is given twice; keep one", key.start_mark)
        if isinstance(value, yaml.ScalarNode) and re.fullmatch(r"[-+]?\d+(,\d+)+([eE][-+]?\d+)?", value.value):
            raise _problem(f"'{value.value}' has a comma; write numbers like 0.5 or 25_000", value.start_mark)
        seen.add(prefix + key.value)
        _check_keys(value, f"{prefix}{key.value}.", seen)


def _check_commas(items: list[yaml.Node]) -> None:
    """`[0,5]` is two numbers. But `[0,001]` is not, nor is it beside commas that do have a space."""
    numbers = [item for item in items if isinstance(item, yaml.ScalarNode) and re.match(r"[-+]?\d", item.value)]
    tight = [(a, b) for a, b in pairwise(numbers) if b.start_mark.index == a.end_mark.index + 1]
    for a, b in (pair for pair in tight if pair[1].value[0].isdigit()):  # no decimals begin with a sign
        if re.match(r"0\d", b.value) or (len(tight) < len(numbers) - 1 and "." not in a.value + b.value):
            raise _problem(f"'{a.value},{b.value}' has a comma; write numbers like 0.5 or 25_000", a.start_mark)


def _problem(cause: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=mark)
