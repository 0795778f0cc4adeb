"""Benchmark and test on a GPU within ten minutes, with no network. It needs the extras `test` and `cuda12` or `cuda13`.

The benchmarks come first, while the GPU is quiet. A part that outlasts its share of the time is stopped and reported;
the command then exits with 1, and keeps the finished benchmarks for the next try.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import measuring
from speed import processes

JOBS = ("games/arena", "games/smax_3m", "games/mpe_spread", "learners/preset=*_gpu")
TESTS = ("tests/envs", "tests/networks", "tests/learners")  # the rest are about commands, on a CPU split in four
BENCHMARKS_SHARE = 0.6
# The workers share the GPU, and the references' tolerances are for products in true float32.
FOR_TESTS = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_DEFAULT_MATMUL_PRECISION": "highest"}


def outcome(arguments, deadline, **variables):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | variables
    with subprocess.Popen(command, cwd=measuring.ROOT, env=environment, start_new_session=True) as process:
        try:
            return "failed" if process.wait(max(deadline - time.monotonic(), 0)) else "passed"
        except subprocess.TimeoutExpired:
            return "ran out of time"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/gpu"), help="for the results")
    parser.add_argument("--minutes", type=float, default=9.5)
    arguments, began = parser.parse_args(), time.monotonic()
    if not 0 < arguments.minutes < float("inf"):
        parser.error("--minutes should be above 0.")
    if processes.platform() == "cpu":
        parser.error(
            "JAX finds no GPU. Install the extra cuda12 or cuda13, or run benchmarks/throughput.py on the CPU."
        )
    folder, seconds = arguments.folder.resolve(), 60 * arguments.minutes
    benchmarks = ["benchmarks/throughput.py", "--folder", folder, "--batches", 16_384, "--repeats", 3, "--only", *JOBS]
    tests = ["-m", "pytest", "-n", min(os.cpu_count(), 12), f"--junitxml={folder / 'tests.xml'}", *TESTS]
    outcomes = {"benchmarks": outcome(benchmarks, began + BENCHMARKS_SHARE * seconds)}
    outcomes["tests"] = outcome(tests, began + seconds, **FOR_TESTS)
    print(*(f"The {part} {result}." for part, result in outcomes.items()), f"The results are in {folder}.")
    return int(set(outcomes.values()) != {"passed"})


if __name__ == "__main__":
    sys.exit(main())
