"""DeepCodeCraft's entity-attention network (Winter 2020), computing only on live units and present entities.

Inputs have a leading axis of B samples. `agents` holds `globals`, [B, G], and lists of entities, each
`{"rows": [B, slots, features], "present": bool [B, slots]}` with x and y as its first features. The `allies` are the
units under control, or those of them that their `controlled` marks, and their next two features are the cosine and
sine of their heading. `world` holds the lists that the critic sees in place of the policy's.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxmarl.base.arrays import device_count, merge_axes, padded, total_over_devices
from jaxmarl.base.packing import map_live, rows_at
from jaxmarl.base.platforms import for_accelerator
from jaxmarl.networks import layers, moments, norms, units
from jaxmarl.networks.entity_sizes import DRONES, EntitySizes
from jaxmarl.networks.layers import Layout, ParamTree
from jaxmarl.networks.lists import Lists, controlled, lists_in
from jaxmarl.networks.neighbours import Scene
from jaxmarl.networks.pooling import Pooled, map_and_pool, pool

Named = list[tuple[str, Any]]  # lists of entities, each with the name of its block

_ROWS_AT_ONCE = 256  # so few that their activations stay in the cache, and a last chunk wastes little
_UNPACKED_ROWS = 2**20  # up to so many, an accelerator embeds absent entities sooner than it would pack the rest
_TYPICAL_COUNT = 4  # of entities in a list
_HEADS = ("policy", "value")
_MIDDLE = ("attention", "attention_norm", "residual", "trunk", "map", "item_attention", "critic")


class EntityNetwork(nn.Module):
    """DeepCodeCraft's policy and critic (Winter 2020): each unit attends to the entities nearest to it.

    Besides `params` it has a `statistics` collection for standardising, which only `update_statistics` changes.

    Args:
        actions: N, the number of logits for each unit.
        sizes: the hyperparameters.
    """

    actions: int
    sizes: EntitySizes = EntitySizes()

    @nn.compact
    def __call__(
        self,
        agents: Lists,
        world: Lists,
        learning: bool = False,
        key: Array | None = None,
        context: Array | None = None,
    ) -> tuple[Array, Array]:
        """The policy and the value of B samples, each with D slots for units.

        Args:
            agents: `globals` and the lists of entities that the policy sees, as the module's docstring describes.
            world: the lists that the critic sees in place of the policy's.
            learning: true in an update, where batch norms use the batch's own moments.
            key: for dropout, in an update.
            context: [B, H], such as an `EntityMemory` gives. Every unit and the critic read it as it is, and gradients
                reach it. It must be given always or never, and cannot go with batch norms.

        Returns:
            The logits, [B, D, N], which are 0 for inactive units; and the team's value, [B].
        """
        chex.assert_rank([agents["globals"], agents["allies"]["rows"]], [2, 3])
        features = self._feature_counts(agents)
        context_width = 0 if context is None else context.shape[-1]
        layout = self._layout(features, len(self._lists(agents, world)[1]), context_width)
        weights = self.param("weights", layers.draw, layout)
        empty = {name: moments.empty(count) for name, count in features.items()}
        inputs = self.variable("statistics", "inputs", lambda: empty).value
        if self.sizes.norm == "batch":
            if context is not None:
                raise ValueError("The statistics of batch norms are found without a context. Use another norm.")
            blocks = {name: each for name, each in (weights | weights["unit"]).items() if name in (*features, "map")}
            spreads = self.variable(
                "statistics", "norms", lambda: {k: norms.unit_spreads(v) for k, v in blocks.items()}
            )
            if learning:
                return self._forward(weights, inputs, agents, world, key, norms.OverBatch())
            weights = norms.folded(weights, spreads.value) | {"unit": norms.folded(weights["unit"], spreads.value)}
        return self._forward(weights, inputs, agents, world, key, context=context)

    @nn.nowrap
    def update_statistics(
        self, statistics: Any, agents: Lists, world: Lists, axis_name: str | None = None, params: Any = None
    ) -> Any:
        """Merge samples into the running statistics of the inputs.

        Args:
            statistics: the `statistics` collection.
            agents: the policy's inputs, [B, ...].
            world: the critic's lists.
            axis_name: that of the devices, whose samples all count.
            params: needed by batch norms, which keep only the moments of these samples.

        Returns:
            The new collection.
        """
        rows = merge_axes(agents["allies"]["rows"], 2)
        live = controlled(agents).ravel()
        sample = jnp.repeat(jnp.arange(len(agents["globals"])), agents["allies"]["present"].shape[1])
        lists = self._lists(agents, world)[0]

        def neighbours(_: Any, data: Any, chunk: Array) -> tuple[Array, Array]:
            own, its_sample = rows_at(data[:2], chunk)
            found, places = units.neighbours_of(self.sizes, own, rows_at(data[2], its_sample))
            return places, found.present

        # A list that the critic also sees comes last in its fuller form, which is the one that counts.
        seen = {name: (each["rows"], each["present"]) for name, each in lists} | {
            "agent": (jnp.concatenate([rows, agents["globals"][sample]], axis=-1), live),
            "position": map_live(neighbours, (), (rows, sample, self._scene(lists)), live),
        }
        merge = partial(moments.update, axis_name=axis_name)
        inputs = {name: merge(before, *seen[name]) for name, before in statistics["inputs"].items()}
        if self.sizes.norm != "batch":
            return {"inputs": inputs}
        batch = norms.OverBatch()
        self._forward(params["weights"], inputs, agents, world, None, batch)
        spreads = jax.tree.map(lambda each: each / device_count(axis_name), batch.spreads)
        return {"inputs": inputs, "norms": total_over_devices(spreads, axis_name)}

    @staticmethod
    def depths(params: Any) -> Any:
        """For each array of `params`: 0 in the two heads, 1 in the middle layers, and 2 in the embeddings."""

        def depth(path: Any, _: Array) -> int:
            part = next(each.key for each in path if each.key not in ("weights", "unit"))
            return 0 if part in _HEADS else 1 if part in _MIDDLE else 2

        return jax.tree.map_with_path(depth, params)

    @nn.nowrap
    def _forward(
        self,
        weights: ParamTree,
        inputs: Any,
        agents: Lists,
        world: Lists,
        key: Array | None,
        batch: norms.OverBatch | None = None,
        context: Array | None = None,
    ) -> tuple[Array, Array]:
        """Norms over the `batch` need all its rows at once, and so cannot pack them."""
        sizes = self.sizes
        live = controlled(agents)
        scaling = {name: moments.scaling(each) for name, each in inputs.items()}
        keys = None if key is None or not sizes.dropout else jax.random.split(key, 1 + sizes.item_attention)
        lists, pooled = self._lists(agents, world)
        present = _stack_padded([each["present"] for _, each in lists], axis=0)
        data = units.UnitData(
            rows=merge_axes(agents["allies"]["rows"], 2),
            live=live.ravel(),
            overall=agents["globals"],
            scene=self._scene(lists),
            scaling=scaling,
            key=None if keys is None else keys[0],
        )
        row_norms = partial(norms.each_row, sizes.norm)
        if batch is not None or (for_accelerator() and present.size <= _UNPACKED_ROWS):
            items = pool(_embed_together(sizes, lists, weights, scaling, batch or row_norms), present)
        else:
            items = _embed_packed(sizes, lists, weights, scaling, present)
        learned = units.Learned(weights["unit"], items.rows, context)
        if batch is None:
            per_unit = partial(units.outputs, sizes, row_norms)
            most = max(_ROWS_AT_ONCE // 2, 2 * sizes.agent_width)  # enough to repay reading the weights
            team = map_and_pool(per_unit, learned, data, live[None], most)
        else:
            every = units.outputs(sizes, batch, learned, data, jnp.arange(live.size))
            logits, trunk = (pool(each.reshape(1, *live.shape, -1), live[None]) for each in every)
            team = trunk._replace(rows=logits.rows)

        summary = [jnp.maximum(team.largest[0], 0)]
        if sizes.privileged:
            items, present = jax.tree.map(lambda leaf: leaf[np.array(pooled)], (items, present))
            if sizes.item_attention:
                among, present = _among_themselves(sizes, weights, items.rows, present, keys)
                items = pool(among, present)
            count = present.sum(axis=(0, 2))[:, None]
            summary += [jnp.where(count > 0, items.largest.max(0), 0), items.total.sum(0) / jnp.maximum(count, 1)]
            if sizes.critic_width:  # a maximum and a mean cannot count
                summary += list(items.total / _TYPICAL_COUNT)
        if context is not None:
            summary.append(context)
        features = jnp.concatenate(summary, -1)
        if sizes.critic_width:
            features = jax.nn.relu(layers.dense(weights["critic"], features))
        return team.rows[0], layers.dense(weights["value"], features)[:, 0]

    @nn.nowrap
    def _lists(self, agents: Lists, world: Lists) -> tuple[Named, list[int]]:
        """The lists to embed, the policy's first, and the indices of those that the critic pools."""
        if self.sizes.shared_block:
            agents = {**agents, DRONES: _drones(agents, agents)}
            world = {DRONES: _drones(agents, world)}
        lists = [(name, agents[name]) for name in self.sizes.attended]
        if self.sizes.privileged:
            lists += lists_in(world).items()
        lists = [(name, {"rows": each["rows"], "present": each["present"]}) for name, each in lists]
        return lists, list({name: index for index, (name, _) in enumerate(lists)}.values())

    @nn.nowrap
    def _scene(self, lists: Named) -> Scene:
        seen = [each for _, each in lists[: len(self.sizes.attended)]]
        x, y = (_stack_padded([each["rows"][..., column] for each in seen], axis=1) for column in (0, 1))
        return Scene(x, y, _stack_padded([each["present"] for each in seen], axis=1))

    @nn.nowrap
    def _feature_counts(self, agents: Lists) -> dict[str, int]:
        sizes = self.sizes
        drone = agents["allies"]["rows"].shape[-1]
        names = {*sizes.attended, *(["enemies"] if sizes.privileged and not sizes.shared_block else [])}
        counts = {name: drone if name == DRONES else agents[name]["rows"].shape[-1] for name in sorted(names)}
        return counts | {"agent": drone + agents["globals"].shape[-1], "position": units.position_features(sizes)}

    @nn.nowrap
    def _layout(self, features: dict[str, int], pooled: int, context_width: int) -> Layout:
        sizes = self.sizes
        half = self.sizes.item_width // 2
        ratio = self.sizes.hidden_ratio
        layout = {
            name: layers.block_layout(count, half, ratio, sizes.item_residual, sizes.norm != "none")
            for name, count in features.items()
            if name not in ("agent", "position")
        }
        if sizes.item_attention:
            layout["item_attention"] = {str(n): layers.encoder_layout(half, ratio) for n in range(sizes.item_attention)}
        value_inputs = ratio * sizes.agent_width + (sizes.item_width if sizes.privileged else 0) + context_width
        if sizes.critic_width:
            sums = sizes.privileged * (1 if sizes.item_attention else pooled)
            layout["critic"] = layers.dense_layout(value_inputs + sums * half, sizes.critic_width)
        value = layers.dense_layout(sizes.critic_width or value_inputs, 1, gain=0.0 if sizes.zero_value else 1.0)
        return layout | {"unit": units.layout(sizes, features["agent"] + context_width, self.actions), "value": value}


def _drones(agents: Lists, view: Lists) -> dict[str, Array]:
    return {part: jnp.concatenate([agents["allies"][part], view["enemies"][part]], 1) for part in ("rows", "present")}


def _embed(sizes: EntitySizes, norm: layers.Norm, weights: ParamTree, features: Array, scaling: Any) -> Array:
    x = moments.standardize(features, *scaling).astype(sizes.precision)
    return jnp.float32(layers.block(layers.cast(weights, sizes.precision), x, norm))


def _embed_packed(
    sizes: EntitySizes, lists: Named, weights: ParamTree, scaling: Mapping[str, Any], present: Array
) -> Pooled:
    """Item vectors of half the `item_width`.

    The lists' weights are padded to one shape and taken in turn, so that the embedding is compiled only once.
    """

    def embed_rows(weights: ParamTree, data: Any, rows: Array) -> tuple[Array, Array]:
        tables, scalings = data
        which, sample, slot = jnp.unravel_index(rows, present.shape)

        def read(table: Array) -> Array:
            return padded(table.at[sample, slot].get(mode="clip"), max(each.shape[-1] for each in tables))

        features = lax.switch(which[0], [partial(read, table) for table in tables])
        own, scaling = rows_at((weights, scalings), which[0])
        vectors = _embed(sizes, norms.each_row(sizes.norm, "", rows), own, features, scaling)
        return vectors, vectors

    each_list = [(weights[name], scaling[name]) for name, _ in lists]
    stacked, scalings = jax.tree.map(lambda *leaves: _stack_padded(leaves, axis=0), *each_list)
    tables = [jnp.asarray(entities["rows"]) for _, entities in lists]
    return map_and_pool(embed_rows, stacked, (tables, scalings), present, most=_ROWS_AT_ONCE)


def _embed_together(
    sizes: EntitySizes, lists: Named, weights: ParamTree, scaling: Mapping[str, Any], norm_of: norms.Norms
) -> Array:
    """The same, [lists, B, slots, width], with all the rows of a block in one batch."""
    items: dict[int, Array] = {}
    for block in dict(lists):
        own = {index: each for index, (name, each) in enumerate(lists) if name == block}
        both = jax.tree.map(lambda *leaves: jnp.stack(leaves), *own.values())
        vectors = _embed(sizes, norm_of(block, both["present"]), weights[block], both["rows"], scaling[block])
        items |= dict(zip(own, vectors, strict=True))
    return _stack_padded([items[index] for index in range(len(lists))], axis=0)


def _among_themselves(
    sizes: EntitySizes, weights: ParamTree, items: Array, present: Array, keys: Array | None
) -> tuple[Array, Array]:
    """The entities of all these lists as one, [1, B, entities, ...], once they have attended to each other."""
    x = jnp.concatenate(list(items), axis=1).astype(sizes.precision)
    present = jnp.concatenate(list(present), axis=1)
    for layer in range(sizes.item_attention):
        own = layers.cast(weights["item_attention"][str(layer)], sizes.precision)
        dropout = None if keys is None else layers.Dropout(sizes.dropout, keys[1 + layer])
        x = layers.encoder(own, x, present, sizes.heads, dropout)
    return jnp.float32(x)[None], present[None]


def _stack_padded(arrays: Sequence[Array], axis: int) -> Array:
    """Stack arrays of one rank, each padded with zeros to the largest along every axis."""
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    grown = [jnp.pad(array, [(0, to - size) for to, size in zip(shape, array.shape, strict=True)]) for array in arrays]
    return jnp.stack(grown, axis)
