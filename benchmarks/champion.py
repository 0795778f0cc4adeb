"""Make the champion from a run of configs/opponent/champion.yaml, or with no run, test the one that there is.

Exits with 1 unless it wins 70% of its games against the replicator and against the destroyer.
"""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

import measuring

import jaxmarl
from jaxmarl.files import CONFIGS
from jaxmarl.runs import archives, devices, display
from jaxmarl.runs.requests import Request, evaluate
from jaxmarl.runs.saved import Checkpoint
from jaxmarl.selfplay.league.pool import Weights

ARCHIVE = CONFIGS / "opponent/champion.npz"
BOTS, WINS = ("replicator", "destroyer"), 0.7


def ship(run):
    """Only the weights, with the usual arena and no league."""
    checkpoint = Checkpoint.find(run)
    usual = replace(checkpoint.config, game=jaxmarl.make("arena"), algo=replace(checkpoint.config.algo, league=None))
    shared = checkpoint.shared(devices.mesh_of(devices.start(1)))
    seconds = json.loads((run / "summary.json").read_text())["seconds"]
    notes = {"config": usual.as_data(), "step": checkpoint.step, "seconds": seconds}
    archives.write(ARCHIVE, notes, {"weights": Weights(shared.params, shared.statistics)})
    print(f"{ARCHIVE.name}: {ARCHIVE.stat().st_size / 1e3:.0f} kB, from {checkpoint.step:,} steps in {seconds:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", nargs="?", type=Path)
    parser.add_argument("--out", type=Path, help="a JSON file for the results")
    arguments = parser.parse_args()
    if arguments.run:
        ship(arguments.run)
        return 0
    _, results = evaluate(Request(run="champion", opponent=BOTS, episodes=512))
    print(display.describe(results))
    if arguments.out:
        arguments.out.write_text(json.dumps(measuring.stamp() | results) + "\n")
    return int(any(each["win_rate"] < WINS for each in results.values()))


if __name__ == "__main__":
    sys.exit(main())
