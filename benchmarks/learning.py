"""Run the arena's recipe from a cold start on several seeds, and play each policy against random and against itself.

Exits with 1 if a seed misses a target. Seeds that the folder already holds results for are not run again.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import measuring

from jaxmarl.views import curves, series

TARGETS = {
    "95% wins against random": lambda run: run["eval"]["random"]["win_rate"] >= 0.95,
    "five minutes": lambda run: run["wall_seconds"] <= 300,
    "progress within 45 s": lambda run: run["first_progress_seconds"] <= 45,
    "capacities bind in under 1%": lambda run: bound(run) < 0.01,
}


def bound(run):
    """At most this share of self-play games ran out of drone or missile slots."""
    return run["self_play"]["drone_capacity_rate"] + run["self_play"]["missile_capacity_rate"]


def study(seed, folder):
    record = folder.with_suffix(".json")
    if not record.exists():
        shutil.rmtree(folder, ignore_errors=True)  # a run that was cut off cannot be timed
        with tempfile.TemporaryDirectory() as empty_cache:
            run = measuring.stamp() | measuring.train(["algo=ppo", "env=arena", f"seed={seed}"], folder, empty_cache)
        evaluate = [sys.executable, "-m", "jaxmarl.evaluate", f"run={folder}", "opponent=self", "format=json"]
        record.write_text(json.dumps(run | {"self_play": json.loads(subprocess.check_output(evaluate))["self"]}))
    return json.loads(record.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/learning"), help="for the runs, curves and results")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    folders, runs = {seed: arguments.folder / f"seed-{seed}" for seed in arguments.seeds}, []
    for seed, folder in folders.items():
        runs.append(run := study(seed, folder))
        missed = [name for name, met in TARGETS.items() if not met(run)]
        print(
            f"seed {seed}: {run['eval']['random']['win_rate']:.1%} wins in {run['wall_seconds']:.0f} s,",
            f"progress after {run['first_progress_seconds']:.0f} s, {run['steps_per_second']:,.0f} steps/s,",
            f"{run['peak_megabytes']:.0f} MB, capacities bound in {bound(run):.1%}",
            *(f"- MISSED {name}" for name in missed),
            flush=True,
        )
    (arguments.folder / "learning.json").write_text(json.dumps(runs, indent=1) + "\n")
    (traces,) = series.read_runs(list(folders.values()), pool_seeds=True).values()
    metrics = ["eval/random/win_rate", "episode/elimination_rate", "episode/drones_built"]
    curves.draw({"algo=ppo env=arena": traces}, metrics, arguments.folder / "learning.png")
    return int(not all(met(run) for run in runs for met in TARGETS.values()))


if __name__ == "__main__":
    sys.exit(main())
