"""The PPO loss."""

from collections.abc import Callable
from typing import Any, NamedTuple

import chex
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxmarl.envs.interface import Observation
from jaxmarl.learners import categorical
from jaxmarl.learners.interface import Mean, Metrics
from jaxmarl.learners.ppo.config import Config
from jaxmarl.learners.schedules import value_at

Network = Callable[[Any, Observation], tuple[Array, Array]]  # (params, obs) -> logits [B, *U, N], value [B]


class Batch(NamedTuple):
    """B decisions, each a player's for all its units U. B may be several axes: `update` shuffles the first."""

    obs: Observation  # [B, ...]; the loss itself reads only `mask` and `active`
    action: Array  # int [B, *U]
    log_prob: Array  # [B, *U]: of the action, when it was taken
    value: Array  # [B]: the critic's estimate then
    advantage: Array  # [B]
    target: Array  # [B]: for the critic


def loss(params: Any, network: Network, batch: Batch, config: Config, steps: ArrayLike = 0) -> tuple[Array, Metrics]:
    """policy + value_coef * value - entropy_coef * entropy, with the schedules read at `steps`.

    Each unit has its own clipped ratio, and the team's advantage. As in DeepCodeCraft, the policy term is summed over
    the units that have a choice, and the entropy is averaged over all unit slots.
    """
    logits, value = network(params, batch.obs)
    chex.assert_equal_shape([logits, batch.obs.mask])
    chex.assert_shape([batch.action, batch.log_prob, batch.obs.active], logits.shape[:-1])
    chex.assert_shape([value, batch.value, batch.advantage, batch.target], logits.shape[: max(batch.value.ndim, 1)])

    choosing = batch.obs.active & (batch.obs.mask.sum(-1) > 1)
    log_probs = categorical.log_probabilities(logits, batch.obs.mask)
    log_ratio = jnp.where(choosing, categorical.log_probability(log_probs, batch.action) - batch.log_prob, 0)
    ratio = jnp.exp(log_ratio)
    advantage = jnp.expand_dims(batch.advantage, range(value.ndim, ratio.ndim))
    gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - config.clip, 1 + config.clip) * advantage)
    policy_loss = -jnp.sum(jnp.where(choosing, gain, 0)) / value.size

    error = (value - batch.target) ** 2
    if config.clip_value:
        clipped = batch.value + jnp.clip(value - batch.value, -config.clip, config.clip)
        error = jnp.maximum(error, (clipped - batch.target) ** 2)

    entropy = jnp.where(choosing, categorical.entropy(log_probs), 0)
    total = policy_loss + config.value_coef * error.mean() - value_at(config.entropy_coef, steps) * entropy.mean()
    return total, {
        "policy_loss": Mean.of(policy_loss),
        "value_loss": Mean.of(error),
        "entropy": Mean.of(entropy, choosing),
        "kl": Mean.of(ratio - 1 - log_ratio, choosing),
        "clip_fraction": Mean.of(jnp.abs(ratio - 1) > config.clip, choosing),
    }
