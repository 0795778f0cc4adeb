"""PPO tied to an environment. One policy plays every player and learns from all, so two teams make self-play."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from jaxmarl.arrays import device_count, key_of_device, merge_axes, total_over_devices
from jaxmarl.envs.interface import Environment, Observation, TimeStep
from jaxmarl.learners import categorical, returns, rollout
from jaxmarl.learners.interface import Learner, Mean, Metrics, Policy, StepCount
from jaxmarl.learners.ppo.config import Config
from jaxmarl.learners.ppo.objective import Batch
from jaxmarl.learners.ppo.training import gradient, init_optimizer, prepared, update
from jaxmarl.learners.schedules import value_at
from jaxmarl.networks import EntityNetwork

# Consecutive observations hardly differ, so the input statistics read only one step in this many.
STATISTICS_STRIDE = 16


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
    def network(self) -> EntityNetwork:
        return EntityNetwork(self.env.spec.actions, self.config.network)

    @property
    def steps_per_iteration(self) -> int:
        return self.config.games * self.config.rollout_steps * self.env.spec.teams

    def init(self, key: Array) -> tuple[Shared, rollout.Games]:
        devices = device_count(self.axis_name)
        self.config.check(self.env.spec, devices)
        network_key, games_key = jax.random.split(key)
        games = rollout.start(self.env, key_of_device(games_key, self.axis_name), self.config.games // devices)
        samples = self._as_samples(games.obs)
        variables = self.network.init(network_key, samples.agents, samples.world)
        statistics = self.network.observe(variables["statistics"], samples.agents, samples.world, self.axis_name)
        params = variables["params"]
        return Shared(params, statistics, init_optimizer(params, self.config), StepCount.of(0)), games

    def step(self, shared: Shared, games: rollout.Games, key: Array, iteration: Array) -> tuple[Shared, Any, Metrics]:
        config, steps = self.config, shared.steps.as_float()
        rollout_key, update_key = jax.random.split(key_of_device(jax.random.fold_in(key, iteration), self.axis_name))
        games, transitions, metrics = self._play(shared, games, rollout_key)

        batch = self._as_batch(transitions, steps)
        network = partial(self._forward, shared.statistics)
        params, optimizer, learning = update(
            shared.params, shared.optimizer, network, batch, update_key, config, steps, self.axis_name
        )
        seen = self._as_samples(jax.tree.map(lambda x: x[::STATISTICS_STRIDE], transitions.obs))
        statistics = self.network.observe(shared.statistics, seen.agents, seen.world, self.axis_name)

        metrics["live_units"] = Mean.of(batch.obs.active.reshape(len(batch.value), -1).sum(-1))
        metrics["lr"] = Mean.of(value_at(config.lr, steps))
        metrics["explained_variance"] = Mean.of(1 - batch.advantage.var() / (batch.target.var() + 1e-8))
        shared = Shared(params, statistics, optimizer, shared.steps.plus(self.steps_per_iteration))
        return shared, games, total_over_devices(metrics, self.axis_name) | learning

    def policy(self, shared: Shared) -> Policy:
        return Policy(lambda batch_shape: (), lambda carry, obs, key: self._act(shared, carry, obs, key)[:2])

    def sample(self, shared: Shared, games: rollout.Games, key: Array) -> Batch:
        _, transitions, _ = self._play(shared, games, key_of_device(key, self.axis_name))
        return self._as_batch(transitions, shared.steps.as_float())

    def gradient(self, shared: Shared, batch: Batch) -> Any:
        whole = jax.tree.map(lambda x: x[None], prepared(batch, self.config, self.axis_name))
        network = partial(self._forward, shared.statistics)
        return gradient(shared.params, network, whole, self.config, shared.steps.as_float(), self.axis_name)[0]

    def _play(self, shared: Shared, games: rollout.Games, key: Array) -> tuple[Any, rollout.Transition, Metrics]:
        actor = rollout.Actor(partial(self._act, shared), partial(self._successor_value, shared))
        return rollout.collect(self.env, actor, games, key, self.config.rollout_steps)

    def _forward(self, statistics: Any, params: Any, samples: Observation) -> tuple[Array, Array]:
        return self.network.apply({"params": params, "statistics": statistics}, samples.agents, samples.world)  # type: ignore[return-value]

    def _player_axes(self, obs: Observation) -> tuple[int, ...]:
        """The batch axes of `obs`, and then P."""
        return obs.active.shape[: obs.active.ndim - len(self.env.spec.units)]

    def _as_samples(self, obs: Observation) -> Observation:
        """[..., P, ...] to [samples, ...], giving each player its team's view of the world."""
        axes, team_of = len(self._player_axes(obs)), np.array(self.env.spec.team_of)
        if not np.array_equal(team_of, np.arange(len(team_of))):
            obs = obs._replace(world=jax.tree.map(lambda x: jnp.take(x, team_of, axis=axes - 1), obs.world))
        return merge_axes(obs, axes)

    def _act(self, shared: Shared, carry: Any, obs: Observation, key: Array) -> tuple[Any, Array, tuple[Array, Array]]:
        logits, value = self._forward(shared.statistics, shared.params, self._as_samples(obs))
        log_probs = categorical.log_probabilities(logits.reshape(obs.mask.shape), obs.mask)
        action = categorical.sample(log_probs, key)
        return carry, action, (categorical.log_probability(log_probs, action), value.reshape(self._player_axes(obs)))

    def _successor_value(self, shared: Shared, carry: Any, timestep: TimeStep, is_last: Array) -> Array:
        """Computed only on the steps where the next row of the rollout will not hold it."""
        value = lax.cond(
            is_last | timestep.truncated.any(),
            lambda: self._forward(shared.statistics, shared.params, self._as_samples(timestep.obs))[1],
            lambda: jnp.zeros(timestep.reward.size),
        )
        return value.reshape(timestep.reward.shape)

    def _as_batch(self, transitions: rollout.Transition, steps: Array) -> Batch:
        config, (log_prob, value) = self.config, transitions.notes
        terminated = jnp.broadcast_to(transitions.terminated[..., None], value.shape)
        ended = jnp.broadcast_to(transitions.ended[..., None], value.shape)
        next_value = jnp.where(ended, transitions.review, jnp.concatenate([value[1:], transitions.review[-1:]]))
        reward, gamma = config.reward_scale * transitions.reward, value_at(config.gamma, steps)
        advantage = returns.advantages(reward, value, next_value, terminated, ended, gamma, config.gae_lambda)
        rest = merge_axes((transitions.action, log_prob, value, advantage, advantage + value), 3)
        return Batch(self._as_samples(transitions.obs), *rest)
