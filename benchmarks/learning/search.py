"""Search from poor settings on smax_3m, and set the result beside the recipe's on the same fresh seeds.

It also times how long each trial takes to start. Run again, it goes on where it was, and times only the new trials.
"""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import measuring

from jaxmarl import experiments
from jaxmarl.experiments import trials
from jaxmarl.machine import devices
from jaxmarl.training.program import Program

STEPS = 3_000_000  # the recipe's
TRIALS = 30
SEED = 10  # of every trial
FRESH = {"seed": SEED + 1, "seeds": 5}
POOR = {"algo.lr": 1e-5, "algo.entropy_coef": 0.3, "algo.gae_lambda": 0.3, "algo.gamma": 0.8}
# The recipe anneals its rate and its entropy bonus, and a plain range would make each a constant.
SPACE = {
    "algo.lr": "{linear:[loguniform(1e-5,3e-2),0]}",
    "algo.entropy_coef": "{linear:[loguniform(1e-4,0.3),0]}",
    "algo.gae_lambda": "uniform(0.3,1)",
    "algo.gamma": "uniform(0.8,1)",
}


def timing_the_starts():
    """A list that fills with the seconds from asking for each trial to its first iteration."""
    asked, waits = [], []
    suggest, advance = trials.suggest, Program.advance

    def timed_suggest(*arguments):
        asked[:] = [time.perf_counter()]
        return suggest(*arguments)

    def timed_advance(*arguments):
        waits.extend(time.perf_counter() - began for began in asked)
        asked.clear()
        return advance(*arguments)

    trials.suggest, Program.advance = timed_suggest, timed_advance
    return waits


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/search_study"))
    folder = parser.parse_args().folder
    devices.start(1)
    waits = timing_the_starts()
    found = experiments.search(
        "mappo", "smax_3m", settings=SPACE, steps=STEPS, trials=TRIALS, seed=SEED, devices=1, run_dir=folder / "search"
    )
    suite = {"tasks": [{"env": "smax_3m", "steps": STEPS}]}
    algos = {"poor": {"algo": "mappo"} | POOR, "recipe": "mappo"}
    others = experiments.run_suite(suite, algos, devices=1, run_dir=folder / "others", **FRESH)
    compared = experiments.report(others, found["folder"], format="json", verbose=False)
    wins = {"searched" if name == "mappo" else name: each["tasks"]["smax_3m"] for name, each in compared.items()}
    states = [trial.state for trial in trials.read_all(folder / "search")]
    later = waits[1:] and {"median": statistics.median(waits[1:]), "most": max(waits[1:])}
    results = {"steps": STEPS, "trials": TRIALS, "pruned": states.count(trials.PRUNED), "best": found["best"]}
    results |= {"wins": wins, "seconds_to_start": later}
    (folder / "search.json").write_text(json.dumps(measuring.stamp() | results, indent=2) + "\n")
    print(json.dumps(results))


if __name__ == "__main__":
    main()
