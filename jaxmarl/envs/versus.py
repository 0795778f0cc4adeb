"""One side of a two-team game, with a script playing the other."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.arrays import select
from jaxmarl.envs.interface import Environment, Observation, Spec, TimeStep
from jaxmarl.options import InputError, unknown


class VersusState(NamedTuple):
    game: Any
    memory: Any  # the script's
    seat: Array  # int []: the team that the caller plays


@dataclass(frozen=True)
class Versus(Environment):
    """`env` as one team sees it, against `env.scripts[opponent]`. Each game draws the seat anew."""

    env: Environment
    opponent: str

    def __post_init__(self) -> None:
        spec = self.env.spec
        if spec.teams != 2 or 2 * sum(spec.team_of) != spec.players:
            raise InputError("An opponent needs an environment with two teams of equal size.")
        if self.opponent not in self.env.scripts:
            raise unknown("opponent", self.opponent, self.env.scripts)

    @cached_property
    def spec(self) -> Spec:
        spec = self.env.spec
        observation = jax.eval_shape(lambda obs: self._view(obs, jnp.int32(0)), spec.observation)
        return replace(spec, team_of=(0,) * (spec.players // 2), observation=observation)

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.env.action_names

    def reset(self, key: Array, params: Any = None, seat: Array | None = None) -> tuple[VersusState, Observation]:
        """A new game, in which the caller plays team `seat`, or a random one."""
        game_key, seat_key = jax.random.split(key)
        seat = jax.random.randint(seat_key, (), 0, 2) if seat is None else jnp.asarray(seat, jnp.int32)
        game, obs = self.env.reset(game_key, params)
        return VersusState(game, self.env.scripts[self.opponent].initial_memory, seat), self._view(obs, seat)

    def observe(self, state: VersusState) -> Observation:
        return self._view(self.env.observe(state.game), state.seat)

    def step(self, state: VersusState, action: Array, key: Array) -> tuple[VersusState, TimeStep]:
        script_key, game_key = jax.random.split(key)
        ours = self._players(state.seat)
        memory, scripted = self.env.scripts[self.opponent].act(state.memory, state.game, script_key)
        joint_action = jnp.zeros((self.env.spec.players, *action.shape[1:]), action.dtype).at[ours].set(action)
        is_ours = jnp.array(self.env.spec.team_of) == state.seat
        commands = select(is_ours, self.env.commands(state.game, joint_action), scripted)
        game, timestep = self.env.execute(state.game, commands, game_key)
        reward, info = jax.tree.map(lambda x: x[ours], (timestep.reward, timestep.info))
        timestep = timestep._replace(obs=self._view(timestep.obs, state.seat), reward=reward, info=info)
        return VersusState(game, memory, state.seat), timestep

    def _players(self, seat: Array) -> Array:
        return jnp.asarray(np.argsort(self.env.spec.team_of, kind="stable").reshape(2, -1))[seat]

    def _view(self, obs: Observation, seat: Array) -> Observation:
        ours = self._players(seat)
        seen = jax.tree.map(lambda x: x[ours], obs._replace(world=None))
        return seen._replace(world=jax.tree.map(lambda x: x[seat][None], obs.world))
