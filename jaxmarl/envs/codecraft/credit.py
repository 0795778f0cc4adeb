"""What a step brought each drone: its own work, and the fighting that it saw."""

import jax.numpy as jnp
from jax import Array

from jaxmarl.base.packing import rarely
from jaxmarl.envs.codecraft.engine.bodies import COST_PER_MODULE
from jaxmarl.envs.codecraft.engine.construction import WORK_PER_RESOURCE
from jaxmarl.envs.codecraft.engine.geometry import squared_distances
from jaxmarl.envs.codecraft.engine.state import Drones
from jaxmarl.envs.codecraft.engine.vision import SIGHT_RANGE
from jaxmarl.envs.codecraft.scoring import worths

SCORE_PER_RESOURCE = 2  # once it is part of a healthy drone


def unit_rewards(before: Drones, after: Drones) -> Array:
    """float [2, D], in healthy modules.

    A drone earns the resources that it gathers. It also earns the score that enemies within its sight lose, and pays
    for what it and the allies there lose.
    """
    lost_stock = SCORE_PER_RESOURCE * before.stock * ~after.alive
    gain = jnp.where(before.alive, worths(after) - worths(before) - lost_stock, 0)
    fighting = rarely(gain.any(), _witnessed, jnp.zeros_like(gain), gain, before.x, before.y, chunks=32)
    ordered = ~before.constructing & after.constructing  # its price is paid bit by bit, and counts as no loss
    gathered = jnp.where(after.alive & ~ordered, _holdings(after) - _holdings(before), 0)
    earned = fighting + SCORE_PER_RESOURCE * gathered
    return jnp.where(before.alive, earned, 0) / (SCORE_PER_RESOURCE * COST_PER_MODULE)


def _witnessed(gain: Array, x: Array, y: Array) -> Array:
    """The gains of the allies within each drone's sight, less those of the enemies."""
    in_sight = squared_distances(x, y, x.ravel(), y.ravel()) <= SIGHT_RANGE**2
    side = jnp.array([[1], [-1]], jnp.float32)
    return side * jnp.where(in_sight, (side * gain).ravel(), 0).sum(-1)


def _holdings(drones: Drones) -> Array:
    """Resources, less those that a job still needs. Building leaves this as it is."""
    return drones.stock + (sum(drones.energy) - drones.work_left) / WORK_PER_RESOURCE
