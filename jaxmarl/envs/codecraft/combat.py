"""Missiles, damage and shields."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.arrays import select, smallest, sum_before, take
from jaxmarl.envs.codecraft.bodies import MAX_MODULES, Body
from jaxmarl.envs.codecraft.geometry import contact_time
from jaxmarl.envs.codecraft.rules import round_by_chance
from jaxmarl.envs.codecraft.state import NONE, SHIELD_TICKS, Bounds, Drones, Missiles, State, opposing

LOCK_RANGE = 300.0
COOLDOWN = 30
MISSILE_SPEED = 17.0
MISSILE_RADIUS = 1.0
FLIGHT_TICKS = 50

# Where each module sits on a hull of 3 to 7 sides, as x + iy.
_MOUNTS = [
    [0],
    [9 + 9j, -9 - 9j],
    [-12.02 - 12.02j, 12.02 - 12.02j, 12.02 + 12.02j, -12.02 + 12.02j],
    [-25j, -21.65 - 12.5j, -21.65 + 12.5j, 0, 25j, 21.65 + 12.5j, 21.65 - 12.5j],
    [
        *(-29.73 - 14.32j, -7.34 - 32.17j, 20.58 - 25.8j, 6.5 - 11.26j, 33),
        *(6.5 + 11.26j, 20.58 + 25.8j, -7.34 + 32.17j, -13, -29.73 + 14.32j),
    ],
]
_MOUNT_TABLE = np.concatenate([np.pad(np.array(row, np.complex64), (0, MAX_MODULES - len(row))) for row in _MOUNTS])


class Hits(NamedTuple):
    """What each missile did in one tick, [2, M] each."""

    victim: Array  # an enemy slot, or `NONE`
    time: Array  # within the tick, from 0 to 1
    damage: Array


def fire(state: State, body: Body, fire_at: Array) -> State:
    """Launch one missile from each battery of every drone that is ready and has its target in range."""
    drones, missiles = state.drones, state.missiles
    dx, dy = take(opposing(drones.x), fire_at) - drones.x, take(opposing(drones.y), fire_at) - drones.y
    locked = (fire_at != NONE) & take(opposing(drones.alive), fire_at) & (dx * dx + dy * dy <= LOCK_RANGE**2)
    volley = jnp.where(drones.alive & locked & (drones.cooldown == 0), drones.modules.batteries, 0)

    # The k-th free slot takes the k-th new missile.
    free = missiles.life == 0
    number, fired_before = sum_before(free), sum_before(volley)
    shooter = jnp.sum(fired_before[:, None, :] <= number[..., None], axis=-1) - 1
    mount = take((body.sides - 3) * MAX_MODULES + drones.modules.storage - fired_before, shooter) + number
    along, across = (jnp.asarray(part).at[mount].get(mode="clip") for part in (_MOUNT_TABLE.real, _MOUNT_TABLE.imag))
    cos, sin = take(jnp.cos(drones.heading), shooter), take(jnp.sin(drones.heading), shooter)
    x = take(drones.x, shooter) + cos * along - sin * across
    y = take(drones.y, shooter) + sin * along + cos * across

    launched = free & (number < volley.sum(-1, keepdims=True)) & state.bounds.contains(x, y)
    # One tick more than its flight, because a missile first moves on the tick after the order.
    new = Missiles(jnp.int32(FLIGHT_TICKS + 1), take(fire_at, shooter), x, y, jnp.float32(0), jnp.float32(0))
    dropped = jnp.maximum(volley.sum(-1) - free.sum(-1), 0)
    return state._replace(
        drones=drones._replace(cooldown=jnp.where(volley > 0, COOLDOWN, drones.cooldown)),
        missiles=select(launched, new, missiles),
        tally=state.tally._replace(missiles_dropped=state.tally.missiles_dropped + dropped),
    )


def recharge(drones: Drones, body: Body) -> Drones:
    """One tick of weapon cooldown and shield regeneration."""
    timer = drones.shield_timer - (drones.shield < body.max_shield)
    shield = jnp.minimum(drones.shield + jnp.where(timer == 0, drones.modules.shields, 0), body.max_shield)
    return drones._replace(
        cooldown=jnp.maximum(drones.cooldown - 1, 0),
        shield=shield,
        shield_timer=jnp.where(timer == 0, SHIELD_TICKS, timer),
    )


def home(missiles: Missiles, drones: Drones) -> Missiles:
    """Aim each missile at its target. One whose target has died flies straight on."""
    target = jnp.where(take(opposing(drones.alive), missiles.target), missiles.target, NONE)
    dx, dy = take(opposing(drones.x), target) - missiles.x, take(opposing(drones.y), target) - missiles.y
    distance = jnp.sqrt(dx * dx + dy * dy)
    homing = _in_flight(missiles) & (target != NONE) & (distance >= 1e-4)
    scale = MISSILE_SPEED / jnp.maximum(distance, 1e-4)
    return missiles._replace(
        vx=jnp.where(homing, scale * dx, missiles.vx), vy=jnp.where(homing, scale * dy, missiles.vy)
    )


def find_hits(
    missiles: Missiles, before: Drones, after: Drones, body: Body, bounds: Bounds, mean_damage: Array, roll: Array
) -> Hits:
    """The first enemy that each missile touches, while the drones move from `before` to `after`."""
    enemy = (before.x, before.y, after.x - before.x, after.y - before.y)
    own = (missiles.x, missiles.y, missiles.vx, missiles.vy)
    relative = (mine[..., None] - opposing(theirs)[:, None] for mine, theirs in zip(own, enemy, strict=True))
    times = contact_time(*relative, opposing(body.radius)[:, None] + MISSILE_RADIUS)
    time, victim = smallest(jnp.where(opposing(before.alive)[:, None], times, jnp.inf))
    reached = jnp.minimum(time, 1)
    on_map = bounds.contains(missiles.x + reached * missiles.vx, missiles.y + reached * missiles.vy)
    touches = _in_flight(missiles) & (time <= 1) & on_map
    damage = jnp.where(touches, round_by_chance(take(opposing(mean_damage), victim), roll), 0)

    # A missile that arrives after the fatal one finds nothing there, and flies on.
    slot = jnp.arange(time.shape[-1])
    earlier = (time[:, None] < time[..., None]) | ((time[:, None] == time[..., None]) & (slot < slot[:, None]))
    damage_so_far = jnp.sum(jnp.where(earlier & (victim[:, None] == victim[..., None]), damage[:, None], 0), axis=-1)
    lands = touches & (damage_so_far < take(opposing(before.hit_points), victim))
    return Hits(jnp.where(lands, victim, NONE), time, jnp.where(lands, damage, 0))


def fly(missiles: Missiles, hits: Hits, bounds: Bounds) -> Missiles:
    x, y = missiles.x + missiles.vx, missiles.y + missiles.vy
    spent = (hits.victim != NONE) | ~bounds.contains(x, y)
    return missiles._replace(x=x, y=y, life=jnp.where(spent, 0, jnp.maximum(missiles.life - 1, 0)))


def take_damage(drones: Drones, hits: Hits) -> Drones:
    struck = opposing(hits.victim)[:, None] == jnp.arange(drones.alive.shape[-1])[:, None]
    damage = jnp.sum(jnp.where(struck, opposing(hits.damage)[:, None], 0), axis=-1)
    absorbed = jnp.minimum(damage, drones.shield)
    hull = jnp.maximum(drones.hull - (damage - absorbed), 0)
    return drones._replace(shield=drones.shield - absorbed, hull=hull, alive=drones.alive & (hull > 0))


def _in_flight(missiles: Missiles) -> Array:
    return (missiles.life > 0) & (missiles.life <= FLIGHT_TICKS)
