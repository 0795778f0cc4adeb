"""Compare a league with mirror self-play on the arena: equal steps, three seeds each, and then a round robin.

Both train with 12 drone slots, which is quicker, and play on the usual arena. Whatever the folder already holds is not
run again.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import measuring
import numpy as np

from jaxmarl.evaluation import intervals
from jaxmarl.views import display

SETTINGS = Path(__file__).with_name("attention_arena.yaml")
COMMON = "seeds=3 devices=1 env.max_drones=12 env.max_missiles=8 eval.episodes=0"
ARMS = {"mirror": "algo.league=null", "league": "algo.league.every=1e5"}
SCRIPTS = ("random", "replicator")


def once(record, measure):
    if not record.exists():
        record.write_text(json.dumps(measuring.stamp() | measure()))
    return json.loads(record.read_text())


def train(arm, folder):
    fresh = [f"config={SETTINGS}", *COMMON.split(), ARMS[arm], f"run_dir={folder}"]
    settings = [f"resume={folder}"] if folder.exists() else fresh
    subprocess.run([sys.executable, "-m", "jaxmarl.train", *settings], check=True)
    return json.loads((folder / "summary.json").read_text())


def round_robin(folder, episodes):
    players = f"players=[{','.join([*ARMS, *SCRIPTS])}]"
    command = [sys.executable, "-m", "jaxmarl.evaluate", "env=arena", players, f"episodes={episodes}", "format=json"]
    return json.loads(subprocess.check_output([*command, "devices=1"], cwd=folder))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/league_study"))
    parser.add_argument("--episodes", type=int, default=32, help="for each pair")
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    results = {arm: once(folder / f"{arm}.json", lambda arm=arm: train(arm, folder / arm)) for arm in ARMS}
    results["round_robin"] = once(
        folder / f"round_robin_{arguments.episodes}.json", lambda: round_robin(folder, arguments.episodes)
    )
    (folder / "league_study.json").write_text(json.dumps(results) + "\n")
    print(display.describe_round_robin(results["round_robin"]))
    for arm in ARMS:
        elo = np.array(
            [each["elo"] for name, each in results["round_robin"]["ratings"].items() if name.startswith(arm)]
        )
        low, high = intervals.student(elo)
        minutes = results[arm]["seconds"] / 60 / len(elo)
        print(f"{arm}: Elo {elo.mean():+.0f} ({low:+.0f} to {high:+.0f}) over its seeds, in {minutes:.1f} minutes each")


if __name__ == "__main__":
    main()
