"""The terms that are added to PPO's loss, or to a user's: a critic for each unit, and a barrier on commitments."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl.base.arrays import merge_axes
from jaxmarl.base.errors import InputError
from jaxmarl.base.hyperparameters import is_on
from jaxmarl.base.schedules import value_at
from jaxmarl.envs.interface import Environment, Observation, Spec
from jaxmarl.learners.ppo.config import Config
from jaxmarl.learners.ppo.losses import Batch, Network, for_each_unit
from jaxmarl.rl import categorical, returns
from jaxmarl.rl.metrics import Mean, Metrics
from jaxmarl.rl.rollout import Transition


class Outputs(NamedTuple):
    policy: Any  # logits [..., *U, N], or a `Gaussian`
    unit_value: Array | None  # [..., *U]


def split(outputs: Any, config: Config) -> Outputs:
    """With a unit critic, a network gives each unit's value after its logits."""
    return Outputs(outputs[..., :-1], outputs[..., -1]) if config.unit_critic else Outputs(outputs, None)


def unit_targets(env: Environment, transitions: Transition, config: Config) -> Array | None:
    """The unit critic's TD(lambda) targets, [time, G, P, *U]. A unit's return ends with its life."""
    if config.unit_critic is None:
        return None
    value = transitions.extras.unit_value
    successor = transitions.bootstrap.unit_value
    terminated, ended = (
        for_each_unit(each, value) | ~transitions.obs.active | ~transitions.bootstrap.active
        for each in (transitions.terminated, transitions.ended)
    )
    next_value = jnp.where(ended, successor, jnp.concatenate([value[1:], successor[-1:]]))
    steps = merge_axes((transitions.state, transitions.next_state), 2)
    reward = jnp.float32(jax.vmap(env.unit_rewards)(*steps)).reshape(value.shape)
    gamma = config.unit_critic.gamma
    return value + returns.advantages(reward, value, next_value, terminated, ended, gamma, config.gae_lambda)


def commitments(spec: Spec, shape: tuple[int, ...], config: Config) -> Array | None:
    """A `Batch`'s field for the barrier, bool [*shape, N]."""
    if not is_on(config.barrier_coef):
        return None
    return jnp.broadcast_to(np.isin(range(spec.actions), spec.commitments), (*shape, spec.actions))


def added_to(apply: Callable[..., Any], config: Config) -> Callable[..., Any]:
    """`Loss.apply` with the terms that `config` asks for. The loss itself is shown only the policy's outputs."""
    if config.unit_critic is None and not is_on(config.barrier_coef):
        return apply

    def with_side_tasks(params: Any, network: Network, batch: Batch, *others: Any, state: Any) -> Any:
        if config.unit_critic and batch.unit_target is None:
            raise InputError("unit_critic needs a Batch with a unit_target. Give one, or set unit_critic=None.")
        if is_on(config.barrier_coef) and batch.commitments is None:
            raise InputError("barrier_coef needs a Batch with commitments. Give them, or set barrier_coef=0.")
        whole, value = network(params, batch.obs)
        outputs = split(whole, config)

        def policy_network(its_params: Any, obs: Observation) -> tuple[Any, Array]:
            if its_params is params and obs is batch.obs:  # as is usual, which spares a second pass
                return outputs.policy, value
            its_outputs, its_value = network(its_params, obs)
            return split(its_outputs, config).policy, its_value

        total, (metrics, state) = apply(params, policy_network, batch, *others, state=state)
        more, their_metrics = _terms(outputs, batch, *others)
        return total + more, (metrics | their_metrics, state)

    return with_side_tasks


def _terms(outputs: Outputs, batch: Batch, config: Config, steps: ArrayLike) -> tuple[Array, Metrics]:
    """Each is summed over a player's units as the policy's is."""
    active = batch.obs.active
    weight = active * for_each_unit(1.0 if batch.weight is None else batch.weight, active)
    total = jnp.float32(0)
    metrics = {}
    if config.unit_critic:
        error = (outputs.unit_value - batch.unit_target) ** 2  # type: ignore[operator]
        total += config.unit_critic.coef * jnp.sum(weight * error)
        metrics["unit_value_loss"] = Mean.of(error, weight > 0)
    if is_on(config.barrier_coef) and batch.commitments is not None:
        chosen = jnp.expand_dims(batch.commitments, range(batch.value.ndim, active.ndim))
        barrier = log_barrier(outputs.policy, batch.obs.mask, chosen)
        total += value_at(config.barrier_coef, steps) * jnp.sum(weight * barrier)
    return total / batch.value.size, metrics


def log_barrier(logits: Array, mask: Array, chosen: Any) -> Array:
    """-sum log pi(a) over the `chosen` actions that are legal (Agarwal et al. 2021).

    An entropy bonus lets go of an action once it is rare, and this does not. A build that nobody yet knows how to use
    is then still tried when they do.

    Args:
        logits: [..., N].
        mask: bool [..., N]: the legal actions.
        chosen: bool, broadcast to [..., N].

    Returns:
        [...].
    """
    return -jnp.where(mask & chosen, categorical.log_probabilities(logits, mask), 0).sum(-1)
