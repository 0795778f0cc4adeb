"""The typical size of each feature, for scaling inputs whose zeros mean something and should stay zeros."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from jaxmarl.base.arrays import total_over_devices


class Magnitudes(NamedTuple):
    """Of the values that were not 0. A rare feature then counts as about 1, where standardising would blow it up."""

    counts: Array  # [features]
    squares: Array  # [features]


def empty(features: int) -> Magnitudes:
    return Magnitudes(jnp.zeros(features, jnp.float32), jnp.zeros(features, jnp.float32))


def update(seen: Magnitudes, rows: Array, axis_name: str | None = None) -> Magnitudes:
    """Merge in the `rows`, [..., features], of every device."""
    rows = jnp.float32(rows).reshape(-1, rows.shape[-1])
    counts, squares = total_over_devices(((rows != 0).sum(0, jnp.float32), (rows**2).sum(0)), axis_name)
    return Magnitudes(seen.counts + counts, seen.squares + squares)


def factors(seen: Magnitudes) -> Array:
    """One over each feature's root mean square, or 1 if it has always been 0."""
    return jnp.where(seen.squares > 0, lax.rsqrt(seen.squares / jnp.maximum(seen.counts, 1)), 1)
