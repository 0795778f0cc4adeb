"""From many seeds' results to the figures of a report, unless they cannot be compared."""

import itertools
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jaxmarl.base.errors import InputError
from jaxmarl.evaluation import aggregates, intervals
from jaxmarl.evaluation.aggregates import Estimate
from jaxmarl.experiments.results import Result
from jaxmarl.views.comparison import Cell, Comparison, TaskRow
from jaxmarl.views.display import HEADLINE

FEW_RUNS = 5  # below which bootstrap intervals are too narrow
MOST_POINTS = 21  # of a curve
TELLING_VALUES = 4  # that a curve has, for an equal one to be a copy
THRESHOLDS = 101
MAX_ALGORITHMS = 40
MAX_TASKS = 200
SAME_BUDGET = 0.05  # the share by which two last evaluations may differ, where the budgets themselves are not known

Table = dict[str, dict[str, list[Result]]]  # by task and algorithm


def compare(
    results: Sequence[Result],
    metric: str | None,
    normalize: bool,
    bounds: Mapping[str, tuple[float, float]],
    unequal_budgets: bool,
) -> Comparison:
    table: Table = defaultdict(lambda: defaultdict(list))
    for result in results:
        table[result.task][result.algorithm].append(result)
    algorithms = list(dict.fromkeys(result.algorithm for result in results))
    if len(algorithms) > MAX_ALGORITHMS or len(table) > MAX_TASKS:
        raise InputError(f"A report has at most {MAX_ALGORITHMS} algorithms and {MAX_TASKS} tasks. Give it fewer.")
    notes = [note for task, row in table.items() for note in _checked(task, row, unequal_budgets)]
    shared = [task for task, row in table.items() if len(row) == len(algorithms)]
    for task, row in table.items():
        if absent := [algorithm for algorithm in algorithms if algorithm not in row]:
            notes.append(f"{task} is left out of the aggregates, because it is missing for {', '.join(absent)}.")
    if not shared:
        raise InputError(
            f"No task has results of every algorithm: {notes[-1]} Report on fewer, or run what is missing."
        )

    rows = {task: _row(task, row, metric, normalize, bounds.get(task)) for task, row in table.items()}
    finals = {name: [rows[task].scaled(rows[task].cells[name].finals) for task in shared] for name in algorithms}
    axis, curves, is_in_steps = _curves(table, rows, shared)
    if late := [name for name in algorithms if name not in curves]:
        notes.append(f"The sample efficiency leaves out {', '.join(late)}, not evaluated before the curves end.")
    everything = np.concatenate([task for scores in finals.values() for task in scores])
    thresholds = np.linspace(min(everything.min(), 0), max(everything.max(), 1), THRESHOLDS)
    random = np.random.default_rng(0)
    pairs = itertools.combinations(algorithms, 2)
    better = {(one, other): aggregates.improvement(finals[one], finals[other], random) for one, other in pairs}
    return Comparison(
        rows=rows,
        shared=shared,
        aggregates={name: aggregates.aggregates(scores, random) for name, scores in finals.items()},
        thresholds=thresholds,
        profiles={name: aggregates.profile(scores, thresholds, random) for name, scores in finals.items()},
        improvement=better | {pair[::-1]: Estimate(1 - p.value, 1 - p.high, 1 - p.low) for pair, p in better.items()},
        axis=axis,
        is_in_steps=is_in_steps,
        efficiency={name: aggregates.efficiency(curves[name], random) for name in algorithms if name in curves},
        notes=notes + _caveats(results, rows, shared),
    )


def _checked(task: str, row: Mapping[str, Sequence[Result]], unequal_budgets: bool) -> list[str]:
    """Notes on a task's results, unless they must not be pooled."""
    everyone = [result for seeds in row.values() for result in seeds]
    if clash := _difference(everyone, lambda result: result.conditions):
        raise InputError(f"The results on {task} are of different games: {clash}. Report on them apart.")
    for algorithm, seeds in row.items():
        if clash := _other_budget(seeds):
            raise InputError(f"The runs of {algorithm} on {task} have different budgets: {clash}. Leave one out.")
        if clash := _difference(seeds, lambda result: result.hyperparameters):
            raise InputError(
                f"The runs of {algorithm} on {task} have different settings: {clash}. Give each its label."
            )
        for first, again in _repeats(seeds):
            raise InputError(
                f"{algorithm} on {task} has {first.run} twice, in {first.source} and in {again.source}. "
                "Leave one out, or give each its label."
            )
    clash = _other_budget(everyone)
    if clash and not unequal_budgets:
        raise InputError(
            f"The budgets on {task} differ: {clash}. To compare them all the same, add unequal_budgets=true."
        )
    return [f"The budgets on {task} differ: {clash}."] if clash else []


def _repeats(seeds: Sequence[Result]) -> Iterator[tuple[Result, Result]]:
    """Pairs that are one run: by their names, or by their numbers, since an export renames its runs."""
    by_name: dict[str, Result] = {}
    by_score: dict[frozenset[tuple[str, float]], list[Result]] = defaultdict(list)
    for result in seeds:
        if (first := by_name.setdefault(result.run, result)) is not result:
            yield first, result
        equals = by_score[frozenset(pair for pair in result.final.items() if np.isfinite(pair[1]))]
        yield from ((first, result) for first in equals if _is_copy(first, result))
        equals.append(result)


def _is_copy(one: Result, other: Result) -> bool:
    """An export may be thinned. Curves with few values, such as those of runs that never learn, agree by chance."""
    _, here, there = np.intersect1d(one.steps, other.steps, return_indices=True)
    pairs = [(one.curves[name][here], other.curves[name][there]) for name in one.curves.keys() & other.curves.keys()]
    is_telling = any(len(set(curve)) >= TELLING_VALUES for curve, _ in pairs)
    return one.source != other.source and is_telling and all(np.array_equal(*pair) for pair in pairs)


def _difference(results: Sequence[Result], of: Callable[[Result], Mapping[str, Any] | None]) -> str | None:
    """A setting that one version lacks cannot be compared, and does not count."""
    first: dict[str, tuple[Any, Result]] = {}
    for result in results:
        for key, value in (of(result) or {}).items():
            before, owner = first.setdefault(key, (value, result))
            if before != value:
                return f"{key} is {json.dumps(before)} in {owner.source}, and {json.dumps(value)} in {result.source}"
    return None


def _other_budget(results: Sequence[Result]) -> str | None:
    def budget(result: Result) -> int:
        return result.budget or int(result.steps[-1])

    stated = [result for result in results if result.budget]
    for group, tolerance in ((stated, 0.0), (results, SAME_BUDGET)):
        if group and budget(low := min(group, key=budget)) < (1 - tolerance) * budget(high := max(group, key=budget)):
            return " and ".join(f"{budget(each):,} steps for {each.algorithm} in {each.source}" for each in (low, high))
    return None


def _row(
    task: str,
    row: Mapping[str, Sequence[Result]],
    asked: str | None,
    normalize: bool,
    bounds: tuple[float, float] | None,
) -> TaskRow:
    everyone = [result for seeds in row.values() for result in seeds]
    common = [name for name in everyone[0].curves if all(name in r.curves and name in r.final for r in everyone)]
    metric = asked or next((name for name in HEADLINE if name in common), common[0] if len(common) == 1 else None)
    if metric not in common or metric is None:
        choice = f"Give metric= one of: {', '.join(map(ascii, common))}" if common else "Leave the odd one out"
        raise InputError(f"Not every result on {task} has {metric or 'a win_rate, a score or a return'}. {choice}.")
    for result in everyone:
        if not np.isfinite([*result.curves[metric], result.final[metric]]).all():
            whose = f"{result.algorithm} on {task}, {result.run}, in {result.source}"
            raise InputError(f"The {metric} of {whose} is not a number. Mend or remove that run.")

    cells = {}
    for algorithm, seeds in row.items():
        steps = np.linspace(max(r.steps[0] for r in seeds), min(r.steps[-1] for r in seeds), MOST_POINTS)
        curves = np.array([np.interp(steps, r.steps, r.curves[metric]) for r in seeds])
        cells[algorithm] = Cell(np.array([r.final[metric] for r in seeds]), steps, curves)
    if bounds is None and normalize and not intervals.is_rate(metric):
        lows, highs = zip(*(_extremes(result, metric) for result in everyone), strict=True)
        bounds = min(lows), max(highs)
    return TaskRow(metric, bounds, cells)


def _extremes(result: Result, metric: str) -> tuple[float, float]:
    values = [*result.curves[metric], result.final[metric], *(result.extremes or {}).get(metric, ())]
    return float(min(values)), float(max(values))


def _curves(
    table: Table, rows: Mapping[str, TaskRow], shared: Sequence[str]
) -> tuple[np.ndarray, dict[str, list[np.ndarray]], bool]:
    """One axis; each algorithm's scaled curves on it, [runs, points] by task; and whether it counts steps.

    Where the tasks' budgets differ, it counts shares of them. No curve is read beyond its own ends.
    """
    ends = {task: min(cell.steps[-1] for cell in rows[task].cells.values()) for task in shared}
    is_in_steps = min(ends.values()) >= (1 - SAME_BUDGET) * max(ends.values())
    units = {task: 1 if is_in_steps else max(end, 1) for task, end in ends.items()}
    last = min(ends[task] / units[task] for task in shared)
    starts = {
        algorithm: max(rows[task].cells[algorithm].steps[0] / units[task] for task in shared)
        for algorithm in rows[shared[0]].cells
    }
    lines = {algorithm: start for algorithm, start in starts.items() if start < (1 - SAME_BUDGET) * last}
    starts = lines or {algorithm: start for algorithm, start in starts.items() if (1 - SAME_BUDGET) * start <= last}
    axis = np.linspace(min(max(starts.values(), default=last), last), last, MOST_POINTS)
    curves = defaultdict(list)
    for task, algorithm in itertools.product(shared, starts):
        row = rows[task]
        read = [np.interp(axis * units[task], seed.steps, seed.curves[row.metric]) for seed in table[task][algorithm]]
        curves[algorithm].append(row.scaled(np.array(read)))
    return axis, curves, is_in_steps


def _caveats(results: Sequence[Result], rows: Mapping[str, TaskRow], shared: Sequence[str]) -> list[str]:
    def those(test: Callable[[Result], bool]) -> str:
        return ", ".join(dict.fromkeys(result.algorithm for result in results if test(result)))

    notes = []
    fewest = min(len(cell.finals) for task in shared for cell in rows[task].cells.values())
    if fewest < FEW_RUNS:
        notes.append(f"The intervals are too narrow with under {FEW_RUNS} runs, and some results have {fewest}.")
    if names := those(lambda result: not result.is_absolute):
        notes.append(
            f"For {names} the score is the last evaluation's, and not the best checkpoint's on fresh episodes."
        )
    unknown = those(lambda result: result.conditions is None)
    if unknown and len({result.source for result in results}) > 1:
        notes.append(
            f"The files of {unknown} do not give their games' versions and settings, so those are not checked."
        )
    return notes
