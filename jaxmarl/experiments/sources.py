"""Reading results from whatever a user names: runs, sweeps, suites, folders of those, and marl-eval's files."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxmarl.base.errors import InputError
from jaxmarl.base.files import is_yaml_path
from jaxmarl.experiments import grid, marl_eval, protocol, results, trials
from jaxmarl.experiments.results import Result
from jaxmarl.storage.folder import COMPLETE, CONFIG, METRICS, RunFolder, read_metrics

MAX_DEPTH = 4  # of folders, in which runs are looked for


class Found(NamedTuple):
    results: list[Result]
    lacking: list[str]  # a sentence for each run that has no result


def read(paths: Sequence[Path], labels: Sequence[str] | None = None) -> Found:
    """`labels` has a name for the algorithms of each path."""
    found = Found([], [])
    unnamed: list[Result] = []
    seen: set[Path] = set()
    for number, path in enumerate(paths):
        if not path.exists():
            raise InputError(f"There is no {path}. Give the folder of a run, a sweep or a suite, or a .json file.")
        places = list(_places(path))
        if not places:
            raise InputError(
                f"{path} holds no run. Give the folder of a run, a sweep or a suite. "
                "For another library's results, name the .json files themselves, as in outputs/*/*.json."
            )
        labelled: list[Result] = []
        for place, cell in places:
            if place.resolve() not in seen:
                seen.add(place.resolve())
                is_file = place.is_file()
                some = marl_eval.read(place) if is_file else _of_folder(place, cell, found.lacking)
                (labelled if labels else found.results if cell or is_file else unnamed).extend(some)
        found.results.extend(_with_label(labelled, labels[number]) if labels else ())
    named = _with_games_apart([*found.results, *_told_apart(unnamed)])
    return Found(list(map(results.with_printable_names, named)), list(map(results.printable, found.lacking)))


def _with_label(found: Sequence[Result], label: str) -> list[Result]:
    """Several algorithms keep their own names too, so that they are not taken for seeds of one."""
    are_several = len({result.algorithm for result in found}) > 1
    return [result._replace(algorithm=f"{label} {result.algorithm}" if are_several else label) for result in found]


def _with_games_apart(found: Sequence[Result]) -> list[Result]:
    """Other libraries use one name for tasks of different games, such as VMAS's and PettingZoo's simple_spread."""
    games_with = Counter(task for _, task in {(each.game, each.task) for each in found if each.conditions is None})

    def task(result: Result) -> str:
        is_ambiguous = result.conditions is None and games_with[result.task] > 1
        return f"{result.game}/{result.task}" if is_ambiguous else result.task

    return [result._replace(task=task(result)) for result in found]


def _places(path: Path, depth: int = 0) -> Iterator[tuple[Path, grid.Cell | None]]:
    if path.is_file() or (path / CONFIG).is_file():
        yield path, None
    elif (path / grid.MANIFEST).is_file():
        yield from ((path / cell.place, cell) for cell in grid.cells_in(path))
    elif (path / trials.MANIFEST).is_file():  # whose trials are no results
        has_ended = (path / trials.CHOICE).is_file()
        yield from _places(trials.retrained(path), MAX_DEPTH) if has_ended else [(path, None)]
    elif depth < MAX_DEPTH and path.is_dir():
        for inner in sorted(filter(Path.is_dir, path.iterdir())):
            yield from _places(inner, depth + 1)


def _of_folder(path: Path, cell: grid.Cell | None, lacking: list[str]) -> list[Result]:
    name = f"{cell} ({path})" if cell else str(path)
    if not (path / CONFIG).is_file():
        lacking.append(f"{name} is {'unfinished' if (path / trials.MANIFEST).is_file() else 'missing'}.")
        return []
    folder = RunFolder(path)
    settings = folder.read_config()
    summary = folder.read_summary()
    absolute = protocol.absolute(path)
    if summary.get("status") != COMPLETE or (cell and absolute is None):
        is_early = summary.get("status") not in (COMPLETE, None, "interrupted")
        lacking.append(f"{name} {'stopped before its budget' if is_early else 'is unfinished'}.")
        return []
    if not summary.get("eval"):
        lacking.append(f"{name} was never evaluated.")
        return []
    try:
        seeds = [_of_seed(path, settings, summary, absolute, seed) for seed in summary["seeds"]]
    except (OSError, LookupError, TypeError, ValueError, StopIteration):
        raise InputError(f"The results in {path} are damaged. Restore its files, or move it away.") from None
    return [each._replace(algorithm=cell.algorithm, task=cell.task) for each in seeds] if cell else seeds


def _of_seed(
    path: Path, settings: Mapping[str, Any], summary: Mapping[str, Any], absolute: Mapping[str, Any] | None, seed: int
) -> Result:
    opponent, final = next(iter((absolute or summary["eval"]).items()))
    is_one_of_many = len(summary["seeds"]) > 1
    final = final["seeds"][str(seed)] if is_one_of_many else final
    prefix = f"seed/{seed}/" * is_one_of_many + f"eval/{opponent}/"
    lines = [line for line in read_metrics(path / METRICS) if f"{prefix}return" in line]
    curves = {name: [line[prefix + name] for line in lines] for name in final["interval"]}
    curves["step"] = [line["step"] for line in lines]
    if not lines:
        raise ValueError("no evaluation")
    result = results.of_run(settings, summary["versions"]["env"], seed, curves, final, str(path), absolute is not None)
    return result._replace(task=Path(result.task).stem) if is_yaml_path(result.task) else result


def _told_apart(found: Sequence[Result]) -> list[Result]:
    """Runs with other hyperparameters are no seeds of each other, so their names say how they differ."""
    values = defaultdict(set)
    for result in found:
        for key, value in (result.hyperparameters or {}).items():
            values[result.algorithm, result.task, key].add(json.dumps(value, sort_keys=True))
    varying = dict.fromkeys((algorithm, key) for (algorithm, _, key), each in values.items() if len(each) > 1)

    def name(result: Result) -> str:
        own = result.hyperparameters or {}
        keys = [key for algorithm, key in varying if algorithm == result.algorithm]
        parts = (f"{key.removeprefix('algo.')}={json.dumps(own.get(key), separators=(',', ':'))}" for key in keys)
        return " ".join([result.algorithm, *parts]).replace('"', "")

    return [result._replace(algorithm=name(result)) for result in found]
