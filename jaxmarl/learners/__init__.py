"""Learners: pure losses and updates, and factories that tie them to an environment."""

from jaxmarl.learners.interface import Insight, Learner, Policy
from jaxmarl.learners.metrics import Mean, Records, StepCount
from jaxmarl.learners.returns import advantages

__all__ = ["Insight", "Learner", "Mean", "Policy", "Records", "StepCount", "advantages"]
