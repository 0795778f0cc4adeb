"""Flax networks. They take plain arrays, and know no environment."""

from jaxmarl.networks.agents import AgentNetwork, AgentSizes
from jaxmarl.networks.entity import EntityNetwork, EntitySizes
from jaxmarl.networks.mixers import MonotonicMixer

__all__ = ["AgentNetwork", "AgentSizes", "EntityNetwork", "EntitySizes", "MonotonicMixer"]
