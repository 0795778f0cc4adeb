"""Layers as pure functions of their weights, so that they can run inside a loop over packed rows.

Each `*_layout` describes a layer's weights, and `draw` fills a whole tree of them from one random draw, which
compiles many times faster than a draw for each array.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import jax
import jax.numpy as jnp
from jax import Array
from pydantic import Field

from jaxmarl.arrays import uniforms
from jaxmarl.options import Count

Weights = dict[str, Any]
Width = Annotated[Count, Field(le=4096)]


@dataclass(frozen=True)
class Uniform:
    """An array that starts uniform within `bound` of `centre`."""

    shape: tuple[int, ...]
    bound: float
    centre: float = 0.0


@dataclass(frozen=True)
class Orthogonal:
    """A matrix whose rows or columns, whichever are fewer, start orthogonal and of length `gain`."""

    shape: tuple[int, int]
    gain: float


def draw(key: Array, layout: Weights) -> Weights:
    leaves, structure = jax.tree.flatten(layout)
    rolls = uniforms(key, *(leaf.shape for leaf in leaves))
    return jax.tree.unflatten(structure, map(_filled, leaves, rolls))


def _filled(leaf: Uniform | Orthogonal, roll: Array) -> Array:
    if isinstance(leaf, Orthogonal):
        normal = jax.scipy.special.ndtri(jnp.maximum(roll, 1e-7))
        is_wide = leaf.shape[0] < leaf.shape[1]
        q, r = jnp.linalg.qr(normal.T if is_wide else normal)
        q = leaf.gain * q * jnp.sign(jnp.diag(r))
        return q.T if is_wide else q
    return leaf.centre + leaf.bound * (2 * roll - 1) if leaf.bound else jnp.full(leaf.shape, leaf.centre, jnp.float32)


def dense_layout(inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> Weights:
    bound = gain / math.sqrt(inputs)
    return {"kernel": Uniform((inputs, outputs), bound), "bias": Uniform((outputs,), bound if bias else 0.0)}


def glorot_layout(inputs: int, outputs: int) -> Weights:
    return {"kernel": Uniform((inputs, outputs), math.sqrt(6 / (inputs + outputs))), "bias": Uniform((outputs,), 0.0)}


def orthogonal_layout(inputs: int, outputs: int, gain: float = 1.0) -> Weights:
    """`gain` multiplies the root of two that suits a ReLU."""
    return {"kernel": Orthogonal((inputs, outputs), gain * math.sqrt(2)), "bias": Uniform((outputs,), 0.0)}


def dense(weights: Weights, x: Array) -> Array:
    return x @ weights["kernel"] + weights["bias"]


def norm_layout(width: int) -> Weights:
    return {"scale": Uniform((width,), 0.0, centre=1.0), "bias": Uniform((width,), 0.0)}


def layer_norm(weights: Weights, x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * weights["scale"] + weights["bias"]


def residual_layout(width: int, ratio: int) -> Weights:
    hidden = ratio * width
    return {"up": dense_layout(width, hidden), "down": dense_layout(hidden, width), "norm": norm_layout(width)}


def residual(weights: Weights, x: Array) -> Array:
    return layer_norm(weights["norm"], x + dense(weights["down"], jax.nn.relu(dense(weights["up"], x))))


def block_layout(inputs: int, width: int, ratio: int, with_residual: bool = True) -> Weights:
    layout = {"embed": dense_layout(inputs, width), "norm": norm_layout(width)}
    return layout | {"residual": residual_layout(width, ratio)} if with_residual else layout


def block(weights: Weights, x: Array) -> Array:
    """Embed standardised features, [rows, inputs] to [rows, width]."""
    x = layer_norm(weights["norm"], jax.nn.relu(dense(weights["embed"], x)))
    return residual(weights["residual"], x) if "residual" in weights else x


def attention_layout(width: int, item_width: int) -> Weights:
    def glorot(inputs: int) -> Weights:
        return dense_layout(inputs, width, gain=math.sqrt(6 * inputs / (inputs + width)), bias=False)

    projections = {"query": glorot(width), "key": glorot(item_width), "value": glorot(item_width)}
    return projections | {"out": dense_layout(width, width, bias=False)}


def attention(weights: Weights, x: Array, items: Array, present: Array, heads: int) -> Array:
    """Each row of `x`, [R, width], attends to its own `items`, [R, K, item_width], of which one or more are `present`.

    With a single query, the key projection can be folded into the query and the value projection applied after the
    weighted sum, so neither runs for each item. The key's bias shifts a head's logits equally, and drops out.
    """
    rows, width = x.shape
    key, value = (weights[name]["kernel"].reshape(-1, heads, width // heads) for name in ("key", "value"))
    query = dense(weights["query"], x).reshape(rows, heads, -1) / math.sqrt(width // heads)
    probe = jnp.einsum("rhd,ihd->rhi", query, key)
    logits = jnp.where(present[:, None], jnp.einsum("rhi,rki->rhk", probe, items), jnp.finfo(x.dtype).min)
    mixed = jnp.einsum("rhk,rki->rhi", jax.nn.softmax(logits), items)
    attended = jnp.einsum("rhi,ihd->rhd", mixed, value).reshape(rows, width) + weights["value"]["bias"]
    return dense(weights["out"], attended)
