"""What each side sees: lists of entities in raw world units, with zero rows for absent ones."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxmarl.envs.codecraft.scoring import scores
from jaxmarl.envs.codecraft.state import State, opposing
from jaxmarl.envs.codecraft.vision import visible_enemies


def entities(state: State) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each side's own view, and the critic's view of all its enemies. docs/codecraft.md lists the columns."""
    drones, crystals = state.drones, state.crystals
    features = [
        *(drones.x, drones.y, jnp.cos(drones.heading), jnp.sin(drones.heading)),
        *(drones.stock, _sign(drones.constructing), _sign(drones.harvesting), drones.hit_points),
        *drones.modules,
        _sign(drones.stunned),
    ]
    visible = visible_enemies(drones)
    enemy_features = [*map(opposing, features), -1, _sign(visible)]
    tick, bounds = state.tick, state.bounds
    overall = [tick / state.max_ticks, scores(drones), bounds.height, bounds.width, tick, state.max_ticks - tick]
    agents = {
        "globals": _table(overall, jnp.ones(2, bool)),
        "allies": _entity_list([*features, 1, 1], drones.alive),
        "enemies": _entity_list(enemy_features, visible),
        "minerals": _entity_list([crystals.x, crystals.y, state.known_size], state.known_size > 0),
    }
    return agents, {"enemies": _entity_list(enemy_features, opposing(drones.alive))}


def _entity_list(columns: Sequence[Any], present: Array) -> dict[str, Array]:
    return {"rows": _table(columns, present), "present": present}


def _table(columns: Sequence[Any], present: Array) -> Array:
    return jnp.stack([jnp.where(present, jnp.asarray(column, jnp.float32), 0) for column in columns], axis=-1)


def _sign(flag: Array) -> Array:
    return jnp.where(flag, 1.0, -1.0)
