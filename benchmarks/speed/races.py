"""Races with the peers, who take turns with us on one machine and one version of JAX."""

import json
import math
import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import measuring

from speed import processes

TARGET, TEST_EVERY, TEST_GAMES = 0.75, 51_200, 256
QMIX_STEPS, IPPO_STEPS, PPO_STEPS = 307_200, 1_024_000, 2_048_000
# What peers/jaxmarl_qmix.py sets, and JaxMARL's own defaults for the rest. It restarts its games every 32 steps.
# It tames the raw world state with a mixer that starts near zero; we have no such option, and normalise the state.
EQUAL_QMIX = """algo=qmix env=smax_3m env.max_steps=32 env.normalize_state=true algo.recurrent=true algo.layers=1
algo.hidden=64 algo.last_action=false algo.mixer_width=32 algo.hyper_width=64 algo.games=32 algo.rollout_steps=32
algo.updates=4 algo.buffer_size=5000 algo.optimizer=adam algo.lr=1e-3 algo.gamma=0.99 algo.td_lambda=0
algo.reward_scale=10 algo.target_every=40 algo.epsilon={linear:[[0,1],[102400,0.05]]} eval.episodes=0"""
# JaxMARL's own settings for simple_spread. Its minibatch of 1,536 agents' steps is 512 of our samples.
EQUAL_IPPO = """algo=ppo env=mpe_spread algo.games=16 algo.rollout_steps=128 algo.epochs=4 algo.minibatch=512
algo.hidden=64 algo.layers=2 algo.orthogonal=true algo.lr={linear:[2.5e-4,0]} algo.gamma=0.99 algo.gae_lambda=0.95
algo.clip_value=true algo.value_coef=0.25 algo.entropy_coef=0.01 algo.max_grad_norm=0.5 eval.episodes=0"""
EQUAL_PPO = "algo=ppo env=cartpole algo.hidden=64 algo.layers=2 eval.episodes=0"  # as peers/rejax_ppo.py


def steps(name, peer, python, games, rounds):
    turns = [
        [
            processes.call("speed.steps", *interpreter, side=side, name=name, games=games, steps=100, repeats=3)
            for side, *interpreter in (("ours",), (peer, python))
        ]
        for _ in range(rounds)
    ]
    return _rows(f"{name}, the step alone", peer, turns)


def training(title, settings, count, peer, trainer, rounds):
    """Each side trains for `count` steps on all cores, with nothing cached. `trainer` is a Python and its arguments."""

    def ours(seed):
        with tempfile.TemporaryDirectory() as folder:
            run = measuring.train([*settings.split(), f"steps={count}", f"seed={seed}"], f"{folder}/run", cache=folder)
        return {"rate": [run["steps_per_second"]], "compile_seconds": run["wall_seconds"] - run["train_seconds"]}

    def theirs(seed):
        with _reports(*trainer, "--steps", count, "--seed", seed) as reports:
            reports = list(reports)
        if len(reports) < 2:
            raise processes.Failed(f"{trainer[1]} did not train")
        first, last = reports[0], reports[-1]
        rate = (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])
        return {"rate": [rate], "compile_seconds": first["seconds"] - first["step"] / rate}

    return _rows(title, peer, [[ours(seed), theirs(seed)] for seed in range(rounds)])


def to_target(trainer, rounds):
    """From the start of a command with nothing cached, to its first greedy evaluation at the target."""

    def ours(seed):
        settings = f"algo=qmix env=smax_3m seed={seed} stop.target={TARGET} eval.every={TEST_EVERY}"
        with tempfile.TemporaryDirectory() as folder:
            run = measuring.train([*settings.split(), f"eval.batch={TEST_GAMES}"], Path(folder, "run"), cache=folder)
        return run["wall_seconds"] if run["status"] == "target" else math.inf

    def theirs(seed):
        with _reports(*trainer, "--test-every", TEST_EVERY, "--seed", seed) as reports:
            return next((report["seconds"] for report in reports if report["win_rate"] >= TARGET), math.inf)

    mine, other = zip(*((ours(seed), theirs(seed)) for seed in range(rounds)), strict=True)
    row = {"work": f"QMIX to {TARGET:.0%} wins on 3m", "peer": "jaxmarl", "our_seconds": mine, "their_seconds": other}
    return [row | {"ratio": statistics.median(mine) / statistics.median(other)}]


@contextmanager
def _reports(python, module, *arguments):
    """Each report of a peer's trainer, with the seconds since the command began."""
    began = time.perf_counter()
    with processes.start(module, *arguments, python=python) as process:
        try:
            reports = (json.loads(line) for line in process.stdout if line.startswith("{"))
            yield (report | {"seconds": time.perf_counter() - began} for report in reports)
        finally:
            process.kill()


def _rows(work, peer, turns):
    """From each round's figures, ours and then theirs."""
    row = {"work": work, "peer": peer}
    for side, rounds in zip(("our", "their"), zip(*turns, strict=True), strict=True):
        row[f"{side}_rate"] = [statistics.median(each["rate"]) for each in rounds]
    row["ratio"] = statistics.median(row["our_rate"]) / statistics.median(row["their_rate"])
    for side, rounds in zip(("our", "their"), zip(*turns, strict=True), strict=True):
        row[f"{side}_compile_seconds"] = statistics.median(each["compile_seconds"] for each in rounds)
    return [row]
