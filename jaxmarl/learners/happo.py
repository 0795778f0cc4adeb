"""HAPPO (Kuba et al. 2022): PPO in which the agents update one after another. See docs/learners/happo.md."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxmarl import rl
from jaxmarl.base.errors import InputError
from jaxmarl.envs import Environment, Observation, Spec
from jaxmarl.networks import AgentNetwork, AgentSizes, Depth
from jaxmarl.rl import on_policy, optimizers, rollout, spaces, surrogate
from jaxmarl.rl.on_policy import Rows, Shared
from jaxmarl.rl.surrogate import Batch

__all__ = ["Config", "make"]

Metrics = dict[str, rl.Mean]


@rl.options
class Config(surrogate.SurrogateConfig, AgentSizes):
    """HAPPO's hyperparameters (Kuba et al. 2022)."""

    common_reward: bool = True
    share_parameters: bool = False
    layers: Depth = 2
    recurrent: bool = False

    def check(self, spec: Spec, devices: int) -> None:
        super().check(spec, devices)
        self.check_network(spec)
        if spec.teams > 1:
            raise rl.UnsuitedError("HAPPO trains one team, and here there is no env.opponent", "algo=mappo")
        if self.share_parameters or not self.common_reward:
            raise InputError(
                "HAPPO gives each agent its own actor, and all one advantage. Leave out algo.share_parameters and "
                "algo.common_reward, or use algo=mappo."
            )


class Carry(NamedTuple):
    actors: Array | None  # [..., P, hidden]
    critic: Array | None  # [..., 1, hidden]


class Seen(NamedTuple):
    """What the actors read. It stands for a batch's `obs` when one agent's part is cut out."""

    features: Array  # [..., P, features]
    mask: Array | None


def make(env: Environment, config: Config, axis_name: str | None = None, *, optimizer: Any = None) -> rl.Learner:
    """HAPPO's learner: an actor and an optimiser for each agent, and one centralised critic.

    Args:
        env: one team.
        config: the hyperparameters.
        axis_name: that of the devices, to run under `shard_map` or `pmap`.
        optimizer: an optax transformation, which has its own rate; or a function that makes one from `config.lr`.
    """
    return _HAPPO(env, config.with_parts(optimizer=optimizer), axis_name).as_learner()


@dataclass(frozen=True)
class _HAPPO(on_policy.OnPolicy):
    config: Config

    def actors(self, count: int) -> AgentNetwork:
        """So many, each with weights of its own."""
        spec = self.env.spec
        return AgentNetwork(spec.actions, range(count), self.config, 0.01, grid=spec.grid_shape, roster=spec.roster)

    @cached_property
    def critic(self) -> AgentNetwork:
        spec = self.env.spec
        return AgentNetwork(
            1, (0,), replace(self.config, share_parameters=True), grid=spec.central_grid_shape, grids=spec.players
        )

    def init_params(self, key: Array, obs: Observation) -> Any:
        spec = self.env.spec
        actors_key, critic_key = jax.random.split(key)
        actors = dict(self.actors(spec.players).init(actors_key, None, spaces.own_view(obs, spec)[None]))
        if spec.continuous:
            actors["log_std"] = jnp.full((spec.players, spec.actions), np.log(self.config.initial_std), jnp.float32)
        return {"actors": actors, "critic": self.critic.init(critic_key, None, spaces.world_view(obs, spec)[None])}

    def init_optimizer(self, params: Any) -> Any:
        init = partial(optimizers.init, config=self.config)
        return {"actors": jax.vmap(init)(params["actors"]), "critic": init(params["critic"])}

    def initial_carry(self, batch_shape: tuple[int, ...], players: int | None = None) -> Carry:
        return Carry(*(self.critic.initial_carry((*batch_shape, n)) for n in (players or self.env.spec.players, 1)))

    def act(self, shared: Shared, carry: Carry, obs: Observation, key: Array) -> tuple[Carry, Array, surrogate.Choice]:
        carry, pi = self.policy_now(shared, carry, obs)
        carry, value = self.value_now(shared, carry, obs)
        action = pi.sample(seed=key)
        return carry, spaces.playable(action, self.env.spec), surrogate.Choice(action, pi.log_prob(action), value)

    def batch(self, shared: Shared, played: rollout.Transition, next_value: Array) -> Batch:
        steps = shared.steps.as_float()
        return surrogate.batch_of(played, next_value, self.env.spec, self.config, steps, self.axis_name)

    def learn(self, shared: Shared, rows: Rows, key: Array) -> tuple[Any, Any, Metrics]:
        spec = self.env.spec
        steps = shared.steps.as_float()
        order_key, critic_key, actors_key = jax.random.split(key, 3)
        batch = rows.batch._replace(obs=self.seen(shared, rows.batch.obs), first=None)

        def visit(state: tuple[Any, Any, Array], agent: Array) -> tuple[Any, Metrics]:
            """`weight` is the paper's M: the product of the ratios of the agents that have already moved."""
            actors, states, weight = state
            own = _of_agent(batch, agent, axis=2)
            own = own._replace(advantage=weight * own.advantage, first=rows.batch.first)
            own_rows = Rows(own, _of_agent(rows.carry.actors, agent, axis=1))
            real = jnp.asarray(spaces.real_actions(spec, spec.players))[agent]

            def loss(actor: Any, minibatch: Batch, carry: Any) -> tuple[Array, Metrics]:
                pi = self.replayed(jax.tree.map(lambda leaf: leaf[None], actor), minibatch, carry, real)
                return surrogate.policy_loss(pi, minibatch, self.config, steps)

            actor, own_state = jax.tree.map(lambda leaf: leaf[agent], (actors, states))
            own_key = jax.random.fold_in(actors_key, agent)
            *after, metrics = self.descend(loss, actor, own_state, own_rows, own_key, steps)
            actors, states = jax.tree.map(lambda all_, one: all_.at[agent].set(one), (actors, states), tuple(after))

            in_time = jax.tree.map(lambda leaf: leaf.swapaxes(0, 1), own)
            pi = self.replayed(_of_agent(actors, agent, axis=0), in_time, own_rows.carry, real)
            log_ratio = pi.log_prob(in_time.choice.action).swapaxes(0, 1) - own.choice.log_prob
            return (actors, states, weight * jnp.where(own.choosing, jnp.exp(log_ratio), 1)), metrics

        start = shared.params["actors"], shared.optimizer["actors"], jnp.ones_like(batch.advantage[..., :1])
        (actors, states, weight), of_actors = lax.scan(visit, start, jax.random.permutation(order_key, spec.players))

        def critic_loss(critic: Any, minibatch: Batch, carry: Carry) -> tuple[Array, Metrics]:
            return self.critic_loss(critic, shared, minibatch, carry)

        before = shared.params["critic"], shared.optimizer["critic"]
        critic, state, of_critic = self.descend(critic_loss, *before, rows, critic_key, steps)
        metrics = of_critic | jax.tree.map(jnp.sum, of_actors) | {"weight_spread": rl.Mean.of(jnp.abs(weight - 1))}
        return {"actors": actors, "critic": critic}, {"actors": states, "critic": state}, metrics

    def loss(self, params: Any, shared: Shared, batch: Batch, carry: Carry) -> tuple[Array, Metrics]:
        """That of every network at once, as each would find it if it were the first to move."""
        spec = self.env.spec
        seen = batch._replace(obs=self.seen(shared, batch.obs))  # type: ignore[arg-type]
        pi = self.replayed(params["actors"], seen, carry.actors, spaces.real_actions(spec, spec.players))
        of_actors, metrics = surrogate.policy_loss(pi, batch, self.config, shared.steps.as_float())
        of_critic, more = self.critic_loss(params["critic"], shared, batch, carry)
        return spec.players * of_actors + of_critic, metrics | more

    def critic_loss(self, critic: Any, shared: Shared, batch: Batch, carry: Carry) -> tuple[Array, Metrics]:
        world = spaces.world_view(batch.obs, self.env.spec, shared.statistics)
        value: Any = self.critic.apply(critic, carry.critic, world, batch.first)[1]
        return surrogate.value_loss(value[..., 0], batch, self.config)

    def policy(self, shared: Shared) -> rl.Policy:
        spec = self.env.spec

        def act(carry: Carry, obs: Observation, key: Array, greedy: bool = False) -> tuple[Carry, Array]:
            carry, pi = self.policy_now(shared, carry, obs)
            return carry, spaces.playable(pi.mode() if greedy else pi.sample(seed=key), spec)

        def explain(carry: Carry, obs: Observation) -> tuple[Carry, rl.Insight]:
            carry, pi = self.policy_now(shared, carry, obs)
            carry, value = self.value_now(shared, carry, obs)
            return carry, rl.Insight(None if spec.continuous else pi.probs, value=self.in_env_units(shared, value))

        return rl.Policy(self.initial_carry, act, explain, spec.players, partial(act, greedy=True))

    def seen(self, shared: Shared, obs: Observation) -> Seen:
        return Seen(spaces.own_view(obs, self.env.spec, shared.statistics), obs.mask)

    def policy_now(self, shared: Shared, carry: Carry, obs: Observation) -> tuple[Carry, Any]:
        spec = self.env.spec
        actors = shared.params["actors"]
        hidden, outputs = self.actors(spec.players).step(
            actors["params"], carry.actors, self.seen(shared, obs).features
        )
        real = spaces.real_actions(spec, outputs.shape[-2])
        return carry._replace(actors=hidden), _distribution(actors, outputs, obs.mask, real)

    def value_now(self, shared: Shared, carry: Carry, obs: Observation) -> tuple[Carry, Array]:
        world = spaces.world_view(obs, self.env.spec, shared.statistics)
        hidden, value = self.critic.step(shared.params["critic"]["params"], carry.critic, world)
        return carry._replace(critic=hidden), jnp.broadcast_to(value[..., 0], obs.active.shape)

    def replayed(self, actors: Any, batch: Batch, carry: Any, real: Any) -> Any:
        """The policy of those `actors` whose part of a batch this is."""
        seen: Any = batch.obs
        network = self.actors(seen.features.shape[2])
        outputs = network.apply({"params": actors["params"]}, carry, seen.features, batch.first)[1]
        return _distribution(actors, outputs, seen.mask, real)


def _of_agent(tree: Any, agent: Array, axis: int) -> Any:
    return jax.tree.map(lambda leaf: lax.dynamic_index_in_dim(leaf, agent, axis), tree)


def _distribution(actors: Any, outputs: Any, mask: Array | None, real: Any) -> Any:
    if mask is not None:
        return rl.action_distribution(outputs, mask)
    return rl.Gaussian(outputs, jnp.resize(actors["log_std"], outputs.shape[-2:]), real)


HAPPO = on_policy.algorithm(Config, make, recipes=("happo",))
