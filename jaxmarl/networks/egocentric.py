"""Lists of entities as one flat vector for each unit, from its own place and heading. Nothing here is learned.

A landmark is a place that a unit may steer by: each of its nearest entities, the centres of the allies and of the
enemies around it, the unit in the first slot, the point opposite that one, and the origin.
"""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxmarl.base.packing import rows_at
from jaxmarl.networks.lists import Lists
from jaxmarl.networks.moments import CLIP

HEADED = ("allies", "enemies")  # the lists whose x and y are followed by the cosine and the sine of a heading
_FAR = 1e9  # where absent entities are put, which spares every search a mask
_NOBODY = np.iinfo(np.int32).max


class Field(NamedTuple):
    """One list of entities in B samples."""

    rows: Array  # [B, slots, features]
    x: Array  # [B, slots]
    y: Array
    factors: Array  # [attributes]: they scale the features that follow the pose


class View(NamedTuple):
    """What R units see, with L landmarks each."""

    features: Array  # [R, F]
    ahead: Array  # [R, L]: the cosine of each landmark's bearing, or 0 if it is absent
    left: Array  # [R, L]: its sine
    is_mirrored: Array  # bool [R, 1]: left and right are swapped in all of these


class _Landmarks(NamedTuple):
    """[R, some] each."""

    dx: Array
    dy: Array
    present: Array


def pose_width(name: str) -> int:
    return 4 if name in HEADED else 2


def field_of(entities: Lists, factors: Array) -> Field:
    rows = entities["rows"]
    return Field(rows, jnp.where(entities["present"], rows[..., 0], _FAR), rows[..., 1], factors)


def totals(name: str, entities: Lists, factors: Array) -> Array:
    """A list's count, and the sum of each attribute, [B, 1 + attributes]. They grow only as their roots."""
    present = entities["present"][..., None]
    sums = jnp.where(present, entities["rows"], 0).sum(1)[:, pose_width(name) :] * factors
    both = jnp.concatenate([present.sum(1, jnp.float32), sums], axis=-1)
    return 0.5 * both * lax.rsqrt(1 + jnp.abs(both))


def scaled(features: Array, factors: Array) -> Array:
    return jnp.clip(features * factors, -CLIP, CLIP)


def view(fields: Mapping[str, Field], counts: Mapping[str, int], reach: float, mirror: bool, rows: Array) -> View:
    """What the units at these `rows` see.

    Args:
        fields: by name. The units are the `allies`.
        counts: how many of the nearest to describe from each.
        reach: the distance within which entities count as near.
        mirror: show each unit whichever of the world and its mirror image has the origin on its left.
        rows: int [R]: indices into the B x slots allies.
    """
    fields = jax.tree.map(jnp.asarray, fields)
    allies = fields["allies"]
    samples, slots = allies.x.shape
    sample = jnp.minimum(rows // slots, samples - 1)
    slot = rows % slots
    own = allies.rows[sample, slot]
    x, y, cos, sin = (own[:, column, None] for column in range(4))

    landmarks = []
    plain = [scaled(own[:, 4:], allies.factors)]
    sided = []  # the features whose sign a mirror changes
    for name, count in counts.items():
        field = fields[name]
        dx = rows_at(field.x, sample) - x
        dy = rows_at(field.y, sample) - y
        squared = dx * dx + dy * dy
        if name == "allies":
            squared = jnp.where(jnp.arange(slots) == slot[:, None], _FAR**2, squared)
        index, present = _nearest(squared, count)
        found = field.rows.at[sample[:, None], index].get(mode="clip")
        found = jnp.where(present[..., None], found, 0)
        landmarks.append(_Landmarks(found[..., 0] - x, found[..., 1] - y, present))
        plain.append(scaled(found[..., pose_width(name) :], field.factors).reshape(len(rows), -1))
        if name in HEADED:
            crowd, centre = _crowd(dx, dy, squared / reach**2, present[:, :1])
            landmarks.append(centre)
            plain += [crowd, found[..., 2] * cos + found[..., 3] * sin]
            sided.append(found[..., 3] * cos - found[..., 2] * sin)
    landmarks.append(_fixed_landmarks(allies.rows[sample, 0], x, y))

    dx, dy, present = (jnp.concatenate(parts, axis=-1) for parts in zip(*landmarks, strict=True))
    distance = jnp.sqrt(dx * dx + dy * dy) / reach
    inverse = present / (reach * (distance + 1e-6))
    ahead = (cos * dx + sin * dy) * inverse
    left = (cos * dy - sin * dx) * inverse
    is_mirrored = mirror & (left[:, -1:] < 0)
    left, *sided = (jnp.where(is_mirrored, -each, each) for each in (left, *sided))
    # One changes fast within reach, and the other goes on changing far away.
    nearness = [present * 2 / (1 + distance**2), present * (1.5 - jnp.sqrt(distance / 3))]
    return View(jnp.concatenate([ahead, left, *nearness, *plain, *sided], axis=-1), ahead, left, is_mirrored)


def _nearest(squared: Array, count: int) -> tuple[Array, Array]:
    """The slots of the `count` least, and whether each holds an entity; [R, count] each."""
    # Positive floats sort as their bits do. With its slot in the lowest of those, one minimum finds both.
    low_bits = (1 << (squared.shape[-1] - 1).bit_length()) - 1
    codes = lax.bitcast_convert_type(jnp.float32(squared), jnp.int32) & ~low_bits
    codes |= jnp.arange(squared.shape[-1], dtype=jnp.int32)
    least = [codes.min(-1, keepdims=True)]
    while len(least) < count:
        least.append(jnp.where(codes > least[-1], codes, _NOBODY).min(-1, keepdims=True))
    found = jnp.concatenate(least, axis=-1)
    return found & low_bits, found < np.float32(_FAR**2 / 2).view(np.int32)


def _crowd(dx: Array, dy: Array, squared: Array, has_any: Array) -> tuple[Array, _Landmarks]:
    """About how many are near, and their centre. `squared` is in reaches."""
    weight = 1 / (1 + (squared / 2) ** 2)
    total = weight.sum(-1, keepdims=True)
    x, y = ((weight * each).sum(-1, keepdims=True) / (total + 1e-12) for each in (dx, dy))
    return total / 2, _Landmarks(x, y, has_any)


def _fixed_landmarks(first: Array, x: Array, y: Array) -> _Landmarks:
    """The `first` unit, the point opposite it, and last of all the origin."""
    signs = np.array([1, -1, 0], np.float32)
    return _Landmarks(first[:, :1] * signs - x, first[:, 1:2] * signs - y, jnp.ones((len(x), len(signs)), bool))
