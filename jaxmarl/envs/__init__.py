"""Environments: pure `reset`, `step` and `observe` functions on frozen dataclasses."""

from jaxmarl.envs.conformance import check
from jaxmarl.envs.interface import Environment, Goal, Grid, Observation, Script, Spec, TimeStep
from jaxmarl.envs.versus import Versus

__all__ = ["Environment", "Goal", "Grid", "Observation", "Script", "Spec", "TimeStep", "Versus", "check"]
