"""The memory of a player who sees lists of entities: one recurrent core, as in OpenAI Five and AlphaStar.

It runs before the network of the units, and all that this gets from it is one `context` array. It is given only
`agents`, laid out as for an `EntityNetwork`, so nothing that is hidden from the policy can reach it.
"""

from typing import Any

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl.base.arrays import merge_axes
from jaxmarl.networks import gru, layers, moments
from jaxmarl.networks.layers import Layout, ParamTree
from jaxmarl.networks.lists import Lists, lists_in
from jaxmarl.networks.moments import Moments

_GLOBALS = "globals"


class EntityMemory(nn.Module):
    """A GRU that reads the globals, and a pooled summary of each list of entities.

    Besides `params` it has a `statistics` collection for standardising, which only `update_statistics` changes.

    Args:
        width: H, that of the GRU. An entity's embedding is half as wide.
    """

    width: int

    @nn.compact
    def __call__(self, carry: Array, agents: Lists, first: Array | None = None) -> tuple[Array, Array]:
        """Unroll over time, for B players.

        Args:
            carry: the GRU's state, [B, H].
            agents: `globals`, [time, B, G], and the lists of entities, [time, B, slots, ...].
            first: bool [time, B]: the steps before which the carry is reset to zeros.

        Returns:
            The carry afterwards, and the context of each step, [time, B, H], which has read that step's observation.
        """
        chex.assert_rank([carry, agents[_GLOBALS]], [2, 3])
        samples = merge_axes(agents, 2)
        lists = lists_in(samples)
        features = {name: each["rows"].shape[-1] for name, each in lists.items()}
        overall = samples[_GLOBALS]
        weights = self.param("weights", _draw, self._layout(features, overall.shape[-1]))
        empty = {name: moments.empty(count) for name, count in (features | {_GLOBALS: overall.shape[-1]}).items()}
        inputs = self.variable("statistics", "inputs", lambda: empty).value

        summaries = [_summary(weights["lists"][name], inputs[name], each) for name, each in lists.items()]
        seen = jnp.concatenate([_standardized(overall, inputs[_GLOBALS]), *summaries], axis=-1)
        x = layers.block(weights["summary"], seen)
        carry, context = gru.unroll(weights["gru"], carry, x, first)
        return carry, context.reshape(-1, *carry.shape)

    @nn.nowrap
    def initial_carry(self, shape: tuple[int, ...]) -> Array:
        """The state at the start of an episode, [*shape, H]."""
        return jnp.zeros((*shape, self.width), jnp.float32)

    @nn.nowrap
    def update_statistics(self, statistics: Any, agents: Lists, axis_name: str | None = None) -> Any:
        """Merge samples into the running statistics of the inputs.

        Args:
            statistics: the `statistics` collection.
            agents: the inputs, with any batch axes.
            axis_name: that of the devices, whose samples all count.

        Returns:
            The new collection.
        """
        seen = {name: (each["rows"], each["present"]) for name, each in lists_in(agents).items()}
        has_units = agents["allies"]["present"].any(-1)  # which a view that was blanked, as a league's rival's, has not
        seen[_GLOBALS] = agents[_GLOBALS], has_units
        inputs = {
            name: moments.update(statistics["inputs"][name], jnp.float32(rows), counted, axis_name)
            for name, (rows, counted) in seen.items()
        }
        return {"inputs": inputs}

    @staticmethod
    def depths(params: Any) -> Any:
        """For each array of `params`, as an `EntityNetwork` counts: 2 in the embeddings of entities, and else 1."""
        return jax.tree.map_with_path(lambda path, _: 2 if path[1].key == "lists" else 1, params)

    @nn.nowrap
    def _layout(self, features: dict[str, int], overall: int) -> Layout:
        half = -(-self.width // 2)
        inputs = overall + len(features) * (2 * half + 1)
        return {
            "lists": {name: layers.dense_layout(count, half) for name, count in features.items()},
            "summary": layers.block_layout(inputs, self.width, ratio=1, with_residual=False),
            "gru": gru.layout(self.width),
        }


def _draw(key: Array, layout: Layout) -> ParamTree:
    weights = layers.draw(key, layout)
    return weights | {"gru": gru.retentive(weights["gru"])}


def _standardized(rows: Array, seen: Moments) -> Array:
    return moments.standardize(jnp.float32(rows), *moments.scaling(seen))


def _summary(weights: ParamTree, seen: Moments, entities: Lists) -> Array:
    """The maximum and the mean of the embeddings, and the count, which neither shows: [samples, 2 x width + 1]."""
    present = entities["present"][..., None]
    rows = jnp.where(present, _standardized(entities["rows"], seen), 0)
    vectors = jnp.where(present, jax.nn.relu(layers.dense(weights, rows)), 0)
    count = present.sum(1, jnp.float32)
    largest = vectors.max(1, initial=0)
    mean = vectors.sum(1) / jnp.maximum(count, 1)
    return jnp.concatenate([largest, mean, jnp.log1p(count)], axis=-1)
