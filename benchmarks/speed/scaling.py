"""Measure training speed by the number of devices. The counts take turns, so that a drifting machine favours none."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import measuring

ARENA = measuring.ROOT / "benchmarks/learning/attention_arena.yaml"


def default_counts():
    """Powers of two up to the accelerators, or else the cores. Asked in another process, which lets go of them."""
    question = "import jax; print(jax.default_backend(), jax.device_count())"
    backend, count = subprocess.check_output([sys.executable, "-c", question], text=True).split()
    most = min(os.cpu_count(), 32) if backend == "cpu" else int(count)
    return [2**power for power in range(most.bit_length())]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", help="for train, such as algo.games=1024; sizes are totals")
    parser.add_argument("--devices", type=lambda text: list(map(int, text.split(","))), help="such as 1,2,8")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--out", type=Path, help="a JSON file for the results")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats should be at least 1")

    settings = [f"config={os.path.relpath(ARENA)}", "steps=3e5", "eval.episodes=0", *arguments.settings]
    speeds = {count: [] for count in arguments.devices or default_counts()}
    for repeat in range(arguments.repeats):
        for count, measured in speeds.items():
            with tempfile.TemporaryDirectory() as folder:
                run = measuring.train([*settings, f"devices={count}", f"seed={repeat}"], folder)
            measured.append(run["steps_per_second"])
            print(f"{count} x {run['devices'][0]}: {measured[-1]:,.0f} steps/s", file=sys.stderr)

    first = statistics.median(next(iter(speeds.values())))
    print(f"{'devices':>7}{'steps/s':>12}{'slowest':>12}{'fastest':>12}{'ratio':>8}")
    for count, measured in speeds.items():
        median = statistics.median(measured)
        print(f"{count:7}{median:12,.0f}{min(measured):12,.0f}{max(measured):12,.0f}{median / first:8.2f}")
    if arguments.out:
        results = {"settings": settings, "device": run["devices"][0], "steps_per_second": speeds}
        arguments.out.write_text(json.dumps(measuring.stamp() | results, indent=1) + "\n")


if __name__ == "__main__":
    main()
