"""DeepCodeCraft's entity-attention network (Winter 2020), computing only on live units and present entities.

Inputs have a leading axis of B samples. `agents` holds `globals`, [B, G], and lists of entities, each
`{"rows": [B, slots, features], "present": bool [B, slots]}` with x and y as its first features. The `allies` are the
units under control, and their next two features are the cosine and sine of their heading. `world` holds the lists
that the critic sees in place of the policy's.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array
from pydantic import Field

from jaxmarl.arrays import merge_axes
from jaxmarl.networks import layers, moments
from jaxmarl.networks.layers import Weights, Width
from jaxmarl.networks.neighbours import Scene, nearest
from jaxmarl.options import Count, Natural, options
from jaxmarl.packing import map_live, rows_at

Lists = Mapping[str, Any]


@options
class EntitySizes:
    """The defaults are the original's."""

    agent_width: Width = 256
    item_width: Width = 128  # half for an entity's features, half for its position
    hidden_ratio: Annotated[Count, Field(le=16)] = 2
    heads: Count = 8
    item_residual: bool = True  # a second, residual stage when embedding entities and positions
    allies: Count = 5  # how many of each list a unit attends to, nearest first; itself included
    enemies: Natural = 5
    minerals: Natural = 5
    privileged: bool = True  # the critic also pools all entities, hidden enemies included

    def __post_init__(self) -> None:
        if self.agent_width % self.heads:
            raise ValueError(f"agent_width ({self.agent_width}) must be a multiple of heads ({self.heads})")
        if self.item_width % 2:
            raise ValueError(f"item_width ({self.item_width}) must be even")

    @property
    def attended(self) -> dict[str, int]:
        counts = {"allies": self.allies, "enemies": self.enemies, "minerals": self.minerals}
        return {name: count for name, count in counts.items() if count}


class _UnitData(NamedTuple):
    rows: Array  # [B D, features]
    overall: Array  # [B, G]
    scene: Scene
    scaling: dict[str, tuple[Array, Array]]


class EntityNetwork(nn.Module):
    """Logits for each unit, [B, D, actions], and one value for the team, [B]. Dead units get zero logits.

    Besides `params` it has a `statistics` collection for standardising its inputs, which only `observe` changes.
    """

    actions: int
    sizes: EntitySizes = EntitySizes()

    @nn.compact
    def __call__(self, agents: Lists, world: Lists) -> tuple[Array, Array]:
        chex.assert_rank([agents["globals"], agents["allies"]["rows"]], [2, 3])
        samples, units = agents["allies"]["present"].shape
        features = self._feature_counts(agents)
        weights = self.param("weights", layers.draw, self._layout(features))
        empty = {name: moments.empty(count) for name, count in features.items()}
        statistics = self.variable("statistics", "inputs", lambda: empty).value
        scaling = {name: moments.scaling(each) for name, each in statistics.items()}

        lists, pooled = self._lists(agents, world)
        items, present = _embed_lists(lists, weights, scaling)
        data = _UnitData(merge_axes(agents["allies"]["rows"], 2), agents["globals"], self._scene(agents), scaling)
        live = agents["allies"]["present"].ravel()
        logits, trunk = map_live(partial(_unit_outputs, self.sizes), (weights["unit"], items), data, live)

        summary = [trunk.reshape(samples, units, -1).max(axis=1)]  # never negative, so the dead's zeros do no harm
        if self.sizes.privileged:
            summary += _pool(items, present, pooled)
        return logits.reshape(samples, units, -1), layers.dense(weights["value"], jnp.concatenate(summary, -1))[:, 0]

    @nn.nowrap
    def observe(self, statistics: Any, agents: Lists, world: Lists, axis_name: str | None = None) -> Any:
        """The `statistics` collection with these samples merged in, over all devices."""
        allies, samples = agents["allies"], len(agents["globals"])
        sample, live = jnp.repeat(jnp.arange(samples), allies["present"].shape[1]), allies["present"].ravel()
        units = merge_axes(allies["rows"], 2)
        neighbours = nearest(units, rows_at(self._scene(agents), sample), list(self.sizes.attended.values()))
        # A list that the critic also sees comes last in its fuller form, which is the one that counts.
        seen = {name: (each["rows"], each["present"]) for name, each in self._lists(agents, world)[0]} | {
            "agent": (jnp.concatenate([units, agents["globals"][sample]], axis=-1), live),
            "position": (neighbours.offset, neighbours.present & live[:, None]),
        }
        merge = partial(moments.update, axis_name=axis_name)
        return {"inputs": {name: merge(before, *seen[name]) for name, before in statistics["inputs"].items()}}

    @nn.nowrap
    def _lists(self, agents: Lists, world: Lists) -> tuple[list[tuple[str, Any]], list[int]]:
        """The lists to embed, the policy's first, and the indices of those that the critic pools."""
        lists = [(name, agents[name]) for name in self.sizes.attended]
        if self.sizes.privileged:
            lists += world.items()
        return lists, list({name: index for index, (name, _) in enumerate(lists)}.values())

    @nn.nowrap
    def _scene(self, agents: Lists) -> Scene:
        lists = [agents[name] for name in self.sizes.attended]
        x, y = (_stack_padded([each["rows"][..., column] for each in lists], axis=1) for column in (0, 1))
        return Scene(x, y, _stack_padded([each["present"] for each in lists], axis=1))

    @nn.nowrap
    def _feature_counts(self, agents: Lists) -> dict[str, int]:
        names = {*self.sizes.attended, *(["enemies"] if self.sizes.privileged else [])}
        counts = {name: agents[name]["rows"].shape[-1] for name in sorted(names)}
        return counts | {"agent": counts["allies"] + agents["globals"].shape[-1], "position": 3}

    @nn.nowrap
    def _layout(self, features: dict[str, int]) -> Weights:
        sizes, width, ratio = self.sizes, self.sizes.agent_width, self.sizes.hidden_ratio
        blocks = {
            name: layers.block_layout(count, sizes.item_width // 2, ratio, sizes.item_residual)
            for name, count in features.items()
            if name != "agent"
        }
        unit = {
            "agent": layers.block_layout(features["agent"], width, ratio),
            "position": blocks.pop("position"),
            "attention": layers.attention_layout(width, sizes.item_width),
            "attention_norm": layers.norm_layout(width),
            "residual": layers.residual_layout(width, ratio),
            "trunk": layers.dense_layout(width, ratio * width),
            "policy": layers.dense_layout(ratio * width, self.actions),
        }
        value_inputs = ratio * width + (sizes.item_width if sizes.privileged else 0)
        return blocks | {"unit": unit, "value": layers.dense_layout(value_inputs, 1, gain=0.0)}


def _embed_lists(lists: list[tuple[str, Any]], weights: Weights, scaling: Mapping[str, Any]) -> tuple[Array, Array]:
    """Item vectors, [lists, B, slots, item_width / 2], zero where absent, and the presence of each.

    The lists are padded to one shape and taken in turn, so that the embedding is compiled once and not once a list.
    """

    def embed_rows(weights: Weights, data: Any, rows: Array) -> Array:
        features, scaling = data
        return layers.block(weights, moments.standardize(rows_at(features, rows), *scaling))

    def embed_list(inputs: Any) -> Array:
        weights, scaling, entities = inputs
        features, present = merge_axes((entities["rows"], entities["present"]), 2)
        return map_live(embed_rows, weights, (features, scaling), present).reshape(*entities["present"].shape, -1)

    each_list = [(weights[name], scaling[name], entities) for name, entities in lists]
    stacked = jax.tree.map(lambda *leaves: _stack_padded(leaves, axis=0), *each_list)
    return jax.lax.map(embed_list, stacked), stacked[2]["present"]


def _unit_outputs(
    sizes: EntitySizes, learned: tuple[Weights, Array], data: _UnitData, rows: Array
) -> tuple[Array, Array]:
    """The logits and the trunk's features for the units `rows`."""
    weights, items = learned
    sample = jnp.minimum(rows // (len(data.rows) // len(data.overall)), len(data.overall) - 1)
    units = rows_at(data.rows, rows)
    own = jnp.concatenate([units, rows_at(data.overall, sample)], axis=-1)
    x = layers.block(weights["agent"], moments.standardize(own, *data.scaling["agent"]))

    neighbours = nearest(units, rows_at(data.scene, sample), list(sizes.attended.values()))
    offsets = moments.standardize(merge_axes(neighbours.offset, 2), *data.scaling["position"])
    where = layers.block(weights["position"], offsets).reshape(*neighbours.slot.shape, -1)
    what = items.at[neighbours.kind, sample[:, None], neighbours.slot].get(mode="promise_in_bounds")
    attended = layers.attention(
        weights["attention"], x, jnp.concatenate([where, what], axis=-1), neighbours.present, sizes.heads
    )
    x = layers.residual(weights["residual"], layers.layer_norm(weights["attention_norm"], x + attended))
    trunk = jax.nn.relu(layers.dense(weights["trunk"], x))
    return layers.dense(weights["policy"], trunk), trunk


def _pool(items: Array, present: Array, pooled: list[int]) -> list[Array]:
    """The maximum and the mean of the item vectors in the lists `pooled`; zeros for a sample with none."""
    counted = present & jnp.isin(jnp.arange(len(items)), jnp.array(pooled))[:, None, None]
    count = counted.sum(axis=(0, 2))[:, None]
    largest = jnp.where(counted[..., None], items, -jnp.inf).max(axis=(0, 2))
    total = jnp.where(counted[..., None], items, 0).sum(axis=(0, 2))
    return [jnp.where(count > 0, largest, 0), total / jnp.maximum(count, 1)]


def _stack_padded(arrays: Sequence[Array], axis: int) -> Array:
    """Stack arrays of one rank, each padded with zeros to the largest along every axis."""
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    padded = [jnp.pad(array, [(0, to - size) for to, size in zip(shape, array.shape, strict=True)]) for array in arrays]
    return jnp.stack(padded, axis)
