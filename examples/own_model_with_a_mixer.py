"""QMIX's mixer in a model of your own. It fits a team's payoffs that no sum of the agents' values can."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from jaxmarl.networks import MonotonicMixer

PAYOFFS = jnp.array([0.0, 1.0, 1.0, 8.0])
ACTIONS = jnp.array([[0, 0], [0, 1], [1, 0], [1, 1]])  # of the two agents
WORLD = jnp.ones((4, 1))  # what the mixer may see; this game has only one state


class TeamValue(nn.Module):
    @nn.compact
    def __call__(self, actions, world):
        tables = self.param("tables", nn.initializers.normal(0.1), (2, 2))  # [agent, action]
        return MonotonicMixer()(tables[jnp.arange(2), actions], world)  # [B, agents] and [B, features] to [B]


model, adam = TeamValue(), optax.adam(3e-3)


def learn(carry, _):
    params, optimizer = carry
    gradient = jax.grad(lambda params: jnp.mean((model.apply(params, ACTIONS, WORLD) - PAYOFFS) ** 2))(params)
    change, optimizer = adam.update(gradient, optimizer)
    return (optax.apply_updates(params, change), optimizer), None


params = jax.jit(model.init)(jax.random.key(0), ACTIONS, WORLD)
(params, _), _ = jax.lax.scan(learn, (params, adam.init(params)), length=5000)
print("The team's values:", *(f"{value:z.1f}" for value in jax.jit(model.apply)(params, ACTIONS, WORLD)))
print("Each agent's own best action:", *params["params"]["tables"].argmax(-1))
