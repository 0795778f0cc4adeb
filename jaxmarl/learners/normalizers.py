"""Running normalisers, with which learning is the same whatever the units of a game's observations and rewards."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxmarl.arrays import largest_over_devices, total_over_devices
from jaxmarl.envs.interface import Observation, Spec
from jaxmarl.learners.metrics import Mean
from jaxmarl.networks import moments
from jaxmarl.networks.moments import Moments, standardize

ROUNDING = 1e-6  # of a feature's mean: a smaller spread is float32's own


class Extent(NamedTuple):
    """Of the rows so far. Before the first, all is 0."""

    moments: Moments
    low: Array  # [features]
    high: Array


class Statistics(NamedTuple):
    """Of flat observations. Players who see as many features are of one kind, since they may share a network."""

    agents: Extent  # [kinds, ...]
    world: Extent | None


class RewardScale(NamedTuple):
    """Of all the rewards so far that were not 0. Leaving those out keeps a rare win from growing large."""

    rewards: ArrayLike  # float []: how many
    mean_square: ArrayLike


NO_REWARDS = RewardScale(np.float32(0), np.float32(0))


def first_statistics(spec: Spec, wanted: bool, obs: Observation, axis_name: str | None) -> Statistics | None:
    """Those of `obs`, [..., P, features]. `None` unless they are `wanted`, or for a grid, whose cells are 0 or 1."""
    if not wanted or spec.grid:
        return None
    agents = jax.vmap(lambda _: _empty(obs.agents.shape[-1]))(np.unique(_kinds(spec)))
    world = None if obs.world is None else _empty(obs.world.shape[-1])
    return with_observations(Statistics(agents, world), obs, spec, axis_name)


def with_observations(
    statistics: Statistics | None, obs: Observation, spec: Spec, axis_name: str | None
) -> Statistics | None:
    """`statistics`, with what the active players saw on all devices merged in."""
    if statistics is None:
        return None

    def of_kind(own: Extent, kind: Array) -> Extent:
        return _widened(own, obs.agents, obs.active & (_kinds(spec) == kind), axis_name)

    agents = jax.vmap(of_kind)(statistics.agents, jnp.arange(len(statistics.agents.low)))
    if statistics.world is None:
        return Statistics(agents, None)
    every = jnp.ones(obs.world.shape[:-1], bool)
    return Statistics(agents, _widened(statistics.world, obs.world, every, axis_name))


def standard_agents(features: Array, statistics: Statistics, spec: Spec) -> Array:
    """[..., P, features]. Given more or fewer players than in `spec`, their kinds repeat or are cut off."""
    kinds = np.resize(_kinds(spec), features.shape[-2])
    centre, factor = jax.vmap(_scaling)(statistics.agents)
    return standardize(jnp.float32(features), centre[kinds], factor[kinds])


def standard_world(world: Array, statistics: Statistics | None) -> Array:
    if statistics is None or statistics.world is None:
        return jnp.float32(world)
    return standardize(jnp.float32(world), *_scaling(statistics.world))


def with_rewards(
    scale: RewardScale | None, reward: Array, axis_name: str | None, counted: ArrayLike = True
) -> RewardScale | None:
    """`scale`, with the `counted` rewards of all devices merged in."""
    if scale is None:
        return None
    squares = total_over_devices(Mean.of(reward**2, (reward != 0) & counted), axis_name)
    count = squares.weight + scale.rewards
    change = (squares.total - squares.weight * scale.mean_square) / jnp.maximum(count, 1)
    return RewardScale(count, change + scale.mean_square)


def reward_unit(scale: RewardScale | None) -> Array | float:
    """What rewards are divided by: their root mean square. A mean is never subtracted, as that changes what is best."""
    return 1.0 if scale is None else jnp.where(jnp.greater(scale.mean_square, 0), jnp.sqrt(scale.mean_square), 1)


def _kinds(spec: Spec) -> np.ndarray:
    return np.unique(spec.observation_sizes, return_inverse=True)[1].astype(np.int32)


def _empty(features: int) -> Extent:
    return Extent(moments.empty(features), *jnp.zeros((2, features), jnp.float32))


def _widened(seen: Extent, rows: Array, present: Array, axis_name: str | None) -> Extent:
    """With the `rows`, [..., features], that are `present`, bool [...], on every device."""
    rows = jnp.float32(rows).reshape(-1, rows.shape[-1])
    merged = moments.update(seen.moments, rows, present, axis_name)

    def highest(values: Array, before: Array) -> Array:
        now = largest_over_devices(jnp.where(present.reshape(-1, 1), values, -jnp.inf).max(0), axis_name)
        return jnp.where(merged.rows > 0, jnp.maximum(now, jnp.where(seen.moments.rows > 0, before, -jnp.inf)), 0)

    return Extent(merged, -highest(-rows, -seen.low), highest(rows, seen.high))


def _scaling(seen: Extent) -> tuple[Array, Array]:
    """The centre, and one over the geometric mean of the deviation and half the range.

    The deviation alone blows up a feature that seldom moves, and the range alone flattens one that has strayed once.
    A feature that has never moved reads as 0, since nothing shows what a change in it would amount to.
    """
    (count, mean, squares), low, high = jax.lax.stop_gradient(seen)
    deviation = jnp.sqrt(squares / jnp.maximum(count, 1))
    spread = jnp.sqrt(deviation * (high - low) / 2)
    varies = spread > ROUNDING * jnp.abs(mean)
    return mean, varies / jnp.where(varies, spread, 1)
