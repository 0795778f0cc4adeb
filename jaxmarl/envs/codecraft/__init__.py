"""CodeCraft, Clemens Winter's real-time strategy game, as pure functions. See docs/codecraft.md."""

from jaxmarl.envs.codecraft.curriculum import Params
from jaxmarl.envs.codecraft.env import CodeCraft

__all__ = ["CodeCraft", "Params"]
