"""Choosing among discrete actions, some of them masked. Actions are on the last axis."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl.arrays import take

# Finite, unlike -inf, so that its product with a probability of zero is zero, in gradients too.
_IMPOSSIBLE = -1e30


def log_probabilities(logits: Array, mask: Array) -> Array:
    return jax.nn.log_softmax(jnp.where(mask, logits, _IMPOSSIBLE))


def log_probability(log_probs: Array, action: Array) -> Array:
    return take(log_probs, action[..., None])[..., 0]


def entropy(log_probs: Array) -> Array:
    return -jnp.sum(jnp.exp(log_probs) * log_probs, axis=-1)


def sample(log_probs: Array, key: Array) -> Array:
    """One random number for each row, where the Gumbel trick would take one for each action."""
    probs = jnp.exp(log_probs)
    below = jnp.cumsum(probs, axis=-1) - probs
    roll = jax.random.uniform(key, (*probs.shape[:-1], 1))
    return jnp.max(jnp.where((probs > 0) & (below <= roll), jnp.arange(probs.shape[-1]), 0), axis=-1)
