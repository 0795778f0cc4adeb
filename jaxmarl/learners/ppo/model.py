"""The actor and the critic of players who each see a vector, and how their rollout is laid out in rows to shuffle."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.base.arrays import merge_axes, swapped
from jaxmarl.envs.interface import Observation, Spec
from jaxmarl.learners.entities import ModelStep
from jaxmarl.learners.ppo.config import Config
from jaxmarl.networks import AgentNetwork
from jaxmarl.rl import normalizers
from jaxmarl.rl.distributions import Gaussian
from jaxmarl.rl.spaces import own_view, real_actions, world_view


class Carry(NamedTuple):
    actor: Array | None
    critic: Array | None


class _Sequence(NamedTuple):
    """What `VectorModel` puts in a row's `obs.agents`."""

    features: Array  # [rows, time, P, features]
    first: Array | None  # bool [rows, time]: an episode begins
    carry: Carry  # [rows, ...]: at the row's start


@dataclass(frozen=True)
class VectorModel:
    """For players who each see a vector. A row is one environment's step; or with an RNN, its whole rollout."""

    spec: Spec
    config: Config

    @cached_property
    def actor(self) -> AgentNetwork:
        spec = self.spec
        return AgentNetwork(
            spec.actions, spec.rank_in_team, self.config, 0.01, self._teams, spec.grid_shape, roster=spec.roster
        )

    @cached_property
    def critic(self) -> AgentNetwork:
        """A central one runs once for each view of the world, and has an output for each player that it serves."""
        spec = self.spec
        if not self.config.central_critic:
            return self.actor.clone(outputs=1, head_gain=1.0)
        views, outputs = self._central_outputs.max(axis=1) + 1
        sizes = replace(self.config, share_parameters=True)
        teams = self._teams and tuple(range(views))
        return AgentNetwork(
            int(outputs), (0,) * views, sizes, teams=teams, grid=spec.central_grid_shape, grids=spec.players
        )

    def init(self, key: Array, obs: Observation, axis_name: str | None) -> tuple[Any, Any]:
        actor_key, critic_key = jax.random.split(key)
        now = jax.tree.map(lambda leaf: leaf[None, :1], obs)
        params = {
            "actor": self.actor.init(actor_key, None, own_view(now, self.spec))["params"],
            "critic": self.critic.init(critic_key, None, self._critic_inputs(None, now))["params"],
        }
        if self.spec.continuous:
            shape = max(self.actor.owners) + 1, self.spec.actions
            params["log_std"] = jnp.full(shape, np.log(self.config.initial_std), jnp.float32)
        wanted = self.config.normalize_observations
        return params, normalizers.first_statistics(
            self.spec, wanted, self._read(obs), self.config.labels(self.spec), axis_name
        )

    def depths(self, params: Any) -> Any:
        return None

    def update_statistics(self, statistics: Any, params: Any, obs: Observation, axis_name: str | None) -> Any:
        return normalizers.update_statistics(statistics, obs, self.config.labels(self.spec), axis_name)

    def initial_carry(self, shape: tuple[int, ...]) -> Carry:
        return Carry(self.actor.initial_carry(shape), self.critic.initial_carry((*shape[:-1], len(self.critic.ranks))))

    def step(self, statistics: Any, params: Any, carry: Carry, obs: Observation) -> ModelStep:
        carry, logits, value = self._unroll(statistics, params, carry, jax.tree.map(lambda leaf: leaf[None], obs), None)
        return ModelStep(carry, self._policy(params, logits[0]), value[0])

    def act(self, statistics: Any, params: Any, carry: Carry, obs: Observation) -> tuple[Carry, Any]:
        """Without the critic, for any batch axes and any number of players."""
        hidden, logits = self.actor.step(params["actor"], carry.actor, own_view(obs, self.spec, statistics))
        return carry._replace(actor=hidden), self._policy(params, logits)

    def replay(self, statistics: Any, params: Any, rows: Observation) -> tuple[Any, Array]:
        obs, first = swapped((rows._replace(agents=rows.agents.features), rows.agents.first))
        _, logits, value = self._unroll(statistics, params, rows.agents.carry, obs, first)
        logits, value = swapped((logits, value))
        return self._policy(params, logits), value

    def rows(self, obs: Observation, first: Array, carry: Carry, rest: Any) -> tuple[Observation, Any]:
        obs = self._read(obs)
        if self.config.recurrent:
            obs, first, rest = swapped((obs, first, rest))
            return obs._replace(agents=_Sequence(obs.agents, first, carry)), rest
        obs, rest = jax.tree.map(lambda leaf: leaf[:, None], merge_axes((obs, rest), 2))
        return obs._replace(agents=_Sequence(obs.agents, None, carry)), rest

    @property
    def _teams(self) -> tuple[int, ...] | None:
        return self.spec.team_of if self.config.separates(self.spec) else None

    def _policy(self, params: Any, outputs: Array) -> Array | Gaussian:
        if not self.spec.continuous:
            return outputs
        players = outputs.shape[-2]
        log_std = params["log_std"][np.resize(self.actor.owners, players)]
        return Gaussian(outputs, log_std, real_actions(self.spec, players))

    @property
    def _central_outputs(self) -> np.ndarray:
        """[2, P]: the view of the world, and the output, that give each player's value."""
        if self.spec.observation.world is None:
            return np.array([[0] * self.spec.players, range(self.spec.players)])
        return np.array([self.spec.team_of, self.spec.rank_in_team])

    def _read(self, obs: Observation) -> Observation:
        """Only a central critic reads the world."""
        return obs if self.config.central_critic else obs._replace(world=None)

    def _critic_inputs(self, statistics: Any, obs: Observation) -> Array:
        return (world_view if self.config.central_critic else own_view)(obs, self.spec, statistics)

    def _unroll(
        self, statistics: Any, params: Any, carry: Carry, obs: Observation, first: Array | None
    ) -> tuple[Carry, Any, Any]:
        seen = own_view(obs, self.spec, statistics)
        actor, logits = self.actor.apply({"params": params["actor"]}, carry.actor, seen, first)
        critic_inputs = self._critic_inputs(statistics, obs)
        critic, value = self.critic.apply({"params": params["critic"]}, carry.critic, critic_inputs, first)
        row, column = self._central_outputs if self.config.central_critic else (slice(None), 0)
        return Carry(actor, critic), logits, jnp.asarray(value)[..., row, column]
