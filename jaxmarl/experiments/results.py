"""One seed's results, wherever they came from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxmarl.base.files import is_schedule, merge
from jaxmarl.base.user_code import names_code

_OPEN = ("_args", "env.args", "env.params", "eval.env", "league.scripts")


class Result(NamedTuple):
    """Of one algorithm on one task."""

    algorithm: str
    task: str
    run: str  # its name among the seeds
    game: str  # the family of tasks, which marl-eval calls the environment
    source: str  # where it was read
    steps: np.ndarray  # at which it was evaluated
    curves: Mapping[str, np.ndarray]  # by metric: the mean of each of those evaluations
    final: Mapping[str, float]
    is_absolute: bool  # `final` is the best checkpoint's on fresh episodes, and not the last evaluation
    conditions: Mapping[str, Any] | None = None  # what must agree between results that are compared, if it is known
    budget: int | None = None
    hyperparameters: Mapping[str, Any] | None = None
    extremes: Mapping[str, tuple[float, float]] | None = None  # of single episodes, where those were logged


def of_run(
    settings: Mapping[str, Any],
    version: int,
    seed: int,
    curves: Mapping[str, Any],
    final: Mapping[str, Any],
    source: str,
    is_absolute: bool = True,
) -> Result:
    """From a run's `settings`, its game's `version`, its `curves` with their `step`, and its `final` means."""
    evaluation = settings["eval"]
    game = {key: value for key, value in settings["env"].items() if key not in ("name", "opponent")}
    conditions = {"the game's version": version, "eval.opponents": evaluation["opponents"][0]}
    conditions |= comparable({"env": merge(game, evaluation.get("env") or {})})
    return Result(
        algorithm=settings["algo"]["name"],
        task=settings["env"]["name"],
        run=f"seed {seed}",
        game=str(game["game"]),
        source=source,
        steps=np.array(curves["step"], float),
        curves={printable(name): np.array(values, float) for name, values in curves.items() if name != "step"},
        final={printable(name): float(value) for name, value in final.items() if name in curves},
        is_absolute=is_absolute,
        conditions=conditions,
        budget=int(settings["steps"]),
        hyperparameters=comparable({"algo": settings["algo"]})
        | {"env.opponent": settings["env"].get("opponent"), "init": settings.get("init")}
        | {"eval.greedy": bool(evaluation.get("greedy"))},
    )


def comparable(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key. A group has a key of its own too, so that one which is on differs from one which is null.

    A mapping whose keys are the user's stays whole, since there a missing key is a difference.
    """
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        key = f"{prefix}{name}"
        is_group = isinstance(value, Mapping) and value and not is_schedule(value)
        is_open = key.endswith(_OPEN) or (prefix == "algo." and names_code(settings.get("name")))
        flat |= {key: True} | comparable(value, f"{key}.") if is_group and not is_open else {key: value}
    return flat


def with_printable_names(result: Result) -> Result:
    algorithm, task, run, game = map(printable, (result.algorithm, result.task, result.run, result.game))
    return result._replace(algorithm=algorithm, task=task, run=run, game=game)


def printable(name: Any) -> str:
    """A name from a file, on one line, and with nothing that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in str(name)).strip()
