"""Flax networks. They take plain arrays, and know no environment."""

from jaxmarl.networks.entity import EntityNetwork, EntitySizes

__all__ = ["EntityNetwork", "EntitySizes"]
