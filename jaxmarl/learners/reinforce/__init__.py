"""REINFORCE (Williams 1992), with or without a baseline. See docs/reinforce.md."""

from jaxmarl.learners.episodes import Episodes
from jaxmarl.learners.reinforce.config import Config
from jaxmarl.learners.reinforce.learner import make
from jaxmarl.learners.reinforce.objective import loss, returns
from jaxmarl.learners.reinforce.training import init_optimizer, update

__all__ = ["Config", "Episodes", "init_optimizer", "loss", "make", "returns", "update"]
