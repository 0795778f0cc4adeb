"""PyTorch's GRU (Cho et al. 2014), as a pure function of its weights."""

import math

import jax.numpy as jnp
from jax import Array, lax

from jaxmarl.networks import layers
from jaxmarl.networks.layers import Layout, ParamTree

UNROLL = 4  # steps of the GRU in one pass of its loop; on a CPU the whole update is then a quarter faster


def layout(width: int) -> Layout:
    """For inputs that are as wide as the state."""
    gates = layers.dense_layout(width, 3 * width)
    return {"input": gates, "memory": gates}


def retentive(weights: ParamTree) -> ParamTree:
    """New `weights`, changed so that what is seen once leaves more of a trace.

    As drawn they shrink their input and halve the state at every step, and little is left to learn from.
    """
    reset, update, new = jnp.split(weights["input"]["bias"], 3)
    update += jnp.linspace(0, 2, len(update), dtype=update.dtype)  # so the units keep from 50% to 88% a step
    kernel = math.sqrt(3) * weights["input"]["kernel"]  # which then preserves the variance
    return weights | {"input": {"kernel": kernel, "bias": jnp.concatenate([reset, update, new])}}


def unroll(weights: ParamTree, carry: Array, x: Array, first: Array | None) -> tuple[Array, Array]:
    """Run through time. Only the product with the carry has to wait for its turn.

    Args:
        weights: as `layout` describes them.
        carry: [rows, width].
        x: [time x rows, width].
        first: bool [time, rows]: the steps before which the carry is reset to zeros.

    Returns:
        The carry afterwards, and the state after each step, [time x rows, width].
    """

    def cell(h: Array, now: tuple[list[Array], Array | None]) -> tuple[Array, Array]:
        (x_reset, x_update, x_new), is_first = now
        h = h if is_first is None else jnp.where(is_first[:, None], 0, h)
        h_reset, h_update, h_new = jnp.split(layers.dense(weights["memory"], h), 3, axis=-1)
        new = jnp.tanh(x_new + _sigmoid(x_reset + h_reset) * h_new)
        h = new + _sigmoid(x_update + h_update) * (h - new)
        return h, h

    projected = layers.dense(weights["input"], x).reshape(-1, len(carry), 3 * x.shape[-1])
    carry, outputs = lax.scan(cell, carry, (jnp.split(projected, 3, axis=-1), first), unroll=UNROLL)
    return carry, outputs.reshape(x.shape)


def _sigmoid(x: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5
