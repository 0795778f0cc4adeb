"""The discrete actions and their masks: a thin layer that turns one number per drone into its orders."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.envs.codecraft.engine.bodies import Modules, body_of
from jaxmarl.envs.codecraft.engine.combat import LOCK_RANGE
from jaxmarl.envs.codecraft.engine.construction import ready_to_build
from jaxmarl.envs.codecraft.engine.geometry import nearest, squared_distances, wrap
from jaxmarl.envs.codecraft.engine.orders import STAY, Orders
from jaxmarl.envs.codecraft.engine.resources import DEPOSIT_GAP, HARVEST_RANGE
from jaxmarl.envs.codecraft.engine.rules import price
from jaxmarl.envs.codecraft.engine.state import NONE, Drones, State, opposing

TURNS = {0: -0.249, 1: 0.0, 2: 0.249, 3: -2.0, 5: 2.0}  # the actions that drive, and their change of heading
BUILD_BASIC = 6
HARVEST = 7
FIRST_EXTRA_BUILD = 8
BASIC_DRONE = "1m"
NAMES = ("veer right", "forward", "veer left", "turn right", "stay", "turn left", f"build {BASIC_DRONE}", "harvest")


def legal_actions(state: State, catalogue: Modules) -> Array:
    """bool [2, D, actions], where `catalogue` lists the basic drone and then the extra builds."""
    drones = state.drones
    held = drones.harvesting if state.books.held is None else state.books.held
    free = drones.alive & ~drones.stunned & ~drones.constructing & ~held
    at_crystal = drones.alive & ~held & (_crystal_in_range(state) != NONE)
    budget = jnp.where(ready_to_build(drones) & drones.vacant.any(-1, keepdims=True), drones.stock, -1)

    action = np.arange(FIRST_EXTRA_BUILD + catalogue.total.size - 1)
    costs = jnp.full(action.size, jnp.inf).at[build_actions(catalogue.total.size)].set(price(catalogue, state.rules))
    legal = (action == STAY) | (np.isin(action, list(TURNS)) & free[..., None])
    return legal | ((action == HARVEST) & at_crystal[..., None]) | (costs <= budget[..., None])


def builds_masked_by_capacity(state: State, catalogue: Modules) -> Array:
    """int [2]: the drones that could build now, but for the want of a slot."""
    could = ready_to_build(state.drones) & (state.drones.stock >= price(catalogue, state.rules).min())
    return jnp.where(state.drones.vacant.any(-1), 0, could.sum(-1))


def orders_for(state: State, action: Array, catalogue: Modules, deposits: bool) -> Orders:
    """The orders of `action`, int [2, D]. Firing, harvesting and depositing are automatic.

    Masks are advice: a harvesting drone that is told to move does move, and an impossible build is a halt.
    """
    drones = state.drones
    chosen = (action[..., None] == build_actions(catalogue.total.size)) & (
        price(catalogue, state.rules) <= drones.stock[..., None]
    )
    enemies = squared_distances(drones.x, drones.y, opposing(drones.x), opposing(drones.y))
    return Orders(
        drive=(action >= 0) & (action < BUILD_BASIC) & (action != STAY),
        heading=_turned(drones.heading, action),
        fire_at=nearest(enemies, opposing(drones.alive)[:, None] & (enemies <= LOCK_RANGE**2)),
        build=jax.tree.map(lambda count: jnp.sum(jnp.where(chosen, count, 0), axis=-1), catalogue),
        harvest=jnp.where(drones.harvesting, NONE, _crystal_in_range(state)),
        give_to=_builder_in_range(drones) if deposits else None,
    )


def build_actions(kinds: int) -> np.ndarray:
    return np.array([BUILD_BASIC, *range(FIRST_EXTRA_BUILD, FIRST_EXTRA_BUILD + kinds - 1)])


def _turned(heading: Array, action: Array) -> Array:
    # The original adds in float64 and rounds once. A compensated sum gives the same last bit, on which the length
    # of a later sharp turn can depend.
    turn = sum(jnp.where(action == index, np.float32(angle), 0) for index, angle in TURNS.items())
    lost = sum(jnp.where(action == index, angle - float(np.float32(angle)), 0) for index, angle in TURNS.items())
    total = heading + turn
    turn_added = total - heading
    return wrap(total + (((heading - (total - turn_added)) + (turn - turn_added)) + lost))


def _crystal_in_range(state: State) -> Array:
    squared = squared_distances(state.drones.x, state.drones.y, state.crystals.x, state.crystals.y)
    return nearest(squared, (state.crystals.size > 0) & (squared <= HARVEST_RANGE**2))


def _builder_in_range(drones: Drones) -> Array:
    radius = body_of(drones.modules).radius
    modules = drones.modules
    squared = squared_distances(drones.x, drones.y, drones.x, drones.y)
    in_range = squared <= (radius[..., None] + radius[:, None] + DEPOSIT_GAP) ** 2
    takes_stock = drones.alive & (modules.storage > 0) & (modules.constructors > 0)
    return nearest(squared, in_range & takes_stock[:, None] & (modules.constructors == 0)[..., None])
