"""A map as lines of text, with up at the top."""

import numpy as np
from jax import Array

from jaxmarl.envs.lightkey.maps import Map

LEGEND = "@ you  G goal  # block  ~ water  S switch  D shut door  / open door"


def draw(level: Map, agent: Array, switch_state: Array) -> str:
    cells = np.where(level.blocks, "#", np.where(level.water, "~", "."))
    door = "/" if switch_state == level.door_state else "D"
    for cell, mark in ((level.door, door), (level.switch, "S"), (level.goal, "G"), (agent, "@")):
        cells[*np.asarray(cell)] = mark
    on_switch = ["You are on the switch."] * np.array_equal(agent, level.switch)
    return "\n".join([*map(" ".join, cells.T[::-1]), LEGEND, *on_switch])
