"""The commands behind the published learning figures, and the targets that they must meet."""

from collections.abc import Mapping
from typing import NamedTuple


class Study(NamedTuple):
    command: str
    targets: Mapping = {}  # a description, and a test of (the runs, their result over all seeds)
    timed: bool = False  # each seed is a command of its own; otherwise they share one
    against_itself: bool = False  # also evaluate it in self-play
    curves: tuple = ()  # the metrics to draw


def wins(share):
    return {f"{share:.0%} wins": lambda runs, result: result["win_rate"] >= share}


def returns(value):
    return {f"a return of {value}": lambda runs, result: result["return"] == value}


def each_run(name, test):
    return {name: lambda runs, result: all(map(test, runs))}


def short_of_slots(run):
    """At most this share of self-play games ran out of drone or missile slots."""
    return run["self_play"]["drone_capacity_rate"] + run["self_play"]["missile_capacity_rate"]


SHORT_3M = "env=smax_3m steps=5e5"
LEARNS = wins(0.65)  # the script wins 49% against itself

STUDIES = {
    "arena": Study(
        "algo=ppo env=arena",
        each_run("95% wins", lambda run: run["eval"]["random"]["win_rate"] >= 0.95)
        | each_run("five minutes", lambda run: run["wall_seconds"] <= 300)
        | each_run("progress within 45 s", lambda run: run["first_progress_seconds"] <= 45)
        | each_run("capacities bind in under 1%", lambda run: short_of_slots(run) < 0.01),
        timed=True,
        against_itself=True,
        curves=("eval/random/win_rate", "episode/elimination_rate", "episode/drones_built"),
    ),
    "qmix-3m": Study(
        "algo=qmix env=smax_3m", wins(0.9) | each_run("ten minutes", lambda run: run["wall_seconds"] <= 600), timed=True
    ),
    "qmix-3m-prioritised": Study(f"algo=qmix {SHORT_3M} algo.prioritised=true", LEARNS),
    "qmix-3m-n-step": Study(f"algo=qmix {SHORT_3M} algo.td_lambda=0 algo.n_steps=3", LEARNS),
    "qmix-3m-unshared": Study(f"algo=qmix {SHORT_3M} algo.share_parameters=false", LEARNS),
    "vdn-3m": Study(f"algo=vdn {SHORT_3M}", LEARNS),
    "iql-3m": Study(f"algo=iql {SHORT_3M}", LEARNS),
    "ippo-3m": Study(f"algo=ppo {SHORT_3M} algo.recurrent=true algo.share_parameters=false", LEARNS),
    "qmix-2s3z": Study("algo=qmix env=smax_2s3z", wins(0.85)),
    "ippo-2s3z": Study("algo=ppo env=smax_2s3z", wins(0.85)),
    "mappo-2s3z": Study("algo=mappo env=smax_2s3z", wins(0.85)),
    "qmix-5m_vs_6m": Study("algo=qmix env=smax_5m_vs_6m"),
    "mappo-5m_vs_6m": Study("algo=mappo env=smax_5m_vs_6m"),
    "qmix-two-step": Study("algo=qmix env=two_step", returns(8)),
    "vdn-two-step": Study("algo=vdn env=two_step", returns(7)),
    "iql-two-step": Study("algo=iql env=two_step", returns(7)),
}
