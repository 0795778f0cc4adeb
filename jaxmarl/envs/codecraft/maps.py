"""Random maps: their size, their crystals and where the sides start."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from pydantic import Field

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


def draw_map(levels: Sequence[Level], level: Array, symmetric: Array, key: Array) -> tuple[Bounds, Crystals]:
    """The map `levels[level]`, with as many crystal slots as the richest level needs."""
    centre_key, crystal_key = jax.random.split(key)
    bounds = Bounds(*jnp.array([(each.width, each.height) for each in levels], jnp.float32)[level])
    slots = max(1, *(each.crystal_slots for each in levels))
    plan = _Plan(*jnp.asarray(np.stack([_plan(each, slots) for each in levels]))[level])
    centres = _cluster_centres(max(1, *(len(each.clusters) for each in levels)), bounds, centre_key)
    crystals = _scatter_crystals(plan, centres, symmetric, crystal_key)
    return bounds, Crystals(*bounds.clip(crystals.x, crystals.y), crystals.size)


def opposite_spawns(bounds: Bounds, key: Array) -> tuple[Array, Array]:
    """x and y, [2] each: opposite points of an ellipse just inside the walls."""
    angle = jax.random.uniform(key, maxval=2 * jnp.pi)
    side = jnp.array([1.0, -1.0])
    x, y = (bounds.width / 2 - SPAWN_MARGIN) * jnp.sin(angle), (bounds.height / 2 - SPAWN_MARGIN) * jnp.cos(angle)
    return side * x, side * y


def _plan(level: Level, slots: int) -> np.ndarray:
    rows = [
        (cluster, rank, count, richness)
        for cluster, (count, richness) in enumerate(level.clusters)
        for rank in range(count + count % 2)
    ]
    return np.array(rows + [(0, 0, 0, 1)] * (slots - len(rows)), np.int32).T


def _cluster_centres(count: int, bounds: Bounds, key: Array) -> Array:
    """[count, 3]: each cluster's x, y and spread. Every draw shrinks the spread, so a crowded map still fills."""
    across, along = jax.random.uniform(key, (2, count, CENTRE_TRIES))
    index = jnp.arange(count)
    x = 0.375 * bounds.width * across * jnp.where(index % 2 == 0, 1, -1)[:, None]
    y = 0.75 * bounds.height * (along - 0.5)

    def place(cluster: Array, centres: Array) -> Array:
        spread = jnp.maximum(jnp.where(cluster == 0, 101, centres[cluster - 1, 2]) - 1 - jnp.arange(CENTRE_TRIES), 1)
        squared = squared_distances(x[cluster], y[cluster], centres[:, 0], centres[:, 1])
        crowded = jnp.any((squared <= (4 * spread[:, None]) ** 2) & (index < cluster), axis=-1)
        return centres.at[cluster].set(jnp.stack([x[cluster], y[cluster], spread], axis=-1)[_first_clear(crowded)])

    return lax.fori_loop(0, count, place, jnp.zeros((count, 3)))


def _scatter_crystals(plan: _Plan, centres: Array, symmetric: Array, key: Array) -> Crystals:
    slots = plan.cluster.size
    offset_key, scale_key = jax.random.split(key)
    centre_x, centre_y, spread = centres[plan.cluster].T[..., None]
    dx, dy = spread * jax.random.normal(offset_key, (2, slots, CRYSTAL_TRIES))
    rolls = jax.random.uniform(scale_key, (slots, 1 + CRYSTAL_TRIES))
    cluster_scale = (jnp.floor(rolls[:, 0] * plan.richness) + 1)[jnp.arange(slots) - plan.rank]
    sizes = jnp.floor(3 * cluster_scale[:, None] * rolls[:, 1:] * jnp.exp(-(dx**2 + dy**2) / 200_000)) + 1
    tries = Crystals(centre_x + dx, centre_y + dy, sizes.astype(jnp.int32))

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
    return lax.fori_loop(0, slots, place, (empty, jnp.float32(0)))[0]


def _first_clear(crowded: Array) -> Array:
    return jnp.argmin(crowded.at[-1].set(False))
