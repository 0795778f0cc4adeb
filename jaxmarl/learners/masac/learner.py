"""Soft actor-critic tied to an environment: twin critics, no target actor, and a temperature for each agent."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from jaxmarl import rl
from jaxmarl.envs import Environment, Observation
from jaxmarl.learners.masac.config import Config
from jaxmarl.networks import AgentNetwork
from jaxmarl.rl import normalizers, off_policy, optimizers, rollout, spaces, step_buffer

LOG_STD = -5.0, 2.0  # the range of an actor's

Metrics = dict[str, rl.Mean]


class Shared(NamedTuple):
    params: dict[str, Any]  # the actor's, the twin critics', and the logarithm of each agent's temperature
    target: Any  # the critics' slow copy
    optimizer: dict[str, Any]  # one for each part of `params`
    statistics: Any
    reward_scale: Any
    steps: rl.StepCount


class Batch(NamedTuple):
    """[B, ...] each."""

    obs: Observation
    action: Array  # [B, P, N], within [-1, 1]
    reward: Array
    next_obs: Observation
    terminated: Array
    noise: Array  # [B, P, N]: standard normal, for the actions that are drawn in `obs`
    next_noise: Array


def make(env: Environment, config: Config, axis_name: str | None = None, *, optimizer: Any = None) -> rl.Learner:
    """The learner of MASAC; or without `config.central_critic`, of ISAC.

    Args:
        env: every player of it learns. Its actions are continuous.
        config: the hyperparameters.
        axis_name: that of the devices, to run under `shard_map` or `pmap`.
        optimizer: an optax transformation, which has its own rate; or a function that makes one from `config.lr`.
    """
    config = config.with_parts(optimizer=optimizer)
    config.check(env.spec, devices=1)
    sac = _SAC(env, config, axis_name)
    return rl.Learner(
        sac.init,
        sac.step,
        sac.policy,
        sac.steps_per_iteration,
        sample=lambda shared, local, key: sac.draw(shared, local.replay, rl.key_of_device(key, axis_name)),
        gradient=lambda shared, batch: sac.gradient(shared, batch)[0],
        restart=lambda shared, key: sac.restarted(shared),
    )


@dataclass(frozen=True)
class _SAC(off_policy.OffPolicy):
    config: Config

    @cached_property
    def actor_network(self) -> AgentNetwork:
        spec = self.env.spec
        return AgentNetwork(2 * spec.actions, range(spec.players), self.config, 0.01, grid=spec.grid_shape)

    @cached_property
    def critic_network(self) -> AgentNetwork:
        spec = self.env.spec
        if not self.config.central_critic:
            return self.actor_network.clone(outputs=1)
        return self.actor_network.clone(outputs=1, grid=spec.central_grid_shape, grids=spec.players)

    def init(self, key: Array) -> tuple[Shared, off_policy.Local]:
        config = self.config
        spec = self.env.spec
        actor_key, critic_key, envs_key = jax.random.split(key, 3)
        count = rl.share_of(config.games, self.axis_name)
        envs = rollout.reset(self.env, rl.key_of_device(envs_key, self.axis_name), count)
        action = jnp.zeros((count, *spec.action.shape), jnp.float32)
        read = tuple(part[None] for part in self.critic_inputs(None, envs.obs, action, action))
        params = {
            "actor": self.actor_network.init(actor_key, None, spaces.own_view(envs.obs, spec)[None])["params"],
            "critic": [self.critic_network.init(each, None, read)["params"] for each in jax.random.split(critic_key)],
            "log_alpha": jnp.full(spec.players, jnp.log(config.alpha), jnp.float32),
        }
        is_normalised = config.normalize_observations and not spec.grid
        statistics = normalizers.init_statistics(envs.obs, axis_name=self.axis_name) if is_normalised else None
        scale = normalizers.init_reward_scale(spec.players) if config.normalize_rewards else None
        shared = self.restarted(Shared(params, None, {}, statistics, scale, rl.StepCount.of(0)))
        return shared, off_policy.Local(envs, step_buffer.empty(self.env, count, config.slots_per_env))

    def restarted(self, shared: Shared) -> Shared:
        optimizer = {name: optimizers.init(part, self.config) for name, part in shared.params.items()}
        return shared._replace(target=jax.tree.map(jnp.copy, shared.params["critic"]), optimizer=optimizer)

    def actor(self, shared: Shared) -> rollout.Actor:
        is_random = shared.steps.as_float() < float(self.config.random_steps)

        def act(carry: Any, obs: Observation, key: Array) -> tuple[Any, Array, Any]:
            pi = self.pi(shared.params["actor"], shared.statistics, obs)
            noise = jax.random.normal(key, pi.mean.shape, jnp.float32)
            uniform = pi.real * lax.erf(noise / 2**0.5)  # in (-1, 1), without the cost of a second draw
            return carry, spaces.to_bounds(jnp.where(is_random, uniform, pi.at(noise)[0]), self.env.spec), ()

        return rollout.Actor(act)

    def store(self, shared: Shared, replay: Any, transitions: rollout.Transition) -> tuple[Shared, Any]:
        statistics = normalizers.update_statistics(shared.statistics, transitions.obs, axis_name=self.axis_name)
        scale = normalizers.update_reward_scale(shared.reward_scale, transitions.reward, axis_name=self.axis_name)
        return shared._replace(statistics=statistics, reward_scale=scale), step_buffer.add(replay, transitions)

    def learn(self, shared: Shared, replay: Any, transitions: rollout.Transition, key: Array) -> tuple[Any, Any, Any]:
        config = self.config
        steps = shared.steps.as_float()

        def update(shared: Shared, number: Array) -> tuple[Shared, Metrics]:
            grads, metrics = self.gradient(shared, self.draw(shared, replay, jax.random.fold_in(key, number)))
            params = dict(shared.params)
            optimizer = dict(shared.optimizer)
            for part in ("actor", "critic", "log_alpha") if config.learn_alpha else ("actor", "critic"):
                params[part], optimizer[part] = optimizers.apply_gradients(
                    params[part], optimizer[part], grads[part], config, steps
                )
            target = optax.incremental_update(params["critic"], shared.target, config.tau)
            return shared._replace(params=params, target=target, optimizer=optimizer), metrics

        shared, metrics = off_policy.repeat(update, shared, config.updates_due(replay))
        return shared, replay, metrics

    def draw(self, shared: Shared, replay: Any, key: Array) -> Batch:
        rows_key, noise_key = jax.random.split(key)
        index = step_buffer.draw(replay, rows_key, (rl.share_of(self.config.batch_size, self.axis_name),))
        drawn = step_buffer.steps_at(replay, index)
        obs, next_obs = map(jax.vmap(self.env.observe), (drawn.state, drawn.next_state))
        reward = self.config.reward_scale / normalizers.reward_unit(shared.reward_scale) * drawn.reward
        noise, next_noise = jax.random.normal(noise_key, (2, *drawn.action.shape), jnp.float32)
        action = spaces.from_bounds(drawn.action, self.env.spec)
        return Batch(obs, action, reward, next_obs, drawn.terminated, noise, next_noise)

    def gradient(self, shared: Shared, batch: Batch) -> tuple[Any, Metrics]:
        grads, metrics = jax.grad(self.loss, has_aux=True)(shared.params, shared, batch)
        return rl.mean_over_devices(grads, self.axis_name), metrics

    def loss(self, params: Any, shared: Shared, batch: Batch) -> tuple[Array, Metrics]:
        """Three losses in one. Each reads its own part from `params`, and the rest, as constants, from `shared`."""
        config = self.config
        steps = shared.steps.as_float()
        alpha = jnp.exp(shared.params["log_alpha"])
        q = partial(self.q_values, shared.statistics)
        active = batch.obs.active

        following, log_prob = self.pi(shared.params["actor"], shared.statistics, batch.next_obs).at(batch.next_noise)
        later = q(shared.target, batch.next_obs, following, following).min(0) - alpha * log_prob * batch.next_obs.active
        target = batch.reward + rl.value_at(config.gamma, steps) * jnp.where(batch.terminated[:, None], 0, later)
        value = q(params["critic"], batch.obs, batch.action, batch.action)
        critic_loss = ((value - target) ** 2).sum(0)

        action, log_prob = self.pi(params["actor"], shared.statistics, batch.obs).at(batch.noise)
        actor_loss = active * (alpha * log_prob - q(shared.params["critic"], batch.obs, action, batch.action).min(0))

        wanted = -rl.value_at(config.entropy_scale, steps) * np.array(self.env.spec.action_sizes, np.float32)
        alpha_loss = active * -jnp.exp(params["log_alpha"]) * lax.stop_gradient(log_prob + wanted)
        return jnp.mean(critic_loss + actor_loss + alpha_loss), {
            "critic_loss": rl.Mean.of(critic_loss),
            "actor_loss": rl.Mean.of(actor_loss, active),
            "value": rl.Mean.of(value),
            "entropy": rl.Mean.of(-log_prob, active),
            "alpha": rl.Mean.of(alpha),
        }

    def policy(self, shared: Shared) -> rl.Policy:
        spec = self.env.spec

        def mode(obs: Observation) -> Array:
            return self.pi(shared.params["actor"], shared.statistics, obs).mode()

        def act(carry: Any, obs: Observation, key: Array) -> tuple[Any, Array]:
            return carry, spaces.to_bounds(mode(obs), spec)

        def explain(carry: Any, obs: Observation) -> tuple[Any, rl.Insight]:
            value = self.q_values(shared.statistics, shared.params["critic"], obs, mode(obs), mode(obs)).min(0)
            unit = normalizers.reward_unit(shared.reward_scale) / self.config.reward_scale
            return carry, rl.Insight(value=unit * value)

        return rl.Policy(rl.no_memory, act, explain, spec.players, act_greedily=act, by_seat=spec.teams > 1)

    def pi(self, actor: Any, statistics: Any, obs: Observation) -> rl.SquashedGaussian:
        outputs = self.actor_network.step(actor, None, spaces.own_view(obs, self.env.spec, statistics))[1]
        mean, spread = jnp.split(outputs, 2, axis=-1)
        low, high = LOG_STD
        log_std = low + (high - low) * jax.nn.sigmoid(spread + 0.5)  # which starts the deviation near 0.5
        return rl.SquashedGaussian(mean, log_std, spaces.real_actions(self.env.spec, mean.shape[-2]))

    def q_values(self, statistics: Any, twins: Any, obs: Observation, own: Array, others: Array) -> Array:
        """[2, B, P]: each agent's values of its `own` action beside the `others`' actions, [B, P, N] both."""
        inputs = self.critic_inputs(statistics, obs, own, others)
        return jnp.stack([self.critic_network.step(twin, None, inputs)[1][..., 0] for twin in twins])

    def critic_inputs(self, statistics: Any, obs: Observation, own: Array, others: Array) -> tuple[Array, ...]:
        spec = self.env.spec
        own, others = (jnp.where(obs.active[..., None], actions, 0) for actions in (own, others))
        seen = spaces.own_view(obs, spec, statistics)
        if not self.config.central_critic:
            return seen, own
        # Each agent finds itself first, so that shared weights need not work out whose action is whose.
        order = (np.arange(spec.players)[:, None] + np.arange(spec.players)) % spec.players
        rest = others[:, order[:, 1:]].reshape(*own.shape[:2], (spec.players - 1) * spec.actions)
        joint = jnp.concatenate([own, rest], axis=-1)
        if obs.world is None:
            return seen[:, order].reshape(*own.shape[:2], -1), joint
        return spaces.world_view(obs, spec, statistics)[:, np.array(spec.team_of)], seen, joint


MASAC = rl.Algorithm(
    Config,
    make,
    shared_out=("games", "batch_size"),
    recipes=("masac",),
    fixed={"central_critic": True},
    traits=off_policy.STEP_REPLAY_TRAITS,
)
ISAC = replace(MASAC, recipes=("masac", "isac"), fixed={"central_critic": False})
