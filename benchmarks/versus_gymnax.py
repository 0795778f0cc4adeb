"""Race gymnax on the classic control tasks, in turns on one core. It needs gymnax, which may share our environment.

Both step 256 games with random actions and no restarts, compiled by a plain `jax.jit`, and return every output's sum.
"""

import argparse
import json
import os
import statistics
import time
from importlib.metadata import version
from pathlib import Path

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # or XLA's idle threads would count as work

import gymnax
import jax
import measuring

import jaxmarl

GAMES, STEPS, ROUNDS = 256, 500, 15
TASKS = {"cartpole": "CartPole-v1", "acrobot": "Acrobot-v1", "mountain_car": "MountainCar-v0"}


def ours(name):
    env = jaxmarl.make(name)
    return (lambda key: env.reset(key)[0]), (lambda state, action, key: env.step(state, action[None], key))


def theirs(name):
    env, params = gymnax.make(TASKS[name])

    def step(state, action, key):
        obs, state, *rest = env.step_env(key, state, action, params)
        return state, (obs, rest)

    return (lambda key: env.reset_env(key, params)[1]), step


def timer(reset, step, actions):
    def advance(state, action):
        state, outputs = jax.vmap(step, (0, 0, None))(state, action, jax.random.key(0))
        return state, sum(leaf.sum() for leaf in jax.tree.leaves(jax.lax.optimization_barrier(outputs)))

    start = jax.vmap(reset)(jax.random.split(jax.random.key(0), GAMES))
    played = jax.random.randint(jax.random.key(1), (STEPS, GAMES), 0, actions)
    play = jax.jit(lambda start, played: jax.lax.scan(advance, start, played)).lower(start, played).compile()

    def rate():
        began = time.process_time()
        jax.block_until_ready(play(start, played))
        return GAMES * STEPS / (time.process_time() - began)

    return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, help="a JSON file for the results")
    out, results = parser.parse_args().out, {}
    for name in TASKS:
        timers = [timer(*side(name), jaxmarl.make(name).spec.actions) for side in (ours, theirs)]
        mine, other = map(statistics.median, zip(*([rate() for rate in timers] for _ in range(ROUNDS)), strict=True))
        results[name] = {"ours": round(mine), "theirs": round(other)}
        print(f"{name}: {mine:,.0f} steps per CPU-second, against {other:,.0f}; a ratio of {mine / other:.2f}")
    if out:
        out.write_text(json.dumps(measuring.stamp() | {"gymnax": version("gymnax")} | results, indent=1) + "\n")


if __name__ == "__main__":
    main()
