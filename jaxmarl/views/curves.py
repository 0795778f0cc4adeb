"""Learning curves: a panel for each metric, a line for each run, and a band over its seeds."""

import fnmatch
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, PercentFormatter

from jaxmarl.options import InputError
from jaxmarl.views.series import Series, Traces, combine, metric_names, read_runs

OVERVIEW = (
    "eval/*/win_rate",
    "eval/*/score",
    "window/score",
    "episode/*_return",
    "episode/return",
    "episode/length",
    "entropy",
    "value_loss",
    "kl",
    "loss",
    "critic_loss",
    "value",
    "epsilon",
)
MAX_PANELS = 60
COLUMNS = 3


def overview(runs: Mapping[str, Traces]) -> list[str]:
    """The few metrics that tell how the runs went. The return of a zero-sum self-play game is not one."""
    names = metric_names(runs)
    if not any(any(trace.values()) for traces in runs.values() for trace in traces.get("episode/return", [])):
        names = [name for name in names if name != "episode/return"] or names
    is_judged = any(fnmatch.filter(names, pattern) for pattern in OVERVIEW[:2])
    patterns = OVERVIEW if is_judged else ("eval/*/return", *OVERVIEW)
    return ([name for pattern in patterns for name in fnmatch.filter(names, pattern)] or names)[: 2 * COLUMNS]


def draw_overview(paths: Sequence[Path], out: Path) -> None:
    runs = read_runs(paths)
    if metrics := overview(runs):
        draw(runs, metrics, out)


def draw(runs: Mapping[str, Traces], metrics: Sequence[str], out: Path, smooth: int = 1) -> None:
    if len(metrics) > MAX_PANELS:
        raise InputError(f"A picture holds at most {MAX_PANELS} metrics, not {len(metrics)}. Name fewer.")
    # Names are the user's text: a dollar sign is no formula, and a letter that the font lacks is no error.
    with matplotlib.rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        try:
            _figure(runs, metrics, smooth).savefig(out, dpi=120)
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror}. Choose another place.") from None


def _figure(runs: Mapping[str, Traces], metrics: Sequence[str], smooth: int) -> Figure:
    seeds = {label: max(map(len, traces.values()), default=1) for label, traces in runs.items()}
    labels = [f"{label} (mean and range of {count} seeds)" if count > 1 else label for label, count in seeds.items()]
    columns, label_width = 2 if len(metrics) == 4 else min(len(metrics), COLUMNS), 0.8 + 0.09 * max(map(len, labels))
    rows, width = math.ceil(len(metrics) / columns), max(4.2 * columns, 6, label_width)  # in inches
    legend_columns = min(len(labels), int(width / label_width))
    figure = Figure((width, 3 * rows + 0.25 * math.ceil(len(labels) / legend_columns) + 0.2), layout="constrained")
    styles = {label: {"color": f"C{i % 10}", "ls": ("-", "--", ":")[i // 10 % 3]} for i, label in enumerate(runs)}
    for index, metric in enumerate(metrics, start=1):
        axes = figure.add_subplot(rows, columns, index)
        for label, traces in runs.items():
            if metric in traces:
                _plot(axes, combine(traces[metric], smooth), styles[label])
        _decorate(axes, metric)
    handles = [Line2D([], [], **style) for style in styles.values()]  # type: ignore[arg-type]
    figure.legend(handles, labels, loc="outside lower center", ncols=legend_columns, frameon=False)
    return figure


def _plot(axes: Axes, series: Series, style: Mapping[str, str]) -> None:
    marker = "o" if len(series.step) <= 20 else ""
    axes.plot(series.step, series.mean, color=style["color"], ls=style["ls"], marker=marker, markersize=3.5)
    if series.seeds.max() > 1 and len(series.step) > 1:
        axes.fill_between(series.step, series.low, series.high, color=style["color"], alpha=0.2, linewidth=0)
    elif series.seeds.max() > 1:
        axes.vlines(series.step, series.low, series.high, color=style["color"], alpha=0.3, linewidth=6)


def _decorate(axes: Axes, metric: str) -> None:
    axes.set_title(metric, fontsize=11)
    axes.set_xlabel("steps")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.locator_params(axis="x", nbins=6)
    if metric.endswith("_rate"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
