"""What stands between a player's choice and a drone's action: delays, locks, holds, and how many drones obey."""

from typing import Annotated, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import BeforeValidator, Field

from jaxmarl.base.options import Count, Natural, options, or_none
from jaxmarl.envs.codecraft import actions
from jaxmarl.envs.codecraft.engine.bodies import Modules
from jaxmarl.envs.codecraft.engine.state import Books, Drones, State

LOCK_NAMES = ("lock builds", "unlock builds")
_MOVES = 6  # the first actions, among which a drone that nobody controls picks


@options
class Controls:
    """Which drones obey a player, when they do, and which actions they have."""

    controlled: Count | None = None
    """Number of drones that a player controls, oldest first; the rest move at random. `None` is all."""
    delay: Annotated[Natural, Field(le=64)] = 0
    """Number of steps before an action takes effect."""
    masks: bool = True
    """Whether the action mask rules out the actions that a drone cannot carry out."""
    harvest: bool = True
    """Whether the `harvest` action can be legal."""
    lock: bool = False
    """Whether to add two actions that lock and unlock a drone's building. Drones start locked."""
    harvesting: Annotated[Literal["holds", "optional", "none"], BeforeValidator(or_none)] = "holds"
    """Whether harvesting `holds` a drone in place, holds it only after the `harvest` action and for one resource
    (`optional`), or never starts (`none`).
    """


def open_books(books: Books, drones: Drones, controls: Controls, key: Array) -> Books:
    shape = drones.alive.shape
    return books._replace(
        locked=jnp.ones(shape, bool) if controls.lock else None,
        held=jnp.zeros(shape, bool) if controls.harvesting == "optional" else None,
        queue=jnp.full((*shape, controls.delay), actions.STAY, jnp.int32) if controls.delay else None,
        whim=None if controls.controlled is None else jax.random.randint(key, shape, 0, _MOVES),
    )


def oldest(drones: Drones, count: int | None) -> Array:
    """bool [2, D]: each side's `count` oldest living drones."""
    slots = drones.alive.shape[-1]
    if count is None or count >= slots:
        return drones.alive
    age = drones.ordered_at * slots + jnp.arange(slots)
    return drones.alive & (jnp.sum(drones.alive[:, None] & (age[:, None] < age[..., None]), axis=-1) < count)


def legal(state: State, catalogue: Modules, controls: Controls) -> Array:
    """bool [2, D, actions], whatever `controls.masks` says."""
    books = state.books
    drones = state.drones
    allowed = actions.legal_actions(state, catalogue)
    number = np.arange(allowed.shape[-1])
    if not controls.harvest:
        allowed &= number != actions.HARVEST
    if books.locked is not None:
        allowed &= ~(books.locked[..., None] & np.isin(number, actions.build_actions(catalogue.total.size)))
        builds = drones.alive & (drones.modules.constructors > 0)
        switches = builds[..., None] & (books.locked[..., None] == np.array([False, True]))
        allowed = jnp.concatenate([allowed, switches], axis=-1)
    return _if_obeying(allowed, drones, controls) if controls.controlled else allowed


def mask(state: State, catalogue: Modules, controls: Controls) -> Array:
    allowed = legal(state, catalogue, controls)
    return allowed if controls.masks else _if_obeying(jnp.ones_like(allowed), state.drones, controls)


def taking_effect(state: State, action: Array, controls: Controls) -> Array:
    """The actions that the drones carry out in a step in which `action`, int [2, D], is chosen."""
    books = state.books
    action = action if books.queue is None else books.queue[..., 0]
    return action if books.whim is None else jnp.where(oldest(state.drones, controls.controlled), action, books.whim)


def keep_books(before: State, after: State, action: Array, catalogue: Modules, controls: Controls, key: Array) -> Books:
    """Those of `after`, once `action` has been chosen in `before`. A slot's next drone inherits nothing."""
    books = after.books
    alive = after.drones.alive
    done = taking_effect(before, action, controls)
    if books.builds_chosen is not None:
        builds = actions.build_actions(catalogue.total.size)
        chosen = (action[..., None] == builds) & legal(before, catalogue, controls)[..., builds]
        books = books._replace(builds_chosen=books.builds_chosen + chosen.sum(1))
    if books.locked is not None:
        lock = actions.FIRST_EXTRA_BUILD + catalogue.total.size - 1
        books = books._replace(locked=~alive | (done == lock) | (books.locked & (done != lock + 1)))
    if books.held is not None:
        waiting = after.drones.harvesting & (after.drones.stock == before.drones.stock)
        books = books._replace(held=(books.held | (done == actions.HARVEST)) & waiting)
    if books.queue is not None:
        queue = jnp.concatenate([books.queue[..., 1:], action[..., None]], axis=-1, dtype=books.queue.dtype)
        books = books._replace(queue=jnp.where((alive & before.drones.alive)[..., None], queue, actions.STAY))
    if books.whim is not None:
        books = books._replace(whim=jax.random.randint(key, alive.shape, 0, _MOVES))
    return books


def _if_obeying(allowed: Array, drones: Drones, controls: Controls) -> Array:
    return (allowed & oldest(drones, controls.controlled)[..., None]) | (np.arange(allowed.shape[-1]) == actions.STAY)
