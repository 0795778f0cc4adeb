"""Random maps: their size, their crystals and where the sides start."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from pydantic import Field

from jaxmarl.arrays import uniforms
from jaxmarl.envs.codecraft.geometry import squared_distances
from jaxmarl.envs.codecraft.state import Bounds, Crystals
from jaxmarl.options import Count, Whole, options

SPAWN_MARGIN = 100
# The original redraws until it succeeds. Here the last of these tries is accepted.
CENTRE_TRIES = 64
CRYSTAL_TRIES = 16

Length = Annotated[Whole, Field(ge=500, le=20_000)]


@options
class Level:
    """One size of map. Each cluster is `[count, richness]`: how many crystals, and how large they may be."""

    width: Length
    height: Length
    clusters: tuple[tuple[Count, Annotated[Count, Field(le=100_000)]], ...] = ()

    @property
    def crystal_slots(self) -> int:
        # On a symmetric map crystals come in pairs.
        return sum(count + count % 2 for count, _ in self.clusters)


class _Plan(NamedTuple):
    """What belongs in each crystal slot of a level, int [C] each."""

    cluster: Array
    rank: Array  # within the cluster
    wanted: Array  # the cluster's count; 0 in a slot that the level does not use
    richness: Array


class Map(NamedTuple):
    bounds: Bounds
    crystals: Crystals
    spawn_x: Array  # [2]
    spawn_y: Array


def draw_map(levels: Sequence[Level], hardness: Array, randomize: bool, symmetry: Array, key: Array) -> Map:
    """A map of level `hardness`, or of any up to it, with as many crystal slots as the richest level needs."""
    slots = max(1, *(level.crystal_slots for level in levels))
    clusters = max(1, *(len(level.clusters) for level in levels))
    (level_roll, symmetry_roll, spawn_roll), centre_rolls, scale_rolls, crystal_rolls = uniforms(
        key, (3,), (2, clusters, CENTRE_TRIES), (slots,), (3, slots, CRYSTAL_TRIES)
    )
    index = jnp.floor(level_roll * (hardness + 1)).astype(jnp.int32) if randomize else hardness
    index = jnp.minimum(index, len(levels) - 1)
    bounds = Bounds(*jnp.array([(level.width, level.height) for level in levels], jnp.float32)[index])
    plan = _Plan(*jnp.asarray(np.stack([_plan(level, slots) for level in levels]))[index])
    tries = _crystal_tries(plan, _cluster_centres(bounds, centre_rolls), scale_rolls, crystal_rolls)
    crystals = _place_crystals(plan, tries, symmetric=symmetry_roll < symmetry)
    return Map(bounds, Crystals(*bounds.clip(crystals.x, crystals.y), crystals.size), *_spawns(bounds, spawn_roll))


def _spawns(bounds: Bounds, roll: Array) -> tuple[Array, Array]:
    """Opposite points of an ellipse just inside the walls."""
    angle, side = 2 * jnp.pi * roll, jnp.array([1.0, -1.0])
    x, y = (bounds.width / 2 - SPAWN_MARGIN) * jnp.sin(angle), (bounds.height / 2 - SPAWN_MARGIN) * jnp.cos(angle)
    return side * x, side * y


def _plan(level: Level, slots: int) -> np.ndarray:
    rows = [
        (cluster, rank, count, richness)
        for cluster, (count, richness) in enumerate(level.clusters)
        for rank in range(count + count % 2)
    ]
    return np.array(rows + [(0, 0, 0, 1)] * (slots - len(rows)), np.int32).T


def _cluster_centres(bounds: Bounds, rolls: Array) -> Array:
    """[clusters, 3]: each cluster's x, y and spread. Every draw shrinks the spread, so a crowded map still fills."""
    (across, along), count = rolls, rolls.shape[1]
    index = jnp.arange(count)
    x = 0.375 * bounds.width * across * jnp.where(index % 2 == 0, 1, -1)[:, None]
    y = 0.75 * bounds.height * (along - 0.5)

    def place(cluster: Array, centres: Array) -> Array:
        spread = jnp.maximum(jnp.where(cluster == 0, 101, centres[cluster - 1, 2]) - 1 - jnp.arange(CENTRE_TRIES), 1)
        squared = squared_distances(x[cluster], y[cluster], centres[:, 0], centres[:, 1])
        crowded = jnp.any((squared <= (4 * spread[:, None]) ** 2) & (index < cluster), axis=-1)
        return centres.at[cluster].set(jnp.stack([x[cluster], y[cluster], spread], axis=-1)[_first_clear(crowded)])

    return lax.fori_loop(0, count, place, jnp.zeros((count, 3)))


def _crystal_tries(plan: _Plan, centres: Array, scale_rolls: Array, rolls: Array) -> Crystals:
    """[C, tries]: normally distributed round their cluster's centre, and smaller the farther out they are."""
    centre_x, centre_y, spread = centres[plan.cluster].T[..., None]
    distance, angle = spread * jnp.sqrt(-2 * jnp.log(1 - rolls[0])), 2 * jnp.pi * rolls[1]
    cluster_scale = (jnp.floor(scale_rolls * plan.richness) + 1)[jnp.arange(plan.rank.size) - plan.rank]
    sizes = jnp.floor(3 * cluster_scale[:, None] * rolls[2] * jnp.exp(-(distance**2) / 200_000)) + 1
    return Crystals(centre_x + distance * jnp.cos(angle), centre_y + distance * jnp.sin(angle), sizes.astype(jnp.int32))


def _place_crystals(plan: _Plan, tries: Crystals, symmetric: Array) -> Crystals:
    """Each slot's first try that keeps its distance from the rest of its cluster. Every miss shrinks that distance."""

    def place(slot: Array, carry: tuple[Crystals, Array]) -> tuple[Crystals, Array]:
        placed, gap = carry
        gaps = jnp.where(plan.rank[slot] == 0, 25.0, gap) * 0.9 ** jnp.arange(CRYSTAL_TRIES)
        neighbours = (plan.cluster == plan.cluster[slot]) & (placed.size > 0)
        squared = squared_distances(tries.x[slot], tries.y[slot], placed.x, placed.y)
        pick = _first_clear(jnp.any((squared <= (gaps**2 * tries.size[slot])[:, None]) & neighbours, axis=-1))
        mirrors = symmetric & (plan.rank[slot] % 2 == 1)
        x = jnp.where(mirrors, -placed.x[slot - 1], tries.x[slot, pick])
        y = jnp.where(mirrors, -placed.y[slot - 1], tries.y[slot, pick])
        size = jnp.where(mirrors, placed.size[slot - 1], tries.size[slot, pick] * (plan.rank[slot] < plan.wanted[slot]))
        placed = jax.tree.map(lambda values, new: values.at[slot].set(new), placed, Crystals(x, y, size))
        return placed, jnp.where(mirrors, gap, gaps[pick])

    empty = jax.tree.map(lambda values: jnp.zeros_like(values[:, 0]), tries)
    return lax.fori_loop(0, plan.rank.size, place, (empty, jnp.float32(0)))[0]


def _first_clear(crowded: Array) -> Array:
    return jnp.min(jnp.where(crowded, crowded.size - 1, jnp.arange(crowded.size)))
