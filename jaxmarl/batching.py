"""Batching by hand, hidden behind `vmap`."""

from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

T = TypeVar("T")


def games_last(function: Callable[..., T], *arguments: Any) -> T:
    """Call `function`, whose arrays all have a last axis of games, for one game.

    Under `vmap` it is called once, for all the games. `vmap` alone would put them first, and leave a CPU's vector
    lanes to a short axis of units. `function` must not close over traced arrays.
    """
    for_games = jax.custom_batching.custom_vmap(function)

    @for_games.def_vmap
    def for_more_games(count: int, batched: Any, *arguments: Any) -> tuple[T, Any]:
        def join(leaf: Array, has_axis: bool) -> Array:
            leaf = jnp.moveaxis(leaf if has_axis else jnp.broadcast_to(leaf, (count, *leaf.shape)), 0, -2)
            return leaf.reshape(*leaf.shape[:-2], -1)

        results = for_games(*jax.tree.map(join, list(arguments), list(batched)))
        results = jax.tree.map(lambda leaf: jnp.moveaxis(leaf.reshape(*leaf.shape[:-1], count, -1), -2, 0), results)
        return results, jax.tree.map(lambda _: True, results)

    results = for_games(*jax.tree.map(lambda leaf: jnp.asarray(leaf)[..., None], arguments))
    return jax.tree.map(lambda leaf: leaf[..., 0], results)
