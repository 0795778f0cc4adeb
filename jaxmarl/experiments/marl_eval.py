"""The JSON file of marl-eval, which Mava and BenchMARL also write: environment, task, algorithm, run, evaluation."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxmarl.base.errors import InputError
from jaxmarl.base.files import SCENARIOS, names_in
from jaxmarl.evaluation.intervals import is_rate
from jaxmarl.experiments.results import Result, printable

MAX_BYTES = 2**30
LEVELS = "environment, task, algorithm, run and evaluation"
# What other libraries call the metrics that we have too.
_OUR_NAMES = {"mean_episode_return": "return", "episode_return": "return", "episode_length": "length"}
_NO_METRICS = ("step_count", "elapsed_time")
_MAVAS_METRICS = {"mean_episode_return", "win_rate"}

Metrics = dict[str, np.ndarray]  # of one evaluation: a number for each episode, or their mean


def read(path: Path) -> list[Result]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Log a mean for each evaluation.")
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{path} is not JSON{where}. Give a file in marl-eval's format, or a run's folder.") from None
    runs = list(_runs(data, (), path))
    if not runs:
        raise InputError(f"{path} holds no run. A file of results has the levels {LEVELS}.")
    ours = set(names_in(SCENARIOS))

    def task_name(game: str, task: str) -> str:
        joined = f"{game}_{task}".lower()
        return joined if joined in ours else task

    results = [_result(keys, task_name(*keys[:2]), run, path) for keys, run in runs]
    is_mavas = all(entry.keys() >= _MAVAS_METRICS for _, run in runs for entry in run.values())
    return _with_rates_as_shares(results, is_mavas)


def _with_rates_as_shares(results: Sequence[Result], is_mavas: bool) -> list[Result]:
    """Mava's are percentages, however small. In another file, so is a rate that passes 1 anywhere."""
    highs = ((name, high) for result in results for name, (_, high) in (result.extremes or {}).items())
    in_percent = {name for name, high in highs if is_rate(name) and (is_mavas or high > 1)}

    def shares(metrics: Any) -> Any:
        return {name: np.divide(value, 100) if name in in_percent else value for name, value in metrics.items()}

    return [r._replace(curves=shares(r.curves), final=shares(r.final), extremes=shares(r.extremes)) for r in results]


def written(results: Sequence[Result]) -> dict[str, Any]:
    """marl-eval needs the same evaluations throughout an environment, so longer curves are thinned to the shortest."""
    data: dict[str, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    game_of = {result.task: result.game for result in results}  # one for each task, however its sources name it
    fewest = {game: min(len(r.steps) for r in results if game_of[r.task] == game) for game in set(game_of.values())}
    for result in results:
        runs = data[game_of[result.task]][result.task][result.algorithm.replace(",", ";")]
        kept = np.linspace(len(result.steps) - 1, 0, fewest[game_of[result.task]]).round().astype(int)[::-1]
        run: dict[str, Any] = {
            f"step_{number}": {"step_count": int(result.steps[index])}
            | {name: [float(values[index])] for name, values in result.curves.items() if np.isfinite(values).all()}
            for number, index in enumerate(kept)
        }
        final = {name: [value] for name, value in result.final.items() if np.isfinite(value)}
        runs[f"run_{len(runs)}"] = run | {"absolute_metrics": final}
    return data


def _runs(level: Any, keys: tuple[str, ...], path: Path) -> Iterator[tuple[tuple[str, ...], Mapping[str, Any]]]:
    if not isinstance(level, dict):
        raise _misshapen(path, keys, "is not a group")
    if len(keys) == 4:
        yield keys, level
        return
    for key, inner in level.items():
        yield from _runs(inner, (*keys, key), path)


def _result(keys: tuple[str, ...], task: str, run: Mapping[str, Any], path: Path) -> Result:
    game, _, algorithm, name = keys
    entries = {key: _metrics(entry, (*keys, key), path) for key, entry in run.items()}
    absolute = next((entry for key, entry in entries.items() if "absolute" in key.lower()), None)
    along = {key: entry for key, entry in entries.items() if "absolute" not in key.lower()}
    for key in (key for key in along if type(run[key].get("step_count")) not in (int, float)):
        raise _misshapen(path, (*keys, key), "has no number as its step_count")
    in_order = sorted(along, key=lambda key: run[key]["step_count"])
    steps = np.array([run[key]["step_count"] for key in in_order], float)
    if not (len(steps) and np.isfinite(steps).all()):
        raise _misshapen(path, keys, "has no evaluations with steps")
    names = [name for name in along[in_order[0]] if all(name in entry for entry in along.values())]
    curves = {name: np.array([along[key][name].mean() for key in in_order]) for name in names}
    if absolute and _is_luckiest_episode(absolute, list(along.values())):
        absolute = None
    final = {name: float(values.mean()) for name, values in (absolute or along[in_order[-1]]).items()}
    logged = {name: np.concatenate([entry[name] for entry in entries.values() if name in entry]) for name in names}
    extremes = {name: (float(values.min()), float(values.max())) for name, values in logged.items()}
    return Result(
        algorithm, task, name, game.lower(), str(path), steps, curves, final, bool(absolute), extremes=extremes
    )


def _is_luckiest_episode(absolute: Metrics, evaluations: Sequence[Metrics]) -> bool:
    """BenchMARL plays no fresh episodes: its absolute metrics are the highest of any episode along the way."""
    logged = {name: [entry[name] for entry in evaluations if name in entry] for name in absolute}
    highest = {name: [np.concatenate(episodes).max()] for name, episodes in logged.items() if episodes}
    has_episodes = any(len(values) > 1 for episodes in logged.values() for values in episodes)
    return has_episodes and all(values.tolist() == highest.get(name) for name, values in absolute.items())


def _metrics(entry: Any, keys: tuple[str, ...], path: Path) -> Metrics:
    if not isinstance(entry, dict):
        raise _misshapen(path, keys, "is not a group")
    metrics = {}
    for name, values in entry.items():
        numbers = values if isinstance(values, list) else [values]
        if name not in _NO_METRICS and numbers:
            try:
                metrics[_OUR_NAMES.get(name.lower(), printable(name.lower()))] = np.array(numbers, float).ravel()
            except (ValueError, TypeError, OverflowError):
                raise _misshapen(path, (*keys, name), "is not a list of numbers") from None
    return metrics


def _misshapen(path: Path, keys: Sequence[str], fault: str) -> InputError:
    where = ascii("/".join(keys)) if keys else "the whole"
    return InputError(f"In {path}, {where} {fault}. A file of results has the levels {LEVELS}.")
