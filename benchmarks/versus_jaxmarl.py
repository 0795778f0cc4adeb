"""Race JaxMARL 0.2.0 on this machine, in turns: the games' steps, the speed of QMIX and IPPO, and the time to 75% wins.

JaxMARL has the same import name as this library, so give it a virtual environment of its own, with its extra `algs`
and our version of JAX. Its trainers are not in its package, so the races between learners also need a checkout.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import measuring

PEERS = Path(__file__).resolve().parent / "peers"
TARGET, TEST_EVERY, TEST_GAMES = 0.75, 51_200, 256
SPEED_STEPS = 307_200
# What peers/jaxmarl_qmix.py sets, and JaxMARL's own defaults for the rest. It restarts its games every 32 steps.
# It tames the raw world state with a mixer that starts near zero; we have no such option, and normalise the state.
EQUAL = """algo=qmix env=smax_3m env.max_steps=32 env.normalize_state=true algo.recurrent=true algo.layers=1
algo.hidden=64 algo.last_action=false algo.mixer_width=32 algo.hyper_width=64 algo.games=32 algo.rollout_steps=32
algo.updates=4 algo.buffer_size=5000 algo.optimizer=adam algo.lr=1e-3 algo.gamma=0.99 algo.td_lambda=0
algo.reward_scale=10 algo.target_every=40 algo.epsilon={linear:[[0,1],[102400,0.05]]} eval.episodes=0"""
IPPO_STEPS = 1_024_000
# JaxMARL's own settings for simple_spread. Its minibatch of 1,536 agents' steps is 512 of our samples.
EQUAL_IPPO = """algo=ppo env=mpe_spread algo.games=16 algo.rollout_steps=128 algo.epochs=4 algo.minibatch=512
algo.hidden=64 algo.layers=2 algo.orthogonal=true algo.lr={linear:[2.5e-4,0]} algo.gamma=0.99 algo.gae_lambda=0.95
algo.clip_value=true algo.value_coef=0.25 algo.entropy_coef=0.01 algo.max_grad_norm=0.5 eval.episodes=0"""


def steps(peer, scenario, rounds):
    rates = {"ours": [], "theirs": []}
    for _ in range(rounds):
        for side, python in (("ours", sys.executable), ("theirs", peer)):
            output = subprocess.check_output([python, PEERS / "game_steps.py", side, scenario], text=True)
            rates[side].append(statistics.median(json.loads(output.splitlines()[-1])["rates"]))
    return rates


@contextmanager
def their_training(peer, trainer, checkout, *arguments):
    """Each iteration's report, with the seconds since the command began."""
    command, began = [peer, PEERS / f"jaxmarl_{trainer}.py", checkout, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            reports = (json.loads(line) for line in process.stdout if line.startswith("{"))
            yield (report | {"seconds": time.perf_counter() - began} for report in reports)
        finally:
            process.kill()


def qmix_speed(peer, checkout, rounds):
    """Steps played a second. Their batch is 32 rollouts of 32 steps, which is more than 32 of our episodes."""
    rates = {"ours": [], "ours, with 64 episodes": [], "theirs": [], "steps in our episodes": []}
    for seed in range(rounds):
        for side, batch in (("ours", 32), ("ours, with 64 episodes", 64)):
            with tempfile.TemporaryDirectory() as folder:
                more = [f"algo.batch_size={batch}", f"steps={SPEED_STEPS}", f"seed={seed}"]
                rates[side].append(measuring.train([*EQUAL.split(), *more], folder)["steps_per_second"])
                lines = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
                rates["steps in our episodes"].append(statistics.mean(line["episode/length"] for line in lines))
        rates["theirs"].append(their_speed(peer, "qmix", checkout, SPEED_STEPS, seed))
    return rates


def ippo_speed(peer, checkout, rounds):
    rates = {"ours": [], "theirs": []}
    for seed in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            command = [*EQUAL_IPPO.split(), f"steps={IPPO_STEPS}", f"seed={seed}"]
            rates["ours"].append(measuring.train(command, folder)["steps_per_second"])
        rates["theirs"].append(their_speed(peer, "ippo", checkout, IPPO_STEPS, seed))
    return rates


def their_speed(peer, trainer, checkout, steps, seed):
    with their_training(peer, trainer, checkout, "--steps", steps, "--seed", seed) as reports:
        first, *_, last = reports
    return (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])


def seconds_to_target(peer, checkout, rounds):
    """From the start of a command with no compilation cache, to its first greedy evaluation at the target."""
    seconds = {"ours": [], "theirs": []}
    for seed in range(rounds):
        seconds["ours"].append(our_seconds_to_target(seed))
        with their_training(peer, "qmix", checkout, "--test-every", TEST_EVERY, "--seed", seed) as reports:
            passes = (report["seconds"] for report in reports if report["win_rate"] >= TARGET)
            seconds["theirs"].append(next(passes, math.inf))
    return seconds


def our_seconds_to_target(seed):
    settings = f"seed={seed} stop.target={TARGET} eval.every={TEST_EVERY} eval.batch={TEST_GAMES}"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "jaxmarl.train", "algo=qmix", "env=smax_3m", *settings.split()]
        began = time.perf_counter()
        environment = os.environ | {"XDG_CACHE_HOME": folder}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment, cwd=folder) as process:
            lines = [(line, time.perf_counter() - began) for line in process.stdout]
    if not any(line.startswith("Reached the target") for line, _ in lines):
        return math.inf
    return [seconds for line, seconds in lines if line.startswith("step ")][-2]  # the last is the final evaluation


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", required=True, type=Path, help="of the environment that has JaxMARL")
    parser.add_argument("--checkout", type=Path, help="of JaxMARL; without it only the games are timed")
    parser.add_argument("--only", nargs="+", default=[], choices=["3m", "2s3z", "spread", "qmix", "ippo", "target"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--out", type=Path, help="a JSON file for the results")
    arguments = parser.parse_args()
    peer, checkout, rounds = arguments.python, arguments.checkout, arguments.rounds
    if not peer.is_file() or rounds < 1:
        parser.error("--python should be a Python program, and --rounds at least 1")
    if checkout and not (checkout / "baselines/QLearning/qmix_rnn.py").is_file():
        parser.error(f"{checkout} is not a checkout of JaxMARL: it has no baselines/QLearning/qmix_rnn.py")

    races = {name: (f"{name} steps per CPU-second", steps, peer, name) for name in ("3m", "2s3z", "spread")}
    if checkout:
        races["ippo"] = "IPPO steps a second", ippo_speed, peer, checkout
        races["qmix"] = "QMIX steps a second", qmix_speed, peer, checkout
        races["target"] = f"seconds to {TARGET:.0%} wins", seconds_to_target, peer, checkout
    if set(arguments.only) - set(races):
        parser.error("the races qmix, ippo and target need --checkout")
    results = {}
    for title, race, *inputs in (races[name] for name in arguments.only or races):
        results[title] = sides = race(*inputs, rounds)
        print(title)
        for side, values in sides.items():
            ratio = statistics.median(values) / statistics.median(sides["theirs"])
            comparison = f"; {ratio:.2f} of theirs, by the medians" * side.startswith("ours")
            print(f"  {side}: {', '.join(f'{value:,.1f}' for value in values)}{comparison}", flush=True)
        if arguments.out:
            arguments.out.write_text(json.dumps(measuring.stamp() | results, indent=1) + "\n")


if __name__ == "__main__":
    main()
