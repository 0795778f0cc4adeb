"""What each side sees: lists of entities in raw world units, with zero rows for absent ones."""

import math
from typing import Annotated, Any

import jax
import jax.numpy as jnp
from jax import Array
from pydantic import Field

from jaxmarl.base.arrays import select, smallest, sum_before, take
from jaxmarl.base.options import Count, Natural, options
from jaxmarl.envs.codecraft import tiles
from jaxmarl.envs.codecraft.controls import oldest
from jaxmarl.envs.codecraft.engine.bodies import body_of
from jaxmarl.envs.codecraft.engine.combat import COOLDOWN
from jaxmarl.envs.codecraft.engine.geometry import squared_distances
from jaxmarl.envs.codecraft.engine.state import NONE, Bounds, Drones, State, opposing
from jaxmarl.envs.codecraft.engine.vision import visible_enemies
from jaxmarl.envs.codecraft.scoring import scores

WALL_RANGE = 1000.0

Listed = Annotated[Natural, Field(le=64)]


@options
class Features:
    """What a player's observation holds."""

    allies: Count | None = None
    """Number of its own drones that a player observes, oldest first; `None` is all."""
    enemies: Natural | None = None
    """Number of enemy drones that a player observes, those in sight first; `None` is all."""
    minerals: Listed | None = None
    """Number of known crystals that a player observes, those nearest to any of its drones first; `None` is all."""
    tiles: Listed = 0
    """Number of map tiles that a player observes, those it has left unvisited longest first."""

    map_size: bool = True
    """Whether the observation has the map's height and width."""
    clock: bool = True
    """Whether the observation has the ticks gone and the ticks left."""
    damage_rule: bool = False
    """Whether the observation has the damage that a hit does to a mothership."""
    cost_rules: bool = False
    """Whether the observation has the nine price multipliers."""
    visibility: bool = True
    """Whether each drone's features say if it is in sight."""
    last_seen: bool = False
    """Whether to observe hidden enemies where they were last seen, how long ago, and each drone's cooldown."""
    wall_distances: bool = False
    """Whether each drone's features have its distance to the wall in five directions."""
    mineral_claims: bool = False
    """Whether each crystal's features say if one of the player's own drones is harvesting it."""
    sites: bool = False
    """Whether `obs.world` says what each side is building, for the steering network's critic or a mixer."""


def entities(state: State, features: Features) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each side's own view, and the critic's view of all its enemies. docs/games/codecraft.md lists the columns."""
    drones = state.drones
    books = state.books
    columns = _drone_columns(drones, books.locked, state.bounds, features)
    rows = _table(*columns.values())

    def changed(rows: Array, **values: Any) -> Array:
        for name in sorted(values.keys() & columns.keys()):  # or each process would compile another program
            is_column = jnp.arange(len(columns)) == list(columns).index(name)
            rows = jnp.where(is_column, jnp.asarray(values[name], jnp.float32)[..., None], rows)
        return rows

    known = visible = visible_enemies(drones)
    age = 0 if books.sightings is None else state.tick - jnp.maximum(books.sightings.tick, 0)
    true_rows = changed(opposing(rows), is_ally=-1, is_visible=_sign(visible), age=age)
    enemy_rows = changed(true_rows, locked=0)
    if books.sightings is not None:
        hidden = _table(*_drone_columns(_as_remembered(state), books.locked, state.bounds, features).values())
        enemy_rows = select(visible, enemy_rows, changed(hidden, is_ally=-1, is_visible=-1, age=age, locked=1))
        known = books.sightings.tick != NONE
    living = opposing(drones.alive)
    agents = {
        "globals": _globals(state, features),
        "allies": _entity_list(rows, oldest(drones, features.allies)),
        "enemies": _entity_list(enemy_rows, _first(known, visible, features.enemies)),
        "minerals": minerals(state, features),
    }
    if books.visited_at is not None:
        x, y, tick, on_map = tiles.stalest(books.visited_at, state.bounds, features.tiles)
        age = jnp.where(tick == NONE, state.max_ticks, state.tick - tick)
        agents["tiles"] = _entity_list(_table(x, y, age, _sign(tick != NONE)), on_map)
    world: dict[str, Any] = {"enemies": _entity_list(true_rows, _first(living, visible, features.enemies))}
    if features.sites:
        world["globals"] = _sites(drones)
    return agents, world


def minerals(state: State, features: Features) -> dict[str, Array]:
    crystals = state.crystals
    drones = state.drones
    known = state.known_size > 0
    claimed = state.books.claimed
    rows = _table(crystals.x, crystals.y, state.known_size, *([] if claimed is None else [~claimed]))
    if features.minerals is None or features.minerals >= known.shape[-1]:
        return _entity_list(rows, known)
    if not features.minerals:
        return _entity_list(rows[:, :1], jnp.zeros((2, 1), bool))
    squared = squared_distances(crystals.x, crystals.y, drones.x, drones.y)
    left = jnp.where(known[..., None] & drones.alive[:, None], squared, jnp.inf).min(-1)
    picks = []
    for _ in range(features.minerals):
        picks.append(smallest(left))
        left = jnp.where(jnp.arange(left.shape[-1]) == picks[-1][1][:, None], jnp.inf, left)
    distance, slot = (jnp.stack(each, axis=-1) for each in zip(*picks, strict=True))
    return _entity_list(jnp.take_along_axis(rows, slot[..., None], axis=1), jnp.isfinite(distance))


def _globals(state: State, features: Features) -> Array:
    tick = state.tick
    rules = state.rules
    storage, battery, constructor, engine, shield = rules.module_cost
    return _table(
        *(tick / state.max_ticks, scores(state.drones)),
        *(state.bounds.height, state.bounds.width) * features.map_size,
        *(tick, state.max_ticks - tick) * features.clock,
        *(rules.mothership_damage,) * features.damage_rule,
        *(*rules.size_cost, constructor, storage, shield, battery, engine) * features.cost_rules,
    )


def _sites(drones: Drones) -> Array:
    """[2, 20]. A builder's row does not say what it builds, so a critic could not tell a good order from a bad one."""
    modules = jnp.where((drones.builder != NONE)[..., None], _table(*drones.modules), 0)
    work_left = take(drones.work_left, drones.builder)[..., None]
    own = jnp.concatenate([modules.sum(1), (modules * work_left).sum(1)], axis=-1)
    return jnp.concatenate([own, opposing(own)], axis=-1)


def _drone_columns(drones: Drones, locked: Array | None, bounds: Bounds, features: Features) -> dict[str, Any]:
    cos, sin = jnp.cos(drones.heading), jnp.sin(drones.heading)
    columns = {
        **{"x": drones.x, "y": drones.y, "cos": cos, "sin": sin, "stock": drones.stock},
        **{"constructing": _sign(drones.constructing), "harvesting": _sign(drones.harvesting)},
        **{"hit_points": drones.hit_points, **drones.modules._asdict(), "stunned": _sign(drones.stunned), "is_ally": 1},
    }
    if features.last_seen:
        columns |= {"age": 0, "cooldown": jnp.where(drones.modules.batteries > 0, drones.cooldown, COOLDOWN)}
    if features.visibility:
        columns["is_visible"] = 1
    if locked is not None:
        columns["locked"] = locked
    for eighths in range(-2, 3) if features.wall_distances else ():
        ahead = math.cos(eighths * math.pi / 4)
        left = math.sin(eighths * math.pi / 4)
        columns[f"wall {eighths}"] = _to_wall(drones, bounds, ahead * cos - left * sin, ahead * sin + left * cos)
    return columns


def _to_wall(drones: Drones, bounds: Bounds, dx: Array, dy: Array) -> Array:
    across, along = (
        (length / 2 - jnp.sign(step) * position) / jnp.maximum(jnp.abs(step), 1e-6)
        for position, step, length in ((drones.x, dx, bounds.width), (drones.y, dy, bounds.height))
    )
    return jnp.minimum(jnp.minimum(across, along), WALL_RANGE)


def _as_remembered(state: State) -> Drones:
    """Each side's enemies at their last known pose, and otherwise whole and idle."""
    enemies = jax.tree.map(opposing, state.drones)
    seen = state.books.sightings
    assert seen is not None
    body = body_of(enemies.modules)
    zero = jnp.zeros_like(enemies.stock)
    no = jnp.zeros_like(enemies.alive)
    idle = enemies._replace(stock=zero, constructing=no, crystal=zero + NONE, stunned=no, cooldown=zero + COOLDOWN)
    return idle._replace(x=seen.x, y=seen.y, heading=seen.heading, hull=body.max_hull, shield=body.max_shield)


def _first(present: Array, preferred: Array, count: int | None) -> Array:
    """At most `count` of each side's `present` slots, the `preferred` ones first."""
    if count is None or count >= present.shape[-1]:
        return present
    rank = jnp.where(
        preferred, sum_before(preferred), preferred.sum(-1, keepdims=True) + sum_before(present & ~preferred)
    )
    return present & (rank < count)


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
