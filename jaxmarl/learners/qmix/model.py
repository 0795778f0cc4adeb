"""The networks that the settings describe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl.envs.interface import Environment, Observation
from jaxmarl.learners.qmix.config import Config
from jaxmarl.learners.qmix.objective import Model
from jaxmarl.learners.spaces import scaled, world_of
from jaxmarl.networks import AgentNetwork, MonotonicMixer


@dataclass(frozen=True)
class Networks:
    env: Environment
    config: Config

    @cached_property
    def agent(self) -> AgentNetwork:
        return AgentNetwork(self.env.spec.actions, self.env.spec.rank_in_team, self.config)

    @cached_property
    def mixer(self) -> MonotonicMixer:
        return MonotonicMixer(self.config.mixer_width, self.config.hyper_width, self.config.orthogonal)

    @cached_property
    def model(self) -> Model:
        def initial_carry(episodes: int) -> Array | None:
            return self.agent.initial_carry((episodes, self.env.spec.players))

        return Model(self.values, self.mix, initial_carry, self.env.observe)

    def init(self, key: Array) -> Any:
        agent_key, mixer_key = jax.random.split(key)
        obs = jax.tree.map(lambda leaf: jnp.zeros((1, 1, *leaf.shape), leaf.dtype), self.env.spec.observation)
        zeros = jnp.zeros(obs.active.shape, jnp.int32)
        params = {"agents": self.agent.init(agent_key, None, self._inputs(obs, zeros))["params"]}
        if self.config.mixer == "qmix":
            params["mixer"] = self.mixer.init(mixer_key, zeros, world_of(obs)[..., 0, :])["params"]
        return params

    def values(self, params: Any, carry: Any, obs: Observation, previous: Array) -> tuple[Any, Array]:
        carry, values = self.agent.apply({"params": params["agents"]}, carry, self._inputs(obs, previous))
        return carry, jnp.asarray(values)

    def values_now(self, params: Any, carry: Any, obs: Observation, previous: Array) -> tuple[Any, Array]:
        return self.agent.step(params["agents"], carry, self._inputs(obs, previous))

    def mix(self, params: Any, values: Array, obs: Observation) -> Array:
        if self.config.mixer == "qmix":
            team = self.mixer.apply({"params": params["mixer"]}, values, world_of(obs)[..., 0, :])
            return jnp.asarray(team)[..., None]
        return values.sum(-1, keepdims=True) if self.config.mixer == "vdn" else values

    def _inputs(self, obs: Observation, previous: Array) -> tuple[Array, ...]:
        seen = scaled(obs.agents, self.env.spec)
        return (seen, jax.nn.one_hot(previous, self.env.spec.actions)) if self.config.last_action else (seen,)
