"""What each side sees: lists of entities in raw world units, with zero rows for absent ones."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxmarl.envs.codecraft.scoring import scores
from jaxmarl.envs.codecraft.state import State, opposing
from jaxmarl.envs.codecraft.vision import visible_enemies

IS_ALLY, IS_VISIBLE = 14, 15  # columns of a drone's row


def entities(state: State) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each side's own view, and the critic's view of all its enemies. docs/codecraft.md lists the columns."""
    drones, crystals = state.drones, state.crystals
    rows = _table(
        *(drones.x, drones.y, jnp.cos(drones.heading), jnp.sin(drones.heading)),
        *(drones.stock, _sign(drones.constructing), _sign(drones.harvesting), drones.hit_points),
        *(*drones.modules, _sign(drones.stunned), 1, 1),
    )
    visible = visible_enemies(drones)
    column = jnp.arange(rows.shape[-1])
    enemy_rows = jnp.where(
        column == IS_ALLY, -1, jnp.where(column == IS_VISIBLE, _sign(visible)[..., None], opposing(rows))
    )
    tick, bounds = state.tick, state.bounds
    agents = {
        "globals": _table(
            tick / state.max_ticks, scores(drones), bounds.height, bounds.width, tick, state.max_ticks - tick
        ),
        "allies": _entity_list(rows, drones.alive),
        "enemies": _entity_list(enemy_rows, visible),
        "minerals": _entity_list(_table(crystals.x, crystals.y, state.known_size), state.known_size > 0),
    }
    return agents, {"enemies": _entity_list(enemy_rows, opposing(drones.alive))}


def _entity_list(rows: Array, present: Array) -> dict[str, Array]:
    return {"rows": jnp.where(present[..., None], rows, 0), "present": present}


def _table(*columns: Any) -> Array:
    # The same as stacking on a last axis, but it compiles to one kernel rather than one for each column.
    table = jnp.float32(0)
    for index, column in enumerate(columns):
        table = jnp.where(jnp.arange(len(columns)) == index, jnp.asarray(column, jnp.float32)[..., None], table)
    return table


def _sign(flag: Array) -> Array:
    return jnp.where(flag, 1.0, -1.0)
