"""Discs of mass 1 on an unbounded plane. Every array here has a last axis of games, G."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

DT = 0.1
DAMPING = 0.25
CONTACT_FORCE = 100.0
CONTACT_MARGIN = 1e-3


class Body(NamedTuple):
    size: float  # its radius
    collides: bool = False
    thrust: float = 0.0  # the force of a full move; what has none never moves
    max_speed: float | None = None
    words: int = 0  # the length of its message


class World(NamedTuple):
    position: Array  # [P + landmarks, 2]: the agents come first
    velocity: Array  # [P, 2]
    message: Array | None  # [P, words], where anyone speaks
    goal: Array | None  # int [goals]: landmarks, where the task has goals


def length(vector: Array) -> Array:
    """[..., 2, G] to [..., G]."""
    return jnp.sqrt(vector[..., 0, :] ** 2 + vector[..., 1, :] ** 2)


def advance(world: World, push: Array, bodies: Sequence[Body]) -> World:
    """One step, in which each agent is pushed by `push`, [P, 2, G], times its thrust."""
    agents = bodies[: len(push)]
    thrust = np.array([agent.thrust for agent in agents], np.float32)[:, None, None]
    force = thrust * push + jnp.where(thrust > 0, _contact_forces(world.position, bodies, len(agents)), 0)
    # The old velocity moves a body, as in mpe2. OpenAI's original uses the new one.
    moved = world.position[: len(agents)] + DT * world.velocity
    velocity = (1 - DAMPING) * world.velocity + DT * force
    if any(agent.max_speed for agent in agents):
        limit = np.array([agent.max_speed or np.inf for agent in agents], np.float32)[:, None]
        velocity *= jnp.minimum(limit / length(velocity), 1)[:, None]
    return world._replace(position=jnp.concatenate([moved, world.position[len(agents) :]]), velocity=velocity)


def _contact_forces(position: Array, bodies: Sequence[Body], agents: int) -> Array | float:
    colliding = [index for index, body in enumerate(bodies) if body.collides]
    pairs = [(a, b) for a, b in combinations(colliding, 2) if a < agents]
    if not pairs:
        return 0.0
    apart = jnp.stack([position[a] - position[b] for a, b in pairs])
    distance, reach = length(apart), np.array([[bodies[a].size + bodies[b].size] for a, b in pairs], np.float32)
    strength = CONTACT_FORCE * CONTACT_MARGIN * jax.nn.softplus((reach - distance) / CONTACT_MARGIN)
    # Bodies at one point have no direction to part in, and so feel no force.
    force = apart * (strength / jnp.maximum(distance, 1e-18))[:, None]
    sign = np.array([[(agent == a) - (agent == b) for a, b in pairs] for agent in range(agents)], np.float32)
    return jnp.sum(sign[:, :, None, None] * force, axis=1)
