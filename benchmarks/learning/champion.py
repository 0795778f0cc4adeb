"""Test the champion; and given a run of configs/opponent/champion.yaml, first make it from that."""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import measuring

import jaxmarl
from jaxmarl.base.files import CONFIGS
from jaxmarl.evaluation import evaluator
from jaxmarl.evaluation.evaluate import Request, evaluate
from jaxmarl.evaluation.saved import Checkpoint, ShippedWeights
from jaxmarl.machine import devices
from jaxmarl.storage import archives, checkpoints
from jaxmarl.views import display

ARCHIVE = CONFIGS / "opponent/champion.npz"
OPPONENTS = ("replicator", "destroyer", "champion_1")
EPISODES = 1024
MOST_HOURS = 3


def seconds_of(checkpoint):
    if checkpoint.path == ARCHIVE:
        return archives.read_notes(ARCHIVE)["seconds"]
    return checkpoints.read_progress(checkpoint.path)["seconds"]["all"]


def tested(run):
    checkpoint = Checkpoint.find(run)
    usual = jaxmarl.make("arena")
    slots = {"max_drones": usual.max_drones, "max_missiles": usual.max_missiles}
    _, results = evaluate(Request(run=str(run), opponent=OPPONENTS, episodes=EPISODES, env=slots))
    print(f"{run}\n{display.describe(results)}")
    return {"seed": checkpoint.config.run.seed, "seconds": seconds_of(checkpoint), "against": results}


def ship(run):
    """Only the weights, with the usual slots and no league. The notes keep the settings that trained it."""
    checkpoint = Checkpoint.find(run)
    trained = checkpoint.config
    seconds = seconds_of(checkpoint)
    met = set(trained.training_opponents)
    if trained.run.seeds > 1 or seconds > 3600 * MOST_HOURS or "destroyer" in met:
        sys.exit(f"A champion is one seed, trained for at most {MOST_HOURS} hours, and never against the destroyer.")
    # The critic's values stay right only with the observations and the rewards that it learned from.
    arena = replace(jaxmarl.make("arena"), observation=trained.game.observation, reward=trained.game.reward)
    usual = replace(trained, game=arena, algo=replace(trained.algo, league=None))
    shared = checkpoint.shared(devices.mesh_of(devices.start(1)))
    notes = {"config": usual.as_data(), "trained_with": trained.as_data(), "step": checkpoint.step, "seconds": seconds}
    archives.write(ARCHIVE, notes, {"weights": ShippedWeights(shared.params, shared.statistics)})
    evaluator.SHIPPED[ARCHIVE.stem] = ARCHIVE  # the list was made before this file, if it is new
    print(f"{ARCHIVE.name}: {ARCHIVE.stat().st_size / 1e3:.0f} kB, from {checkpoint.step:,} steps in {seconds:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", nargs="?", type=Path)
    parser.add_argument("--also", nargs="+", type=Path, default=[], help="runs to test beside it")
    parser.add_argument("--out", type=Path, help="a JSON file for the results")
    arguments = parser.parse_args()
    if arguments.run:
        ship(arguments.run)
    policies = [tested(run) for run in ("champion", *arguments.also)]
    if arguments.out:
        arguments.out.write_text(json.dumps(measuring.stamp() | {"policies": policies}) + "\n")


if __name__ == "__main__":
    main()
