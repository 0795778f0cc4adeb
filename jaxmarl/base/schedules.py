"""Settings that change with the step count: a number, any `optax.Schedule`, or a curve written as data.

{linear: [[0, 0.2], [15e6, 0.1], [60e6, 0]]}   straight lines through [step, value] points, then constant
{step: [[0, 1], [15e6, 2]]}                    each value holds from its step on
{linear: [3e-3, 0], steps: 5e6}                from the first value to the second over `steps`, then constant
{cosine: [5e-4, 5e-5], steps: 5e6}             the same along half a cosine
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.typing import ArrayLike
from pydantic import PlainSerializer, PlainValidator

from jaxmarl.base.files import is_schedule
from jaxmarl.base.hyperparameters import Traced, TracedUnlessZero
from jaxmarl.base.scalars import flag, number, respelt_schedule, share, whole

FOREVER = 1e12  # steps: as many as a run can take
_FORMS = (
    "a schedule is {linear: [start, end]}, {cosine: [start, end]}, or {linear or step: [[0, value], [step, value]]}"
)


@dataclass(frozen=True)
class Curve:
    """An `optax.Schedule` that can be saved."""

    kind: str
    points: tuple[tuple[float, float], ...]  # (step, value)

    def __call__(self, step: ArrayLike) -> Array:
        pieces = [self._piece(start, end, to - at) for (at, start), (to, end) in pairwise(self.points)]
        pieces.append(optax.constant_schedule(self.points[-1][1]))
        return optax.join_schedules(pieces, [at for at, _ in self.points[1:]])(step)

    def _piece(self, start: float, end: float, length: float) -> optax.Schedule:
        if self.kind == "cosine":
            # optax's cosine multiplies, and so could never leave zero.
            return lambda step: end + (start - end) * optax.cosine_decay_schedule(1.0, length)(step)
        return optax.linear_schedule(start, end, length) if self.kind == "linear" else optax.constant_schedule(start)


def _split(curve: Curve) -> tuple[list[float], tuple[str, tuple[float, ...]]]:
    return [value for _, value in curve.points], (curve.kind, tuple(step for step, _ in curve.points))


def _joined(shape: tuple[str, tuple[float, ...]], values: Any) -> Curve:
    kind, steps = shape
    return Curve(kind, tuple(zip(steps, values, strict=True)))


jax.tree_util.register_pytree_node(Curve, _split, _joined)  # so that its values can be traced


def value_at(setting: float | Callable[[Any], Any], steps: ArrayLike) -> Array:
    """The value of a `Scheduled` setting.

    Args:
        setting: a number, or a function of the step count such as an `optax.Schedule`.
        steps: the steps taken so far.

    Returns:
        float32 [].
    """
    return jnp.asarray(setting(jnp.asarray(steps, jnp.float32)) if callable(setting) else setting, jnp.float32)


def highest(setting: float | Callable[[Any], Any]) -> float:
    return max(_landmarks(setting))


def lowest(setting: float | Callable[[Any], Any]) -> float:
    return min(_landmarks(setting))


def _landmarks(setting: float | Callable[[Any], Any]) -> list[float]:
    """The values among which a schedule's extremes are. Any other function than a `Curve` is read at its two ends."""
    if isinstance(setting, Curve):
        return [value for _, value in setting.points]
    with jax.ensure_compile_time_eval():
        return [float(setting(0.0)), float(setting(FOREVER))] if callable(setting) else [setting]


def spanning(settings: Any, steps: int) -> Any:
    """Plain `settings` in which every curve from a start to an end value lasts `steps`, unless it says otherwise."""
    if is_schedule(settings):
        return {"steps": steps, **settings} if any(map(_is_pair_of_values, settings.values())) else settings
    if isinstance(settings, Mapping):
        return {key: spanning(value, steps) for key, value in settings.items()}
    return [spanning(each, steps) for each in settings] if isinstance(settings, list) else settings


def _is_pair_of_values(points: Any) -> bool:
    return isinstance(points, list | tuple) and len(points) == 2 and not isinstance(points[0], list | tuple)


def _checked(value: Any, most: float = math.inf) -> float:
    value = share(value) if most == 1 else number(value)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError("expected a finite number")
    if not 0 <= value <= most:
        raise ValueError("it should not be negative" if value < 0 else f"it should be at most {most:g}")
    return float(value)


def _read(setting: Any, most: float) -> Any:
    if callable(setting):
        return setting
    if isinstance(setting, str) and (ours := respelt_schedule(setting)):
        raise ValueError(f"write that schedule as {ours.replace(':', ': ')}, with its value at step 0 for START")
    if not isinstance(setting, Mapping):
        return _checked(setting, most)
    kinds = [key for key in setting if key != "steps"]
    if len(kinds) != 1 or not is_schedule(setting):
        raise ValueError(_FORMS)
    kind = kinds[0]
    points = setting[kind]
    if _is_pair_of_values(points) and kind != "step":
        if "steps" not in setting:
            raise ValueError("a schedule from a start to an end value needs its length: add steps")
        points = [(0, points[0]), (setting["steps"], points[1])]
    elif kind == "cosine" or "steps" in setting or not isinstance(points, list | tuple):
        raise ValueError(_FORMS)
    if not points or not all(map(_is_pair_of_values, points)):
        raise ValueError(_FORMS)
    curve = Curve(kind, tuple((_checked(whole(step)), _checked(value, most)) for step, value in points))
    if curve.points[0][0] != 0 or any(a[0] >= b[0] for a, b in pairwise(curve.points)):
        raise ValueError("a schedule's steps should start at 0 and increase")
    return curve


def _read_flag(setting: Any) -> Any:
    if isinstance(flag(setting), bool) or callable(setting):
        return flag(setting)
    points = setting.get("step") if isinstance(setting, Mapping) and len(setting) == 1 else None
    if not isinstance(points, list | tuple) or not all(
        _is_pair_of_values(each) and flag(each[1]) in (0, 1) for each in points
    ):
        raise ValueError("it should be true, false, or steps of both, as in {step: [[0, true], [5e5, false]]}")
    return _read({"step": [(step, int(flag(value))) for step, value in points]}, most=1)


def _read_count(setting: Any) -> Any:
    read = _read(setting, math.inf)
    if callable(read) and getattr(read, "kind", None) != "step":
        raise ValueError("it should be a whole number, or steps of them, as in {step: [[0, 1], [15e6, 2]]}")
    if any(value < 1 or value % 1 for value in _landmarks(read)):
        raise ValueError("it should be a whole number, of at least 1")
    return read if callable(read) else int(read)


def _write(setting: Any) -> Any:
    if not isinstance(setting, Curve):
        return setting
    if setting.kind == "cosine":
        return {"cosine": [value for _, value in setting.points], "steps": setting.points[1][0]}
    return {setting.kind: [list(point) for point in setting.points]}


_Scheduled = Annotated[Any, PlainValidator(partial(_read, most=math.inf)), PlainSerializer(_write)]
Scheduled = Traced[_Scheduled]
ScheduledTerm = TracedUnlessZero[_Scheduled]  # the weight of a term that a plain 0 leaves out of the program
ScheduledShare = Traced[Annotated[Any, PlainValidator(partial(_read, most=1.0)), PlainSerializer(_write)]]
ScheduledCount = Annotated[Any, PlainValidator(_read_count), PlainSerializer(_write)]
ScheduledFlag = Annotated[Any, PlainValidator(_read_flag), PlainSerializer(_write)]
