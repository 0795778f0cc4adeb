"""PPO tied to an environment. One policy plays every player and learns from all, so two teams make self-play."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxmarl.arrays import device_count, key_of_device, total_over_devices
from jaxmarl.envs.interface import Environment, Observation, TimeStep
from jaxmarl.learners import returns, rollout
from jaxmarl.learners.interface import Learner, Mean, Metrics, Policy, StepCount
from jaxmarl.learners.ppo.config import Config
from jaxmarl.learners.ppo.models import EntityModel, TeamModel
from jaxmarl.learners.ppo.objective import Batch, distribution
from jaxmarl.learners.ppo.training import gradient, init_optimizer, prepared, update
from jaxmarl.learners.requirements import has_flat_observations
from jaxmarl.learners.schedules import value_at
from jaxmarl.learners.spaces import to_bounds


class Shared(NamedTuple):
    params: Any
    statistics: Any  # of the network's inputs; frozen through each rollout and its update
    optimizer: optax.OptState
    steps: StepCount


def make(env: Environment, config: Config, axis_name: str | None = None) -> Learner:
    """The learner for `env`. Name the axis to run it under `shard_map` or `pmap`."""
    config.check(env.spec, devices=1)
    ppo = _PPO(env, config, axis_name)
    return Learner(ppo.init, ppo.step, ppo.policy, ppo.steps_per_iteration, ppo.sample, ppo.gradient)


@dataclass(frozen=True)
class _PPO:
    env: Environment
    config: Config
    axis_name: str | None

    @cached_property
    def model(self) -> EntityModel | TeamModel:
        return (TeamModel if has_flat_observations(self.env.spec) else EntityModel)(self.env.spec, self.config)

    @property
    def steps_per_iteration(self) -> int:
        return self.config.games * self.config.rollout_steps * self.env.spec.teams

    def init(self, key: Array) -> tuple[Shared, rollout.Games]:
        devices = device_count(self.axis_name)
        self.config.check(self.env.spec, devices)
        network_key, games_key = jax.random.split(key)
        count = self.config.games // devices
        games = rollout.start(self.env, key_of_device(games_key, self.axis_name), count, self._initial_carry((count,)))
        params, statistics = self.model.init(network_key, games.obs, self.axis_name)
        return Shared(params, statistics, init_optimizer(params, self.config), StepCount.of(0)), games

    def step(self, shared: Shared, games: rollout.Games, key: Array, iteration: Array) -> tuple[Shared, Any, Metrics]:
        config, steps = self.config, shared.steps.as_float()
        rollout_key, update_key = jax.random.split(key_of_device(jax.random.fold_in(key, iteration), self.axis_name))
        games, seen, batch, metrics = self._play(shared, games, rollout_key)

        network = partial(self.model.replay, shared.statistics)
        in_rows = replace(config, minibatch=config.minibatch // config.samples_per_row(self.env.spec))
        params, optimizer, learning = update(
            shared.params, shared.optimizer, network, batch, update_key, in_rows, steps, self.axis_name
        )
        statistics = self.model.observe(shared.statistics, seen, self.axis_name)

        metrics["live_units"] = Mean.of(batch.obs.active.reshape(batch.value.size, -1).sum(-1))
        metrics["lr"] = Mean.of(value_at(config.lr, steps))
        metrics["explained_variance"] = Mean.of(1 - batch.advantage.var() / (batch.target.var() + 1e-8))
        shared = Shared(params, statistics, optimizer, shared.steps.plus(self.steps_per_iteration))
        return shared, games, total_over_devices(metrics, self.axis_name) | learning

    def policy(self, shared: Shared) -> Policy:
        def act(carry: Any, obs: Observation, key: Array) -> tuple[Any, Array]:
            carry, outputs = self.model.act(shared.statistics, shared.params, carry, obs)
            kind, policy = distribution(outputs, obs.mask)
            return carry, self._playable(kind.sample(policy, key))

        return Policy(self._initial_carry, act)

    def sample(self, shared: Shared, games: rollout.Games, key: Array) -> Batch:
        return self._play(shared, games, key_of_device(key, self.axis_name))[2]

    def gradient(self, shared: Shared, batch: Batch) -> Any:
        whole = jax.tree.map(lambda x: x[None], prepared(batch, self.config, self.axis_name))
        network = partial(self.model.replay, shared.statistics)
        return gradient(shared.params, network, whole, self.config, shared.steps.as_float(), self.axis_name)[0]

    def _initial_carry(self, batch_shape: tuple[int, ...], players: int | None = None) -> Any:
        return self.model.initial_carry((*batch_shape, players or self.env.spec.players))

    def _play(self, shared: Shared, games: rollout.Games, key: Array) -> tuple[Any, Observation, Batch, Metrics]:
        blank = self._initial_carry(games.age.shape)
        actor = rollout.Actor(partial(self._act, shared), partial(self._successor_value, shared), blank)
        after, transitions, metrics = rollout.collect(self.env, actor, games, key, self.config.rollout_steps)
        return after, transitions.obs, self._as_batch(transitions, games.carry, shared.steps.as_float()), metrics

    def _act(self, shared: Shared, carry: Any, obs: Observation, key: Array) -> tuple[Any, Array, Any]:
        carry, outputs, value = self.model.step(shared.statistics, shared.params, carry, obs)
        kind, policy = distribution(outputs, obs.mask)
        action = kind.sample(policy, key)
        return carry, self._playable(action), (action, kind.log_probability(policy, action), value)

    def _playable(self, action: Array) -> Array:
        """A continuous action is clipped for the game, and learned from as it was drawn."""
        return to_bounds(action, self.env.spec) if self.env.spec.continuous else action

    def _successor_value(self, shared: Shared, carry: Any, timestep: TimeStep, is_last: Array) -> Array:
        """Computed only on the steps where the next row of the rollout will not hold it."""
        return lax.cond(
            is_last | timestep.truncated.any(),
            lambda: self.model.step(shared.statistics, shared.params, carry, timestep.obs)[2],
            lambda: jnp.zeros(timestep.reward.shape),
        )

    def _as_batch(self, transitions: rollout.Transition, first_carry: Any, steps: Array) -> Batch:
        config, (action, log_prob, value) = self.config, transitions.notes
        terminated = jnp.broadcast_to(transitions.terminated[..., None], value.shape)
        ended = jnp.broadcast_to(transitions.ended[..., None], value.shape)
        next_value = jnp.where(ended, transitions.review, jnp.concatenate([value[1:], transitions.review[-1:]]))
        reward, gamma = config.reward_scale * transitions.reward, value_at(config.gamma, steps)
        advantage = returns.advantages(reward, value, next_value, terminated, ended, gamma, config.gae_lambda)
        rest = action, log_prob, value, advantage, advantage + value
        obs, rest = self.model.rows(transitions.obs, transitions.age == 0, first_carry, rest)
        return Batch(obs, *rest)
