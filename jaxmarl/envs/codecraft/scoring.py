"""Scores, and the rewards that follow from them."""

import math

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import entr

from jaxmarl.base.arrays import take
from jaxmarl.base.options import NonNegative, Positive, Real, options
from jaxmarl.envs.codecraft.engine.bodies import COST_PER_MODULE, body_of
from jaxmarl.envs.codecraft.engine.construction import WORK_PER_RESOURCE
from jaxmarl.envs.codecraft.engine.rules import Rules, price
from jaxmarl.envs.codecraft.engine.state import NONE, Books, Drones, State, opposing

TIE = 1e-3  # equal fleets in other slots sum in another order, and may differ in the last bit


@options
class Reward:
    """The terms of the potential, whose change over a step is the reward."""

    material: NonNegative = 1.0
    """Reward weight of the lead in score, (own - enemy) / (own + enemy)."""
    win_bonus: NonNegative = 0.0
    """Reward for eliminating the enemy and surviving."""
    loss_penalty: NonNegative = 0.0
    """Penalty for being eliminated while the enemy survives."""
    max_own_score: Positive | None = None
    """Cap on a player's own score when its lead is computed; `None` is no cap."""
    max_enemy_score: Positive | None = None
    """Cap on the enemy's score when a player's lead is computed; `None` is no cap."""
    attack: NonNegative = 0.0
    """Reward weight of lowering the least health so far of the enemy's builders."""
    protect: NonNegative = 0.0
    """Penalty weight of a fall in the least health so far of a player's own builders."""
    variety: NonNegative = 0.0
    """Reward weight of the entropy, scaled to [0, 1], of the builds chosen so far."""
    investment: NonNegative = 0.0
    """Score that the reward counts for each resource in storage or in an unfinished drone."""
    own_score: NonNegative = 0.0
    """Reward weight of a player's own score."""
    enemy_score: NonNegative = 0.0
    """Penalty weight of the enemy's score."""
    origin_distance: NonNegative = 0.0
    """Penalty weight of the first drone's distance from the centre, in thousands of world units."""
    crystal_nearness: NonNegative = 0.0
    """Reward weight of the first drone's nearness to a large crystal."""
    step_penalty: Real = 0.0
    """Penalty on every step. Unlike the other terms, it is not part of the potential."""


def scores(drones: Drones) -> Array:
    """float [2]."""
    return worths(drones).sum(-1)


def worths(drones: Drones) -> Array:
    """float [2, D]. A drone is worth its base cost, and as much again in proportion to its health."""
    body = body_of(drones.modules)
    worth = COST_PER_MODULE * drones.modules.total * (1 + drones.hit_points / (body.max_hull + body.max_shield))
    return jnp.where(drones.alive, worth, 0)


def invested(drones: Drones, rules: Rules) -> Array:
    """float [2]: the resources in storage, and those that have gone into unfinished drones."""
    held = jnp.where(drones.alive, drones.stock + sum(drones.energy) / WORK_PER_RESOURCE, 0)
    # A fractional price was rounded at random. Taking the lower, an order alone never earns anything.
    spent = jnp.floor(price(drones.modules, rules)) - take(drones.work_left, drones.builder) / WORK_PER_RESOURCE
    return jnp.sum(held + jnp.where(drones.builder != NONE, jnp.maximum(spent, 0), 0), axis=-1)


def potential(drones: Drones, reward: Reward, rules: Rules) -> Array:
    own = scores(drones)
    if reward.investment:
        own += reward.investment * invested(drones, rules)
    wiped_out = _eliminated_enemy(own)
    ours = jnp.minimum(own, reward.max_own_score or jnp.inf)
    theirs = opposing(own)
    lead = _lead(ours, jnp.minimum(theirs, reward.max_enemy_score or jnp.inf))
    return (
        (reward.material * lead + reward.win_bonus * wiped_out - reward.loss_penalty * opposing(wiped_out))
        + (reward.own_score * own - reward.enemy_score * theirs)
        - reward.origin_distance * jnp.hypot(drones.x[:, 0], drones.y[:, 0]) / 1000
    )


def crystal_nearness(drones: Drones, minerals: Array) -> Array:
    """float [2], for each side's first drone and the rows of the crystals that it is shown, [2, K, features]."""
    distance = jnp.hypot(minerals[..., 0] - drones.x[:, :1], minerals[..., 1] - drones.y[:, :1])
    return jnp.max(0.2 * minerals[..., 2] * (0.5 - distance / 1000), axis=-1, initial=0)


def merit(books: Books, reward: Reward) -> Array:
    """The terms of the potential that depend on the episode's past, float [2]."""
    total = jnp.zeros(2)
    if books.health is not None:
        total += reward.protect * books.health.lowest - reward.attack * opposing(books.health.lowest)
    if reward.variety and (chosen := books.builds_chosen) is not None:
        shares = chosen / jnp.maximum(chosen.sum(-1, keepdims=True), 1)
        total += reward.variety * entr(shares).sum(-1) / math.log(chosen.shape[-1])
    return total


def episode_info(state: State) -> dict[str, Array]:
    own = scores(state.drones)
    tally = state.tally
    info = {
        "win_rate": own > opposing(own) + TIE,
        "score": _lead(own, opposing(own)),
        "elimination_rate": _eliminated_enemy(own),
        "drones_built": tally.drones_built,
        # A capacity that binds changes the game for both sides.
        "drone_capacity_rate": jnp.full(2, tally.builds_blocked.any()),
        "missile_capacity_rate": jnp.full(2, tally.missiles_dropped.any()),
    }
    return {name: value.astype(jnp.float32) for name, value in info.items()}


def _lead(own: Array, enemy: Array) -> Array:
    return (own - enemy) / jnp.maximum(own + enemy, TIE)


def _eliminated_enemy(own: Array) -> Array:
    return (own > 0) & (opposing(own) == 0)
