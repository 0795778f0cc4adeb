"""One moment of a game, as things that are made of shapes."""

from collections.abc import Sequence
from typing import NamedTuple

from jaxmarl.drawing.shapes import Number, Shape


class Unit(NamedTuple):
    """Marks a thing as one that takes actions, and so can be selected."""

    player: int
    radius: float
    name: str
    slot: int = 0  # among the player's units
    status: str = ""
    action_names: tuple[str, ...] | None = None  # its own, if they are not the game's


class Thing(NamedTuple):
    """Shapes that move as one. A page stores equal `shapes` once, however many things and steps have them."""

    shapes: Sequence[Shape]  # about the origin, facing along x
    x: Number = 0.0
    y: Number = 0.0
    angle: Number = 0.0  # anticlockwise, in radians
    upright: Sequence[Shape] = ()  # more shapes, which do not turn
    unit: Unit | None = None
    hidden_from: Sequence[int] = ()  # the teams that cannot see it
    sight: tuple[int, float] | None = None  # it lifts this team's fog of war within this radius


class Picture(NamedTuple):
    bounds: tuple[Number, Number, Number, Number]  # left, bottom, right, top
    things: Sequence[Thing]  # later ones cover earlier ones
    caption: str = ""
    legend: Sequence[tuple[Sequence[Shape], str]] = ()
