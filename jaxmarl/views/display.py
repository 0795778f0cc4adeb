"""What the commands show: a live bar in a terminal, plain lines anywhere else, and results."""

import math
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from jaxmarl.config.settings import ALONE
from jaxmarl.evaluation.intervals import Result, is_rate
from jaxmarl.storage.folder import COMPLETE, INTERRUPTED, TARGET, TIME_LIMIT
from jaxmarl.views.bar import Bar

SECONDS_BETWEEN_LINES = 10
MAX_AGENTS_SHOWN = 8
HEADLINE = ("win_rate", "score", "return")
ENDINGS = {
    COMPLETE: "Trained",
    TARGET: "Reached the target after",
    TIME_LIMIT: "Reached the time limit after",
    INTERRUPTED: "Interrupted after",
}


class Display(Bar):
    """A context in which training reports its progress. A `silent` one shows nothing."""

    def __init__(self, total_steps: int, silent: bool = False):
        super().__init__(None, silent)
        self._total = total_steps
        self._steps = 0
        self._speed = ""
        self._evaluation = ""
        self._printed_at = -math.inf

    def waiting(self, activity: str) -> None:
        """Say what a long pause is for."""
        self._show(activity, urgent=True)

    def started(self, steps: int) -> None:
        self._steps = steps
        self._start = steps, time.monotonic()

    def trained(self, steps: int, steps_per_second: float) -> None:
        first, began = self._start
        left = (time.monotonic() - began) * max(self._total - steps, 0) / (steps - first)
        self._steps = steps
        self._speed = f", {steps_per_second:,.0f} steps/s, {timedelta(seconds=round(left))} left"
        self._show_progress(urgent=False)

    def evaluated(self, results: Mapping[str, Result]) -> None:
        self._evaluation = "".join(
            f", {_brief(result)}" + f" vs {opponent}" * (opponent != ALONE) for opponent, result in results.items()
        )
        self._show_progress(urgent=True)

    def _show_progress(self, urgent: bool) -> None:
        self._bar.update(self._task, total=self._total, completed=self._steps)
        if self._show(f"{self._steps:,}/{self._total:,}{self._speed}{self._evaluation}", urgent, prefix="step "):
            self._printed_at = time.monotonic()

    def _show(self, text: str, urgent: bool, prefix: str = "") -> bool:
        self._bar.update(self._task, description=text)
        prints = self._bar.disable and (urgent or time.monotonic() - self._printed_at >= SECONDS_BETWEEN_LINES)
        if prints:
            self.note(prefix + text)
        return prints


def describe_run(summary: Mapping[str, Any], path: Path) -> str:
    blocks = [
        f"{ENDINGS[summary['status']]} {summary['steps']:,} steps in {summary['seconds']:.0f} s "
        f"({summary['steps_per_second']:,.0f} steps/s while training). Saved in {path}"
    ]
    if summary["eval"]:
        blocks.append(describe(summary["eval"]))
    if "solved" in summary:
        blocks.append(describe_solving(summary["solved"]))
    blocks += [describe_population(seed, population) for seed, population in summary.get("population", {}).items()]
    return "\n".join(blocks)


def describe(results: Mapping[str, Result], every_figure: bool = False) -> str:
    blocks = []
    for opponent, result in results.items():
        names = [name for name in HEADLINE if name in result]
        names += sorted(name for name in result["interval"].keys() - set(names) if every_figure or "_return" in name)
        rows = [["", name.replace("_", " "), with_interval(result, name)] for name in names]
        seeds = result.get("seeds", {})
        rows += [
            ["", f"seed {seed} {names[0].replace('_', ' ')}", with_interval(seeds[seed], names[0])] for seed in seeds
        ]
        scope = f" for each of {len(seeds)} seeds" if seeds else ""
        opening = "Over" if opponent == ALONE else f"Against {opponent}, over"
        blocks.append(f"{opening} {result['episodes']:,} episodes{scope} (95% intervals):\n{table(rows)}")
    return "\n".join(blocks)


def describe_round_robin(outcome: Mapping[str, Any]) -> str:
    ratings = outcome["ratings"]
    cross_play = outcome["cross_play"]
    ranked = sorted(ratings, key=lambda name: -ratings[name]["elo"])
    rows = [["", "", "player", "Elo (95% interval)", *(f"vs {place + 1}" for place in range(len(ranked)))]]
    for place, name in enumerate(ranked, start=1):
        elo = "{:+z.0f} ({:+z.0f} to {:+z.0f})".format(ratings[name]["elo"], *ratings[name]["interval"])
        wins = [f"{cross_play[name][other]['win_rate']:.0%}" if other != name else "-" for other in ranked]
        rows.append(["", str(place), name, elo, *wins])
    return f"Each row's share of wins, over {outcome['episodes']:,} episodes a pair:\n{table(rows)}"


def describe_cross_play(outcome: Mapping[str, Any]) -> str:
    figure = outcome["figure"]
    cross_play = outcome["cross_play"]
    rows = [["", "", "first seat", *(f"with {place + 1}" for place in range(len(cross_play)))]]
    for place, (name, results) in enumerate(cross_play.items(), start=1):
        rows.append(["", str(place), name, *(_formatted(figure, result[figure]) for result in results.values())])
    opening = f"Each team's {figure.replace('_', ' ')}, over {outcome['episodes']:,} episodes"
    means = f"Self-play {_formatted(figure, outcome['self_play'])}, cross-play {_formatted(figure, outcome['mixed'])}"
    return f"{opening}:\n{table(rows)}\n{means}"


def describe_solving(solving: Mapping[str, Any]) -> str:
    def outcome(when: Mapping[str, float] | None) -> str:
        return (
            "not met" if when is None else "met at step {step:,}, episode {episodes:,}, {seconds:.0f} s".format(**when)
        )

    rule = "a mean {figure} of {target:g} over {episodes} training episodes".format(**solving)
    seeds = solving["seeds"]
    outcomes = "".join(f"\n  seed {seed}: {outcome(when)}" for seed, when in seeds.items())
    return f"{'Solved' if all(seeds.values()) else 'Not solved'}, by the rule of {rule}:{outcomes}"


def describe_population(seed: str, population: Mapping[str, Any]) -> str:
    agents = list(population["agents"].items())[:MAX_AGENTS_SHOWN]
    rows = [["", "agent", "games", *agents[0][1]["strategy"], "exploitability", *(f"vs {name}" for name, _ in agents)]]
    for (name, own), payoffs in zip(agents, population["cross_play"]["first"], strict=False):
        shares = (f"{share:.0%}" for share in own["strategy"].values())
        against = payoffs[: len(agents)]
        cells = f"{own['games']:,}", *shares, f"{own['exploitability']:.3f}", *(f"{each:+z.2f}" for each in against)
        rows.append(["", name, *cells])
    rest = f"\n  and {left} more, in summary.json" if (left := len(population["agents"]) - len(agents)) else ""
    opening = "after {games:,} games, has an exploitability of {exploitability:.3f}".format(**population)
    return f"The population of seed {seed}, {opening}. Each row plays first:\n{table(rows)}{rest}"


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def headline(result: Result) -> str:
    """The name of the metric that says most."""
    return next(name for name in HEADLINE if name in result)


def with_interval(result: Result, name: str) -> str:
    bounds = result["interval"][name]
    return _formatted(name, result[name]) + (
        f" ({_formatted(name, bounds[0])} to {_formatted(name, bounds[1])})" if bounds else ""
    )


def _brief(result: Result) -> str:
    name = headline(result)
    return f"{result[name]:.0%} wins" if name == "win_rate" else f"{name} {result[name]:.3g}"


def _formatted(name: str, value: Any) -> str:
    return f"{value:.1%}" if is_rate(name) else f"{value:.3f}"
