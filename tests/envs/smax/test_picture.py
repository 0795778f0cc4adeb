import jax
import jax.numpy as jnp
import numpy as np

import jaxmarl
from jaxmarl.envs.smax.state import FIRST_ATTACK, STOP


def test_each_attack_is_named_after_the_unit_that_it_hits():
    env = jaxmarl.make("smax_3m", allies="marine, stalker", enemies="2 marines, zealot", opponent=None)
    key = jax.random.key(0)
    state, _ = jax.jit(env.reset)(key)
    angle = jnp.arange(5) * 2 * np.pi / 5  # a ring, on which all are in range of each other
    state = state._replace(units=state.units._replace(x=16 + 0.9 * jnp.cos(angle), y=16 + 0.9 * jnp.sin(angle)))
    units = [thing.unit for thing in env.draw(jax.device_get(state)).things if thing.unit]
    step = jax.jit(env.step)
    assert [len(unit.action_names) - FIRST_ATTACK for unit in units] == [3, 3, 2, 2, 2]
    assert units[0].action_names[FIRST_ATTACK] == "attack Enemy marine 0"
    for unit in units:
        for action in range(FIRST_ATTACK, len(unit.action_names)):
            after, _ = step(state, np.where(np.arange(5) == unit.player, action, STOP), key)
            (hit,) = np.flatnonzero(after.units.health < state.units.health)
            assert unit.action_names[action] == f"attack {units[hit].name}"
