"""What learners need of an environment and of their sizes, and the sentences that refuse the rest."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl.envs.interface import Observation, Spec
from jaxmarl.options import InputError


class UnsuitedError(InputError):
    """An algorithm cannot learn an environment, and the settings `instead` can."""

    def __init__(self, reason: str, instead: str, env: str | None = None):
        super().__init__(f"{reason}, so use {instead} {'on this environment' if env is None else f'env={env}'}.")
        self.reason, self.instead = reason, instead


def shared_out(devices: int, **sizes: int) -> None:
    for name, size in sizes.items():
        if size % devices:
            raise InputError(f"algo.{name}={size} does not divide over {devices} devices. Change it, or devices.")


def has_flat_observations(spec: Spec) -> bool:
    """Whether each player is one unit that sees one vector, and the world, if there is one, is a vector too."""

    def is_flat(rows: object) -> bool:
        return isinstance(rows, jax.ShapeDtypeStruct) and rows.ndim == 2

    agents, world = spec.observation.agents, spec.observation.world
    return not spec.units and is_flat(agents) and (world is None or is_flat(world))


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
