"""A report's figures, at the width of a printed page. An algorithm keeps its colour and its dashes throughout."""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from jaxmarl.evaluation.aggregates import Estimate
from jaxmarl.views.comparison import TITLES, Comparison

WIDTH = 6.75  # inches
STYLE = {"font.size": 8, "axes.titlesize": 8, "axes.spines.top": False, "axes.spines.right": False}
# Okabe and Ito's, which the colour-blind can tell apart, less their yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
LINE_OF_A_NAME = 32  # letters
LINE_OF_A_TITLE = 24
LINE = 0.14  # inches
MOST_PAIRS = 15  # beyond which only the best algorithm is set against the others
COLUMNS = 4


def aggregates(comparison: Comparison) -> Figure:
    names = comparison.algorithms
    labels = list(map(_wrapped, names))
    figure = Figure(figsize=(WIDTH, 0.85 + len(labels) * _row_height(labels, gap=0.1)), layout="constrained")
    for axes, (kind, title) in zip(figure.subplots(1, len(TITLES), sharey=True), TITLES.items(), strict=True):
        estimates = [comparison.aggregates[name][kind] for name in names]
        _bars(axes, labels, estimates, [_style(comparison, name)["color"] for name in names])
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(3))
    figure.supxlabel(_capital(comparison.score), fontsize="medium")
    return figure


def improvement(comparison: Comparison) -> Figure:
    ranked = sorted(comparison.algorithms, key=lambda name: -comparison.aggregates[name]["iqm"].value)
    pairs = [(one, other) for place, one in enumerate(ranked) for other in ranked[place + 1 :]]
    pairs = pairs if len(pairs) <= MOST_PAIRS else pairs[: len(ranked) - 1]
    names = [_pair(one, other) for one, other in pairs]
    figure = Figure(figsize=(WIDTH, 0.7 + len(names) * _row_height(names, gap=0.1)), layout="constrained")
    axes = figure.subplots()
    colours = [_style(comparison, one)["color"] for one, _ in pairs]
    _bars(axes, names, [comparison.improvement[pair] for pair in pairs], colours)
    axes.axvline(0.5, color="grey", linestyle=":", linewidth=0.8)
    axes.set(xlim=(-0.01, 1.01), xlabel="Probability of improvement")
    return figure


def profiles(comparison: Comparison) -> Figure:
    figure, axes = _curves(comparison, comparison.thresholds, comparison.profiles)
    axes.set(xlabel=_capital(comparison.score), ylabel="Share of runs above it", ylim=(-0.02, 1.02))
    return figure


def efficiency(comparison: Comparison) -> Figure:
    figure, axes = _curves(comparison, comparison.axis, comparison.efficiency)
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if comparison.is_in_steps else PercentFormatter(1))
    axes.set(xlabel="Steps" if comparison.is_in_steps else "Share of each task's budget")
    axes.set(ylabel=f"IQM of the {comparison.score}")
    return figure


def tasks(comparison: Comparison) -> Figure:
    """Laid out by hand, since a constrained layout takes long for so many panels."""
    columns = min(len(comparison.rows), COLUMNS)
    lines = math.ceil(len(comparison.rows) / columns)
    labels = list(map(_wrapped, comparison.algorithms))
    legend = 0.15 + _row_height(labels, gap=0.04) * math.ceil(len(labels) / 3)
    titles = {task: _title(task) for task in comparison.rows}
    title = _row_height(titles.values(), gap=0.01)
    panel = title + (1.4 if columns > 2 else 2.25)
    height = legend + panel * lines
    figure = Figure(figsize=(WIDTH, height))
    figure.subplots_adjust(0.09, 0.42 / height, 0.97, 1 - (legend + title) / height, wspace=0.5, hspace=0.6)
    for place, (task, row) in enumerate(comparison.rows.items()):
        axes = figure.add_subplot(lines, columns, place + 1)
        for name, cell in row.cells.items():
            mean = cell.curves.mean(0)
            low, high = np.transpose([row.interval(values) or [values[0]] * 2 for values in cell.curves.T])
            _band(axes, cell.steps, Estimate(mean, low, high), _style(comparison, name))
        axes.set(title=titles[task], ylabel=_capital(row.metric.replace("_", " ")))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(3))
    figure.supxlabel("Steps", fontsize="medium", y=0.05 / height)
    _legend(figure, comparison, comparison.algorithms, loc="upper center", ncols=3)
    return figure


FIGURES: dict[str, tuple[Callable[[Comparison], Figure], str]] = {
    "aggregates": (aggregates, "Aggregate scores"),
    "improvement": (improvement, "Probability of improvement"),
    "profiles": (profiles, "Performance profiles"),
    "efficiency": (efficiency, "Sample efficiency"),
    "tasks": (tasks, "Each task"),
}


def _bars(axes: Axes, names: Sequence[str], estimates: Sequence[Estimate], colours: Sequence[str]) -> None:
    value, low, high = np.transpose(estimates)
    places = np.arange(len(names))
    axes.use_sticky_edges = False
    axes.barh(places, high - low, left=low, height=0.6, color=colours, alpha=0.6)
    axes.vlines(value, places - 0.3, places + 0.3, color="black", linewidth=1.2)
    axes.set_yticks(places, names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", alpha=0.25)


def _curves(comparison: Comparison, xs: np.ndarray, curves: Mapping[str, Estimate]) -> tuple[Figure, Axes]:
    legend = len(curves) * _row_height(map(_wrapped, curves), gap=0.03)
    figure = Figure(figsize=(WIDTH, max(2.8, 0.4 + legend)), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        _band(axes, xs, curve, _style(comparison, name))
    axes.grid(alpha=0.25)
    _legend(figure, comparison, list(curves), loc="outside right upper")
    return figure, axes


def _band(axes: Axes, xs: np.ndarray, curve: Estimate, style: Mapping[str, Any]) -> None:
    axes.fill_between(xs, curve.low, curve.high, color=style["color"], alpha=0.15, linewidth=0)
    axes.plot(xs, curve.value, marker="o" if xs[0] == xs[-1] else None, **style)


def _legend(figure: Figure, comparison: Comparison, names: Sequence[str], **place: Any) -> None:
    handles = [Line2D([], [], **_style(comparison, name)) for name in names]
    labels = [textwrap.indent(_wrapped(name), " ") for name in names]  # one that began with _ would be left out
    figure.legend(handles, labels, frameon=False, handletextpad=0.3, **place)


def _style(comparison: Comparison, name: str) -> dict[str, Any]:
    number = comparison.algorithms.index(name)
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)], "linewidth": 1.3}


def _wrapped(name: str, width: int = LINE_OF_A_NAME, lines: int = 5) -> str:
    """Whole if it can be, since the names of a sweep's runs may differ in any one place."""
    return textwrap.fill(name, width, max_lines=lines, placeholder="…")


def _pair(one: str, other: str) -> str:
    space = "\n" if max(len(one), len(other)) > LINE_OF_A_NAME else " "
    return f"{_wrapped(one)}{space}over {_wrapped(other)}"


def _title(task: str) -> str:
    return task if len(task) <= LINE_OF_A_TITLE else _wrapped(task.replace("_", " "), LINE_OF_A_TITLE, lines=2)


def _row_height(labels: Iterable[str], gap: float) -> float:
    """In inches, of a row that holds the tallest label."""
    return gap + LINE * max((label.count("\n") + 1 for label in labels), default=1)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
