"""Measure the arena's speed: the game alone for each CPU-second, and the training command on all cores.

The game is played with random legal actions and restarts, and everything that both players and the critic observe
goes into a sum that is returned, so that nothing is optimised away. A game step moves both players: it is two of
training's steps.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import measuring

STEPS_AT_ONCE = 120


def game_speed(games, repeats):
    """Must be this process's first use of JAX."""
    if hasattr(os, "sched_setaffinity"):
        # On more cores XLA's threads spin while they wait for each other, and that would count as work.
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    import jax

    import jaxmarl
    from jaxmarl.envs.interface import random_action
    from jaxmarl.learners import rollout

    env = jaxmarl.make("arena")

    def total(carry, timestep, is_last):
        return sum(leaf.sum() for leaf in jax.tree.leaves(timestep)), timestep.obs.active.sum() / games

    @jax.jit
    def play(batch, key):
        actor = rollout.Actor(lambda carry, obs, key: (carry, random_action(obs.mask, key), ()), total)
        batch, transitions, _ = rollout.collect(env, actor, batch, key, STEPS_AT_ONCE)
        return batch, jax.tree.map(lambda values: values.mean(), transitions.review)

    # One game's length comes first, after which the batch holds games of every age.
    warm_up = env.spec.max_steps // STEPS_AT_ONCE
    first, *keys = jax.random.split(jax.random.key(0), 1 + warm_up + repeats)
    batch, rates, live = jax.jit(lambda key: rollout.start(env, key, games))(first), [], []
    clock = time.process_time if jax.default_backend() == "cpu" else time.perf_counter
    for key in keys:
        began = clock()
        batch, (_, drones) = jax.block_until_ready(play(batch, key))
        rates.append(games * STEPS_AT_ONCE / (clock() - began))
        live.append(float(drones))
    device = jax.devices()[0].device_kind
    return {"device": device, "rates": rates[warm_up:], "live_drones": statistics.mean(live[warm_up:])}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", type=int, default=256, help="played at once, for the game's speed")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--steps", type=float, default=1e6, help="to train for")
    parser.add_argument("--out", type=Path, help="a JSON file for the results")
    arguments = parser.parse_args()
    if min(arguments.games, arguments.repeats, arguments.steps) < 1:
        parser.error("--games, --repeats and --steps should be at least 1")

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        game = pool.submit(game_speed, arguments.games, arguments.repeats).result()
    rates, unit = game["rates"], "CPU-second" if game["device"] == "cpu" else f"second on {game['device']}"
    print(
        f"game      {statistics.median(rates):,.0f} game steps per {unit} ({min(rates):,.0f} to {max(rates):,.0f}), "
        f"with {game['live_drones']:.1f} live drones",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as folder:
        run = measuring.train(["algo=ppo", "env=arena", f"steps={arguments.steps:.0f}", "eval.episodes=0"], folder)
    print(f"training  {run['steps_per_second']:,.0f} steps per second on {len(run['devices'])} x {run['devices'][0]}")
    print(f"memory    {run['peak_megabytes']:,.0f} MB at the peak; along the way {run['megabytes_over_time']}")
    if arguments.out:
        arguments.out.write_text(json.dumps(measuring.stamp() | {"game": game, "training": run}, indent=1) + "\n")


if __name__ == "__main__":
    main()
