"""The pictures of a replay, and what its policies made of them, as the plain data that a page reads."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from jaxmarl.drawing.picture import Picture, Thing, Unit
from jaxmarl.drawing.shapes import Shape
from jaxmarl.envs import Environment
from jaxmarl.evaluation.recording import Moment


class FrameWriter:
    """Frames as plain lists. Sprites and texts recur, so a frame holds only their numbers."""

    def __init__(self, env: Environment, first: Picture):
        self._spec = env.spec
        self._digits = 3 - math.floor(math.log10(first.bounds[2] - first.bounds[0]))
        self._action_names = env.action_names
        self._sprite_numbers: dict[tuple[Shape, ...], int] = {}
        self.sprites: list[Any] = []
        self.texts: dict[Hashable, int] = {}

    def frame(self, picture: Picture, moment: Moment, cast: Mapping[int, int]) -> dict[str, Any]:
        """`cast` has the index of each unit's life, by the index of its thing."""
        things = [self._thing(thing, moment, cast.get(place)) for place, thing in enumerate(picture.things)]
        return {"bounds": self._lengths(picture.bounds), "caption": self._text(picture.caption), "things": things}

    def sprite(self, shapes: Sequence[Shape]) -> int:
        number = self._sprite_numbers.setdefault(tuple(shapes), len(self.sprites))
        if number == len(self.sprites):
            self.sprites.append(
                [
                    [kind, self._lengths(points), colour, *self._lengths([size]), text]
                    for kind, points, colour, size, text in shapes
                ]
            )
        return number

    def _thing(self, thing: Thing, moment: Moment, life: int | None) -> list[Any]:
        """In the order that `thingsOf` in canvas.js reads."""
        return [
            *(self.sprite(thing.shapes), self.sprite(thing.upright), *self._lengths([thing.x, thing.y])),
            _rounded(thing.angle, 2),
            list(map(int, thing.hidden_from)),
            thing.sight and [int(thing.sight[0]), float(thing.sight[1])],
            None if thing.unit is None or life is None else self._unit(thing.unit, moment, life),
        ]

    def _unit(self, unit: Unit, moment: Moment, life: int) -> dict[str, Any]:
        spec = self._spec
        about: dict[str, Any] = {"player": int(unit.player), "life": life, "radius": self._lengths([unit.radius])[0]}
        about |= {"name": self._text(unit.name), "status": self._text(unit.status)}
        at = (unit.player, *[unit.slot] * len(spec.units))
        if not moment.decisions:
            return about
        if not moment.active[at]:
            about["inactive"] = True
        if (decision := moment.decisions[spec.team_of[unit.player]]).action is None:
            return about
        probabilities, action_values, value, unit_value = decision.insight
        if value is not None:
            about["value"] = figure(value[unit.player])
        if not moment.active[at]:  # whatever the policy chose for it has no effect
            return about
        thoughts = {
            "actions": self._text(tuple(unit.action_names or self._action_names)),
            "action": figures(decision.action[at]) if spec.continuous else int(decision.action[at]),
            "legal": None if spec.continuous else self._text(tuple(moment.mask[at].tolist())),
            "chances": None if probabilities is None else [figure(each, 2) for each in probabilities[at].tolist()],
            "actionValues": None if action_values is None else figures(action_values[at]),
            "ownValue": None if unit_value is None else figure(unit_value[at]),
        }
        return about | {name: each for name, each in thoughts.items() if each is not None}

    def _text(self, text: Hashable) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def _lengths(self, values: Sequence[float]) -> list[float]:
        return [_rounded(value, self._digits) for value in values]


def figure(value: Any, digits: int | None = None) -> float | None:
    """For a person to read: by default with three decimals, or more if it is small. `None` if it is not finite."""
    if not math.isfinite(value):
        return None
    if digits is None:
        digits = max(3, 2 - math.floor(math.log10(abs(value) or 1)))
    return _rounded(value, digits)


def figures(values: Any) -> list[float | None]:
    return [figure(value) for value in values]


def _rounded(value: Any, digits: int) -> float:
    number = round(float(value), digits) if math.isfinite(value) else 0.0
    return int(number) if number.is_integer() else number
