"""Time `spread`, or a SMAX scenario against the script. The arguments are `ours` or `theirs`, and the game.

Both play 256 games on one core, with random legal actions and no restarts, compiled by a plain `jax.jit`. Every
observation, world state, mask and reward goes into a sum that is returned. It prints a line of JSON.
"""

import json
import os
import sys
import time

if hasattr(os, "sched_setaffinity"):
    # On more cores XLA's threads spin while they wait for each other, and that would count as work.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

import jax
import jax.numpy as jnp

import jaxmarl

GAMES, STEPS, REPEATS = 256, 100, 7


def ours(scenario):
    env = jaxmarl.make("mpe_spread" if scenario == "spread" else f"smax_{scenario}")

    def reset(key):
        state, obs = env.reset(key)
        return state, obs.mask

    def step(state, action, key):
        state, timestep = env.step(state, action, key)
        return state, timestep.obs.mask, timestep

    return reset, step


def theirs(scenario):
    from jaxmarl.environments.smax import HeuristicEnemySMAX, map_name_to_scenario

    is_spread = scenario == "spread"
    env = (
        jaxmarl.make("MPE_simple_spread_v3")
        if is_spread
        else HeuristicEnemySMAX(scenario=map_name_to_scenario(scenario))
    )

    def mask(state):
        if is_spread:
            return jnp.ones((env.num_agents, 5), bool)
        masks = env.get_avail_actions(state)
        return jnp.stack([masks[agent] for agent in env.agents]) > 0

    def reset(key):
        _, state = env.reset(key)
        return state, mask(state)

    def step(state, action, key):
        obs, state, reward, done, _ = env.step_env(key, state, dict(zip(env.agents, action, strict=True)))
        return state, mask(state), (obs, reward, done, mask(state))

    return reset, step


def main(side, scenario):
    if hasattr(jaxmarl, "InputError") != (side == "ours"):
        sys.exit(
            f"The side '{side}' has imported the wrong jaxmarl, {jaxmarl.__file__}. Check --python and PYTHONPATH."
        )
    reset, step = (ours if side == "ours" else theirs)(scenario)

    def advance(carry, key):
        (state, mask), keys = carry, jax.random.split(key, GAMES + 1)
        rank = jax.random.uniform(keys[0], mask.shape[:-1]) * mask.sum(-1)
        state, mask, outputs = jax.vmap(step)(state, (mask.cumsum(-1) <= rank[..., None]).sum(-1), keys[1:])
        # The barrier makes each output exist in memory, games first, as a learner would get it.
        return (state, mask), sum(leaf.sum() for leaf in jax.tree.leaves(jax.lax.optimization_barrier(outputs)))

    start = jax.jit(jax.vmap(reset))(jax.random.split(jax.random.PRNGKey(0), GAMES))
    keys, began = jax.random.split(jax.random.PRNGKey(1), STEPS), time.process_time()
    play = jax.jit(lambda start, keys: jax.lax.scan(advance, start, keys)).lower(start, keys).compile()
    result = {"compile_seconds": time.process_time() - began, "jax": jax.__version__, "rates": []}
    for _ in range(REPEATS):
        began = time.process_time()
        jax.block_until_ready(play(start, keys))
        result["rates"].append(round(GAMES * STEPS / (time.process_time() - began)))
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
