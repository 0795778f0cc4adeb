"""What each drone is credited with, and what the critic is told of unfinished drones."""

import jax
import jax.numpy as jnp
import numpy as np

import jaxmarl
from jaxmarl.envs.codecraft.actions import STAY

BUILD_1M1P = 10
ENV = jaxmarl.make(
    "arena",
    width=4000,
    height=1000,
    drones=[
        {"player": 0, "modules": "2s1c", "x": -1500, "y": 0, "resources": 10},
        {"player": 0, "modules": "1m", "x": 1000, "y": 0},
        {"player": 0, "modules": "1e", "x": 800, "y": 0},
        {"player": 1, "modules": "1s", "x": 1200, "y": 0, "resources": 3},
        {"player": 1, "modules": "1e", "x": 0, "y": 0},
    ],
    crystals=[{"x": -1450, "y": 0, "size": 4}],
    max_drones=4,
    max_missiles=2,
    observation={"sites": True},
)


def test_drones_earn_what_they_gather_and_see_destroyed_and_the_critic_sees_what_is_ordered():
    def step(state, key):
        action = jnp.full((2, 4), STAY).at[0, 0].set(jnp.where(state.tick == 0, BUILD_1M1P, STAY))
        after, timestep = ENV.step(state, action, key)
        return after, (ENV.unit_rewards(state, after), timestep.obs.world["globals"])

    @jax.jit
    def play(key):
        return jax.lax.scan(step, ENV.reset(key)[0], jax.random.split(key, 101))[1]

    rewards, sites = play(jax.random.key(0))
    # The builder gathers four resources, and building is free. The victim was one module, and held three resources.
    np.testing.assert_allclose(rewards.sum(0), [[0.8, 1.6, 1.6, 0], [-1.6, 0, 0, 0]], atol=1e-4)
    ordered = [0, 1, 0, 0, 1, 0, 990, 0, 0, 990]
    np.testing.assert_array_equal(sites[0], [ordered + [0] * 10, [0] * 10 + ordered])
    assert not sites[-1].any()
