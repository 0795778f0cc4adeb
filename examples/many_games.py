"""Roll out thousands of games at once: write one game with `scan`, and batch it with `vmap`."""

import jax
import jax.numpy as jnp

import jaxmarl

GAMES = 4096
env = jaxmarl.make("smax_3m")  # three marines, against a script


def play(key):
    """The return and the length of one game of random legal actions."""

    def step(carry, key):
        state, obs, over = carry
        action_key, step_key = jax.random.split(key)
        action = jax.random.categorical(action_key, jnp.log(obs.mask))
        state, timestep = env.step(state, action, step_key)
        # `step` never resets, so whatever comes after the end is left out here.
        return (state, timestep.obs, over | timestep.ended), (timestep.reward.mean() * ~over, ~over)

    keys = jax.random.split(key, env.spec.max_steps + 1)
    _, (rewards, counted) = jax.lax.scan(step, (*env.reset(keys[0]), False), keys[1:])
    return rewards.sum(), counted.sum()


returns, lengths = jax.jit(jax.vmap(play))(jax.random.split(jax.random.key(0), GAMES))
print(f"{GAMES} games: a mean return of {returns.mean():.3f}, in {lengths.mean():.1f} steps")
