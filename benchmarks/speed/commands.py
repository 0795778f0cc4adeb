"""Whole `train` commands, on all cores and timed from outside."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measuring

WINS = 0.95
GAMES = 256
SMALL = {"algo.games": 16, "algo.updates": 1, "algo.buffer_size": 2000, "steps": 200_000}
LARGER = ((), ("algo.games", "algo.updates"), ("algo.buffer_size",), ("steps",))  # updates keep pace with the games


def arena():
    """The default training with nothing cached, its first checkpoint that beats `random`, and the command again."""
    settings = ["algo=ppo", "env=arena", "eval.episodes=0", "checkpoint.every=4e5", "checkpoint.keep=99"]
    with tempfile.TemporaryDirectory() as folder:
        began = time.time()
        cold = measuring.train(settings, Path(folder, "cold"), cache=folder)
        again = measuring.train([*settings, "stop.seconds=15"], Path(folder, "again"), cache=folder)
        checkpoints = sorted(Path(folder, "cold/checkpoints").iterdir(), key=lambda each: each.stat().st_mtime)
        won = next((each.stat().st_mtime - began for each in checkpoints if _wins(each) >= WINS), None)
    return [
        {"work": "the arena, with nothing cached", **_figures(cold), "seconds_to_beat_random": won},
        {"work": "the arena again", **_figures(again)},
    ]


def growth():
    """QMIX on `3m`, and then with ten times its games, its buffer or its steps."""
    rows = []
    for larger in LARGER:
        sizes = [f"{key}={value * (10 if key in larger else 1)}" for key, value in SMALL.items()]
        with tempfile.TemporaryDirectory() as folder:
            settings = ["algo=qmix", "env=smax_3m", "eval.episodes=0", *sizes]
            run = measuring.train(settings, Path(folder, "run"), cache=folder)
        rows.append({"work": " ".join(sizes), **_figures(run)})
    return rows


def _figures(run):
    times = {name: run[name] for name in ("compile_seconds", "first_progress_seconds", "wall_seconds")}
    return {"rate": run["steps_per_second"], **times, "megabytes": run["peak_megabytes"]}


def _wins(checkpoint):
    settings = [f"run={checkpoint}", "opponent=random", f"episodes={GAMES}", "format=json"]
    evaluation = subprocess.run([sys.executable, "-m", "jaxmarl.evaluate", *settings], stdout=subprocess.PIPE)
    if evaluation.returncode:
        raise measuring.Failed(f"{checkpoint} could not be evaluated")
    return json.loads(evaluation.stdout)["random"]["win_rate"]
