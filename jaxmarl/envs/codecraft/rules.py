"""The rules that may differ from game to game: what drones cost, and how fragile a mothership is."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jaxmarl.envs.codecraft.bodies import COST_PER_MODULE, Modules


class Rules(NamedTuple):
    module_cost: Array  # float [5]: a multiplier for each kind of module, in the order of `Modules`
    size_cost: Array  # float [4]: a multiplier for drones of 1 to 4 modules
    mothership_damage: Array  # float []: mean damage of a hit on a drone with constructor, battery and shield


def price(modules: Modules, rules: Rules) -> Array:
    """The exact price, which may be fractional, in the shape of `modules`."""
    weighted = sum(count * rules.module_cost[kind] for kind, count in enumerate(modules))
    by_size = jnp.ones_like(weighted)
    for size, multiplier in enumerate(rules.size_cost, start=1):
        by_size = jnp.where(modules.total == size, multiplier, by_size)
    exact = COST_PER_MODULE * by_size * weighted
    # Float error must not lift a whole price to the next resource.
    return jnp.where(jnp.abs(exact - jnp.round(exact)) < 1e-4, jnp.round(exact), exact)


def damage_per_hit(modules: Modules, rules: Rules) -> Array:
    """The mean damage that a missile does to each drone."""
    is_mothership = (modules.constructors > 0) & (modules.batteries > 0) & (modules.shields > 0)
    return jnp.where(is_mothership, rules.mothership_damage, 1.0)


def round_by_chance(value: Array, roll: Array) -> Array:
    """Round up with the probability of the fraction, given a `roll` that is uniform in [0, 1)."""
    whole = jnp.floor(value)
    return whole.astype(jnp.int32) + (roll < value - whole)
