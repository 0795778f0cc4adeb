"""Observations that are lists of entities: a dict in which each list has `rows` and `present`, beside any `globals`."""

from collections.abc import Mapping
from typing import Any

from jax import Array

Lists = Mapping[str, Any]


def lists_in(view: Lists | None) -> Lists:
    """In the order of their names, which does not depend on how the dict was built."""
    parts = sorted((view or {}).items())
    return {name: each for name, each in parts if isinstance(each, Mapping) and "present" in each}


def controlled(agents: Lists) -> Array:
    """bool [..., slots]: the allies that obey, which are all that are present unless the list marks them."""
    return agents["allies"].get("controlled", agents["allies"]["present"])
