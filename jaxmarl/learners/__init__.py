"""Learners: pure losses and updates, and factories that tie them to an environment."""

from jaxmarl.learners.interface import Learner, Mean, Policy, Records, StepCount

__all__ = ["Learner", "Mean", "Policy", "Records", "StepCount"]
