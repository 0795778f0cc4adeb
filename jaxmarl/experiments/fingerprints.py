"""Noticing that a user's code has been edited, since settings hold only its name."""

import contextlib
import dataclasses
import hashlib
import inspect
import json
import numbers
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmarl.base.errors import InputError
from jaxmarl.base.options import fields_of
from jaxmarl.base.user_code import LIBRARIES, is_object, is_unnamed, name_of, names_code
from jaxmarl.config.config import Config
from jaxmarl.envs import registry
from jaxmarl.storage.folder import RunFolder

FILE = "code.json"


def of(config: Config) -> dict[str, str]:
    """By the name of each piece of code that is not the library's own."""
    parts = [*fields_of(config.algo).values(), registry.options_of(config.game)["game"]]
    named = [(name_of(part), part) for part in parts if is_object(part) or names_code(part)]
    named += [(config.algo_name, config.algorithm)] * names_code(config.algo_name)
    digests = {name: hashlib.sha256() for name, _ in named}
    for name, part in named:
        module = sys.modules.get(name.partition(":")[0])
        lines = _made_of(part, seen={}) if is_unnamed(name) else [_source(module)]
        digests[name].update("\n".join(lines).encode())
    return {name: digest.hexdigest() for name, digest in digests.items()}


def check_and_record(folder: RunFolder, now: Mapping[str, str]) -> None:
    """Refuse to take what the folder holds for the results of code that has changed since."""
    before = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        before = dict(json.loads((folder.path / FILE).read_bytes()))
    for name in (name for name in now if before.get(name, now[name]) != now[name]):
        raise InputError(
            f"{name} has been edited since the runs in {folder.path} began. Choose another run_dir; or if the edit "
            f"cannot change a result, delete {folder.path / FILE}."
        )
    if now:
        folder.replace(FILE, json.dumps(before | dict(now), indent=2).encode())


def _made_of(part: Any, seen: dict[int, Any]) -> Iterator[str]:
    """What a script or a notebook made: its own definition, and those of the values that are bound into it."""
    if part is None or isinstance(part, str | bytes | numbers.Number):
        yield repr(part)
    elif isinstance(part, np.ndarray | np.generic | jax.Array):
        is_key = jax.dtypes.issubdtype(part.dtype, jax.dtypes.prng_key)
        yield hashlib.sha256(
            np.asarray(jax.random.key_data(jnp.asarray(part)) if is_key else part).tobytes()
        ).hexdigest()
    elif id(part) not in seen:
        seen[id(part)] = part  # which keeps its id from being used again
        definition = part if inspect.isclass(part) or inspect.isroutine(part) or inspect.ismodule(part) else type(part)
        yield _source(definition) if _is_users(definition) else getattr(definition, "__name__", "")
        for inner in _bound_in(part):
            yield from _made_of(inner, seen)


def _bound_in(part: Any) -> Iterable[Any]:
    if isinstance(part, Mapping):
        return part.items()
    if isinstance(part, list | tuple):
        return part
    if isinstance(part, partial):
        return part.func, part.args, part.keywords
    if inspect.ismethod(part):
        return part.__func__, part.__self__
    if inspect.isfunction(part):
        names = inspect.getclosurevars(part)
        defaults = part.__defaults__, part.__kwdefaults__, getattr(part, "__wrapped__", None)
        return *defaults, names.nonlocals, names.globals if _is_users(part) else None
    if dataclasses.is_dataclass(part) and not inspect.isclass(part):
        return [getattr(part, field.name, None) for field in dataclasses.fields(part)]
    if callable(part) and not inspect.isclass(part):
        return vars(part).items() if _is_users(type(part)) else [getattr(part, "__wrapped__", None)]
    return ()


def _is_users(definition: Any) -> bool:
    """Whether it is in neither this library nor an installed one."""
    module = definition if inspect.ismodule(definition) else sys.modules.get(getattr(definition, "__module__", ""))
    path = getattr(module, "__file__", None)
    return not path.startswith(LIBRARIES) if path else getattr(module, "__name__", "") == "__main__"


def _source(definition: Any) -> str:
    try:
        return inspect.getsource(definition)
    except (OSError, TypeError):  # typed at a prompt, which keeps no source
        code = getattr(definition, "__code__", None)
        return repr(code and (code.co_code, [each for each in code.co_consts if not inspect.iscode(each)]))
