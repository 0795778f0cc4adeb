"""Runs' metrics as series of numbers: read, pooled over seeds, smoothed, and written as CSV."""

import csv
import fnmatch
import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxmarl.files import user_path
from jaxmarl.options import InputError, unknown
from jaxmarl.runs.folder import METRICS, SWEEP, RunFolder, read_metrics, runs_of_sweep

Trace = dict[int, float]  # one seed's values of one metric, by step
Traces = dict[str, list[Trace]]  # by metric, one for each seed


class Series(NamedTuple):
    """One metric of one run, [steps] each."""

    step: np.ndarray
    mean: np.ndarray
    low: np.ndarray  # the lowest seed's value
    high: np.ndarray
    seeds: np.ndarray  # how many have a value at that step


def read_runs(paths: Sequence[Path], pool_seeds: bool = False) -> dict[str, Traces]:
    """By label, the traces of the runs and sweeps at `paths`. `pool_seeds` joins runs that differ only in seed."""
    folders = list(dict.fromkeys(folder for path in paths for folder in _folders(path)))
    names = [folder.resolve().name for folder in folders]
    labels = names if len(set(names)) == len(names) else list(map(str, folders))
    groups = defaultdict(list)
    for label, folder in zip(labels, folders, strict=True):
        groups[_experiment(folder) if pool_seeds else label].append((label, folder))
    return {
        group[0][0] + f" and {len(group) - 1} more" * (len(group) > 1): _pooled([folder for _, folder in group])
        for group in groups.values()
    }


def metric_names(runs: Mapping[str, Traces]) -> list[str]:
    return list(dict.fromkeys(name for traces in runs.values() for name in traces))


def matching(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The `names` that `patterns` ask for, in which `*` stands for anything."""
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            raise unknown("metric", pattern, names)
    return list(dict.fromkeys(name for pattern in patterns for name in fnmatch.filter(names, pattern)))


def combine(traces: Sequence[Trace], smooth: int = 1) -> Series:
    """The seeds' mean and range, after a centred moving average over `smooth` of each seed's points."""
    steps = sorted({step for trace in traces for step in trace})
    smoothed = [dict(zip(sorted(trace), _averaged(trace, smooth), strict=True)) for trace in traces]
    table = np.array([[trace.get(step, np.nan) for step in steps] for trace in smoothed])
    figures = (reduce(table, axis=0) for reduce in (np.nanmean, np.nanmin, np.nanmax))
    return Series(np.array(steps), *figures, np.isfinite(table).sum(axis=0))  # type: ignore[call-arg]


def write_csv(path: Path, runs: Mapping[str, Traces], metrics: Sequence[str], smooth: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["run", "metric", *Series._fields])
        for label, traces in runs.items():
            for metric in (metric for metric in metrics if metric in traces):
                rows = zip(*(column.tolist() for column in combine(traces[metric], smooth)), strict=True)
                writer.writerows([_as_text(label), _as_text(metric), *row] for row in rows)


def _folders(path: Path) -> Iterator[Path]:
    path = user_path(path)
    if os.path.isfile(path / SWEEP):
        yield from (folder for folder in runs_of_sweep(path) if (folder / METRICS).is_file())
    elif os.path.isfile(path / METRICS):
        yield path
    elif path.name == METRICS and path.is_file():
        yield path.parent
    else:
        raise InputError(f"{path} has no {METRICS}. Give the folder of a run that has logged, or of a sweep.")


def _experiment(folder: Path) -> str:
    config = RunFolder(folder).read_config()
    return json.dumps([config.get(key) for key in ("algo", "env", "steps")], default=str)


def _pooled(folders: Sequence[Path]) -> Traces:
    pooled: Traces = defaultdict(list)
    owners: dict[int, Path] = {}
    for folder in folders:
        config = RunFolder(folder).read_config() if len(folders) > 1 else {}
        for seed in range(first := config.get("seed", 0), first + config.get("seeds", 1)):
            if owners.setdefault(seed, folder) != folder:
                raise InputError(
                    f"{owners[seed]} and {folder} both have seed {seed}, which would count twice. Give one."
                )
        for name, traces in _traces(folder).items():
            pooled[name] += traces
    return dict(pooled)


def _traces(folder: Path) -> Traces:
    """A metric that the run logged for each seed has those traces, and any other has one."""
    found: dict[str, dict[str | None, Trace]] = defaultdict(lambda: defaultdict(dict))
    for line in read_metrics(folder / METRICS):
        for key, value in line.items():
            if key != "step" and type(value) in (int, float) and abs(value) < math.inf:
                own = re.fullmatch(r"seed/(\d+)/(.+)", key)
                found[own[2] if own else key][own and own[1]][line["step"]] = value
    return {name: [each[seed] for seed in each if seed is not None] or [each[None]] for name, each in found.items()}


def _averaged(trace: Trace, window: int) -> np.ndarray:
    values = np.array([trace[step] for step in sorted(trace)], np.float64)
    return np.array([values[max(i - window // 2, 0) : i + (window + 1) // 2].mean() for i in range(len(values))])


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
