"""Scores, and the rewards that follow from them."""

import jax.numpy as jnp
from jax import Array

from jaxmarl.envs.codecraft.bodies import COST_PER_MODULE, body_of
from jaxmarl.envs.codecraft.state import Drones, State, opposing
from jaxmarl.options import NonNegative, options

TIE = 1e-3  # equal fleets in other slots sum in another order, and may differ in the last bit


@options
class Reward:
    """The terms of the potential, whose change over a step is the reward."""

    material: NonNegative = 1.0  # times the lead in score, (own - enemy) / (own + enemy)
    win_bonus: NonNegative = 0.0  # for eliminating the enemy and surviving
    loss_penalty: NonNegative = 0.0  # for being eliminated while the enemy survives


def scores(drones: Drones) -> Array:
    """float [2]. A drone is worth its base cost, and as much again in proportion to its health."""
    body = body_of(drones.modules)
    worth = COST_PER_MODULE * drones.modules.total * (1 + drones.hit_points / (body.max_hull + body.max_shield))
    return jnp.sum(jnp.where(drones.alive, worth, 0), axis=-1)


def potential(drones: Drones, reward: Reward) -> Array:
    own = scores(drones)
    wiped_out = _eliminated_enemy(own)
    return reward.material * _lead(own) + reward.win_bonus * wiped_out - reward.loss_penalty * opposing(wiped_out)


def episode_info(state: State) -> dict[str, Array]:
    own, tally = scores(state.drones), state.tally
    info = {
        "win_rate": own > opposing(own) + TIE,
        "score": _lead(own),
        "elimination_rate": _eliminated_enemy(own),
        "drones_built": tally.drones_built,
        # A capacity that binds changes the game for both sides.
        "drone_capacity_rate": jnp.full(2, tally.builds_blocked.any()),
        "missile_capacity_rate": jnp.full(2, tally.missiles_dropped.any()),
    }
    return {name: value.astype(jnp.float32) for name, value in info.items()}


def _lead(own: Array) -> Array:
    return (own - opposing(own)) / jnp.maximum(own.sum(), TIE)


def _eliminated_enemy(own: Array) -> Array:
    return (own > 0) & (opposing(own) == 0)
