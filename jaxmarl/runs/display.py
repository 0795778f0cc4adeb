"""What the commands show: a live bar in a terminal, plain lines anywhere else, and results."""

import sys
import time
from datetime import timedelta
from types import TracebackType
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from jaxmarl.runs.evaluation import Results

SECONDS_BETWEEN_LINES = 10
HEADLINE = ("win_rate", "score", "return")


class Display:
    """A context in which training reports its progress."""

    def __init__(self, total_steps: int):
        self._total, self._steps, self._speed, self._evaluation = total_steps, 0, "", ""
        self._printed_at = -float("inf")
        columns = BarColumn(bar_width=None), TextColumn("{task.description}", markup=False)
        self._bar = Progress(*columns, console=Console(), disable=not sys.stdout.isatty(), refresh_per_second=4)
        self._task = self._bar.add_task("", total=None)

    def __enter__(self) -> "Display":
        self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def waiting(self, activity: str) -> None:
        """Say what a long pause is for."""
        self._show(activity, urgent=True)

    def trained(self, steps: int, steps_per_second: float, seconds_left: float) -> None:
        self._steps = steps
        self._speed = f"{steps_per_second:,.0f} steps/s, {timedelta(seconds=round(seconds_left))} left"
        self._show_progress(urgent=steps >= self._total)

    def evaluated(self, results: Results) -> None:
        self._evaluation = "".join(f", {_headline(result)} vs {opponent}" for opponent, result in results.items())
        self._show_progress(urgent=True)

    def _show_progress(self, urgent: bool) -> None:
        self._bar.update(self._task, total=self._total, completed=self._steps)
        self._show(f"{self._steps:,}/{self._total:,}, {self._speed}{self._evaluation}", urgent, prefix="step ")

    def _show(self, text: str, urgent: bool, prefix: str = "") -> None:
        self._bar.update(self._task, description=text)
        if self._bar.disable and (urgent or time.monotonic() - self._printed_at >= SECONDS_BETWEEN_LINES):
            print(prefix + text, flush=True)
            if prefix:
                self._printed_at = time.monotonic()


def describe(results: Results, every_figure: bool = False) -> str:
    lines = []
    for opponent, result in results.items():
        lines.append(f"Against {opponent}, over {result['episodes']:,} games (95% intervals):")
        names = [name for name in HEADLINE if name in result]
        names += sorted(result["interval"].keys() - set(names)) if every_figure else []
        width = max(map(len, names))
        for name in names:
            bounds = result["interval"][name]
            interval = f"  ({_figure(name, bounds[0])} to {_figure(name, bounds[1])})" if bounds else ""
            lines.append(f"  {name.replace('_', ' '):{width}}  {_figure(name, result[name]):>8}{interval}")
    return "\n".join(lines)


def _headline(result: dict[str, Any]) -> str:
    return f"{result['win_rate']:.0%} wins" if "win_rate" in result else f"return {result['return']:.3g}"


def _figure(name: str, value: float) -> str:
    return f"{value:.1%}" if name.endswith("_rate") else f"{value:.3f}"
