"""The part of the entity network that runs once for each unit, on any of a batch's B x D rows."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.base.arrays import merge_axes
from jaxmarl.base.packing import rows_at
from jaxmarl.networks import layers, moments, polar
from jaxmarl.networks.entity_sizes import EntitySizes
from jaxmarl.networks.layers import Layout, ParamTree
from jaxmarl.networks.neighbours import Neighbours, Scene, nearest
from jaxmarl.networks.norms import Norms


class Learned(NamedTuple):
    """The inputs that gradients reach."""

    weights: ParamTree
    entity_vectors: Array  # [lists, B, slots, width]
    context: Array | None  # [B, H]


class UnitData(NamedTuple):
    rows: Array  # [B D, features]
    live: Array  # [B D]
    overall: Array  # [B, G]
    scene: Scene
    scaling: dict[str, tuple[Array, Array]]
    key: Array | None  # for dropout


def layout(sizes: EntitySizes, features: int, actions: int) -> Layout:
    """For units whose own features, the globals and any context are `features` in all."""
    width = sizes.agent_width
    ratio = sizes.hidden_ratio
    normed = sizes.norm != "none"
    unit: Layout = {
        "agent": layers.block_layout(features, width, ratio, True, normed),
        "position": layers.block_layout(
            position_features(sizes), sizes.item_width // 2, ratio, sizes.item_residual, normed
        ),
        "attention": layers.attention_layout(width, sizes.item_width),
        "attention_norm": layers.norm_layout(width),
        "residual": layers.residual_layout(width, ratio),
        "trunk": layers.dense_layout(2 * width if sizes.polar_map else width, ratio * width),
        "policy": layers.dense_layout(ratio * width, actions, *((0.01, False) if sizes.small_policy else ())),
    }
    if sizes.polar_map:
        unit["map"] = polar.layout(sizes.polar_map, width, sizes.item_width, ratio, normed)
    if sizes.constants:
        unit["constants"] = layers.Normal((sizes.constants, sizes.item_width))
    return unit


def position_features(sizes: EntitySizes) -> int:
    return 5 if sizes.absolute_positions else 3


def neighbours_of(sizes: EntitySizes, units: Array, scene: Scene) -> tuple[Neighbours, Array]:
    """And what the embedding of their positions reads, [R, K, features]."""
    found = nearest(units, scene, list(sizes.attended.values()), sizes.rotate)
    if not sizes.absolute_positions:
        return found, found.offset
    places = [
        values[np.arange(len(units))[:, None], found.kind, found.slot][..., None] for values in (scene.x, scene.y)
    ]
    return found, jnp.concatenate([found.offset, *places], axis=-1)


def outputs(sizes: EntitySizes, norms: Norms, learned: Learned, data: UnitData, rows: Array) -> tuple[Array, Array]:
    """The logits and the trunk's features for the units `rows`."""
    weights, entity_vectors, context = learned
    weights = layers.cast(weights, sizes.precision)
    dtype = sizes.precision
    sample = jnp.minimum(rows // (len(data.rows) // len(data.overall)), len(data.overall) - 1)
    units, live = rows_at((data.rows, data.live), rows)
    own = moments.standardize(jnp.concatenate([units, rows_at(data.overall, sample)], axis=-1), *data.scaling["agent"])
    if context is not None:
        own = jnp.concatenate([own, rows_at(context, sample)], axis=-1)
    x = layers.block(weights["agent"], own.astype(dtype), norms("agent", live))

    found, places = neighbours_of(sizes, units, rows_at(data.scene, sample))
    places = moments.standardize(merge_axes(places, 2), *data.scaling["position"])
    counted = found.present & live[:, None]
    where = layers.block(weights["position"], places.astype(dtype), norms("position", counted.ravel()))
    # Out of bounds for what is absent or only pads a chunk, or its zero gradients would all be added to a few rows.
    owner = jnp.where(found.present & (rows < len(data.rows))[:, None], sample[:, None], len(data.overall))
    what = entity_vectors.at[found.kind, owner, found.slot].get(mode="fill", fill_value=0).astype(dtype)
    # The same as joining them on the last axis, which a CPU does a number at a time.
    halves = jnp.where(np.array([[True], [False]]), where.reshape(what.shape)[:, :, None], what[:, :, None])
    items = halves.reshape(*found.slot.shape, -1)

    dropout = None if data.key is None else layers.Dropout(sizes.dropout, jax.random.fold_in(data.key, rows[0]))
    attended = layers.attention(weights["attention"], x, *_with_constants(weights, items, found), sizes.heads, dropout)
    x = layers.residual(weights["residual"], layers.layer_norm(weights["attention_norm"], x + attended))
    if sizes.polar_map:
        on_map = counted & (np.array(list(sizes.attended))[found.kind] != "tiles")
        stages = norms("map", on_map), norms("map", live)
        x = jnp.concatenate([x, polar.draw(sizes.polar_map, weights["map"], items, found.offset, on_map, stages)], -1)
    trunk = jax.nn.relu(layers.dense(weights["trunk"], x))
    return jnp.float32(layers.dense(weights["policy"], trunk)), jnp.float32(trunk)


def _with_constants(weights: ParamTree, items: Array, found: Neighbours) -> tuple[Array, Array]:
    if "constants" not in weights:
        return items, found.present
    constants = jnp.broadcast_to(weights["constants"], (len(items), *weights["constants"].shape))
    always = jnp.ones(constants.shape[:2], bool)
    return jnp.concatenate([items, constants], axis=1), jnp.concatenate([found.present, always], axis=1)
