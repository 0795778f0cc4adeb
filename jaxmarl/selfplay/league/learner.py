"""PPO's update, on the episodes that a league arranges."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxmarl.base.arrays import dot, select, total_over_devices
from jaxmarl.base.options import unknown
from jaxmarl.base.schedules import value_at
from jaxmarl.envs.interface import Environment, Observation, TimeStep, shown
from jaxmarl.learners import ppo
from jaxmarl.learners.ppo.learner import PPO, Rollout, Shared
from jaxmarl.rl import rollout
from jaxmarl.rl.algorithm import Algorithm, Traits
from jaxmarl.rl.interface import Learner
from jaxmarl.rl.metrics import Mean, Metrics
from jaxmarl.selfplay.league import pool as pools
from jaxmarl.selfplay.league.config import Config, League
from jaxmarl.selfplay.league.matches import Matches, Matchmaking, Seated
from jaxmarl.selfplay.league.pool import Pool, Snapshot


def make(
    env: Environment, config: Config, axis_name: str | None = None, *, loss: Any = None, optimizer: Any = None
) -> Learner:
    """PPO in a league: self-play against the current policy, its past snapshots, and scripts.

    Args:
        env: with two teams, unless there is no league.
        config: the hyperparameters. Without `config.league`, this is `ppo.make`.
        axis_name: that of the devices, to run under `shard_map` or `pmap`.
        loss: a function with the arguments and results of `ppo.loss`, in place of `config.loss`.
        optimizer: an optax transformation, which has its own rate; or a function that makes one from `config.lr`.

    Returns:
        An on-policy `Learner`, which learns only from its own decisions, and counts only those as steps.
    """
    config = config.with_parts(loss=loss, optimizer=optimizer)
    if config.league is None:
        return ppo.make(env, config, axis_name)
    config.check(env.spec, devices=1)
    for name in config.league.scripts.keys() - env.scripts.keys():
        raise unknown("script", name, env.scripts, "algo.league.scripts.")
    return _League(env, config, axis_name, config.league).as_learner()._replace(steps_vary=True)


@dataclass(frozen=True)
class _League(PPO):
    league: League

    @cached_property
    def matches(self) -> Matches:
        return Matches(self.env, self.league.at_once * self.league.has_pool, tuple(self.league.playing_scripts))

    @property
    def stepped_env(self) -> Environment:
        return self.matches

    def restart(self, shared: Shared, key: Array) -> Shared:
        pool = pools.init(Snapshot(shared.params, shared.statistics), self.league) if self.league.has_pool else None
        return super().restart(shared, key)._replace(league=pool)

    def start(self, shared: Shared, key: Array, count: int) -> tuple[rollout.Envs, Observation]:
        envs = rollout.reset_staggered(
            self.matches, key, count, (self.initial_carry((count,)),) * 2, self._params(shared)
        )
        return envs, envs.obs.obs  # type: ignore[attr-defined]

    def first_carry(self, carry: Any) -> Any:
        return carry[0]

    def play(self, shared: Shared, envs: rollout.Envs, key: Array, common_key: Array) -> tuple[Shared, Rollout]:
        own = self.actor(shared, len(envs.age))

        def bootstrap(carry: Any, timestep: TimeStep, is_last: Array) -> Any:
            return own.bootstrap(carry[0], timestep._replace(obs=_learners_view(timestep.obs)), is_last)

        actor = rollout.Actor(partial(self._act_for_all, own, shared.league), bootstrap, (own.initial_carry,) * 2)
        length = self.config.rollout_steps
        params = self._params(shared)
        envs, transitions, metrics = rollout.collect(self.matches, actor, envs, key, length, params)

        opponents = np.arange(len(params.probabilities))
        points = transitions.next_state.points[..., None]
        ended = (transitions.state.opponent[..., None] == opponents) & (points >= 0)
        tallies = (
            ended.sum((0, 1)),
            jnp.where(ended, points, 0).sum((0, 1)),
            (envs.state.opponent[:, None] == opponents).sum(0),
        )
        metrics, (ended, points, in_play) = total_over_devices(
            (metrics, jax.tree.map(jnp.float32, tallies)), self.axis_name
        )
        metrics |= self._describe_results(ended, points, in_play, shared.league)
        if shared.league is not None:
            stage = slice(1, 1 + self.matches.places)
            pool = pools.record(shared.league, ended[stage], (ended - points)[stage], self.league)
            is_due = shared.steps.as_float() >= pool.number.max() * float(self.league.every)
            pool = pools.admit(pool, Snapshot(shared.params, shared.statistics), is_due)
            shared = shared._replace(league=pools.rotate(pool, in_play[stage], self.league, common_key))
        seated: Any = transitions.obs
        return shared, Rollout(envs, transitions._replace(obs=_learners_view(seated)), metrics, seated.own)

    def _act_for_all(self, own: rollout.Actor, pool: Pool | None, carry: Any, seated: Any, key: Array) -> Any:
        keys = jax.random.split(key, 1 + self.matches.places)
        own_carry, their_carry = carry
        own_carry, action, extras = own.act(own_carry, _learners_view(seated), keys[0])

        def take_turn(place: Array, so_far: Any) -> Any:
            assert pool is not None
            here = seated.opponent == 1 + place
            member = jax.tree.map(lambda leaf: leaf[place], pool.on_stage)
            theirs = here[:, None] & ~seated.own

            def act() -> Any:
                carry_so_far, action_so_far = so_far
                carry, action = self.policy(member).act(their_carry, shown(seated.obs, theirs), keys[1 + place])
                return select(here, carry, carry_so_far), select(theirs, action, action_so_far)

            return lax.cond(here.any(), act, lambda: so_far)

        if pool is None:
            return (own_carry, their_carry), action, extras
        their_next, action = lax.fori_loop(0, self.matches.places, take_turn, (their_carry, action))
        return (own_carry, their_next), action, extras

    def _params(self, shared: Shared) -> Matchmaking:
        mirror, pool, *scripts = (value_at(weight, shared.steps.as_float()) for weight in self.league.weights)
        closed = 0 if shared.league is None else shared.league.closed
        places = self.matches.places
        weights = jnp.array([mirror, *(pool * (place != closed) / (places - 1) for place in range(places)), *scripts])
        return Matchmaking(self.env_params(shared), weights / weights.sum())

    def _describe_results(self, ended: Array, points: Array, in_play: Array, pool: Pool | None) -> Metrics:
        kinds = np.array(["mirror", *["pool"] * self.matches.places, *self.matches.script_names])
        metrics = {}
        for kind in dict.fromkeys(kinds.tolist()):
            metrics[f"league/games/{kind}"] = Mean(dot(in_play, kinds == kind), in_play.sum())
            if kind != "mirror":
                metrics[f"league/points/{kind}"] = Mean(dot(points, kinds == kind), dot(ended, kinds == kind))
        return metrics if pool is None else metrics | {"league/members": Mean.of(jnp.sum(pool.number > 0))}


def _learners_view(seated: Seated | Any) -> Observation:
    """A network that packs its rows spends nothing on the opponent's."""
    obs = seated.obs
    return obs if isinstance(obs.agents, Array) else shown(obs, seated.own)._replace(world=_own_world(seated))


def _own_world(seated: Seated) -> Any:
    world = seated.obs.world
    is_by_player = all(leaf.shape[: seated.own.ndim] == seated.own.shape for leaf in jax.tree.leaves(world))
    return select(seated.own, world, jax.tree.map(jnp.zeros_like, world)) if is_by_player else world


# `algo.league` is one of PPO's settings, and without it `make` gives plain PPO.
IPPO = Algorithm(
    Config,
    make,
    shared_out=("games", "minibatch"),
    recipes=("ppo",),
    traits=Traits(
        memory_settings="algo.games, algo.rollout_steps or algo.minibatch",
        nearest_sizes=Config.nearest_sizes,
        follows_curriculum=True,
        opponents=Config.opponents,
        at_large_scale=Config.at_large_scale,
    ),
)
MAPPO = replace(IPPO, recipes=("ppo", "mappo"), fixed={"central_critic": True})
