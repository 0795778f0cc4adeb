"""Proximal policy optimisation (Schulman et al. 2017), for fleets and for teams of agents. See docs/ppo.md."""

from jaxmarl.learners.gaussian import Gaussian
from jaxmarl.learners.ppo.config import Config
from jaxmarl.learners.ppo.learner import make
from jaxmarl.learners.ppo.objective import Batch, loss
from jaxmarl.learners.ppo.training import gradient, init_optimizer, update

__all__ = ["Batch", "Config", "Gaussian", "gradient", "init_optimizer", "loss", "make", "update"]
