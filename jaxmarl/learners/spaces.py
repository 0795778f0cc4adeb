"""From an environment's flat observations and continuous actions to what a network works with, and back."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.envs.interface import Observation, Spec


def scaled(features: Array, spec: Spec) -> Array:
    return features / np.array(spec.feature_scales, np.float32) if spec.feature_scales else features


def world_of(obs: Observation) -> Array:
    """[..., teams, features]; or without a world state, all the flat observations side by side, [..., 1, features]."""
    return obs.agents.reshape(*obs.agents.shape[:-2], 1, -1) if obs.world is None else obs.world


def to_bounds(action: Array, spec: Spec) -> Array:
    """A learner's continuous action, clipped to [-1, 1], as the environment takes it."""
    low, high = spec.bounds
    return (high + low) / 2 + (high - low) / 2 * jnp.clip(action, -1, 1)


def from_bounds(action: Array, spec: Spec) -> Array:
    low, high = spec.bounds
    return (action - (high + low) / 2) / ((high - low) / 2)
