"""The schedules that learners' settings take, for those who write a learner of their own."""

from jaxmarl.schedules import Curve, Scheduled, ScheduledFlag, ScheduledShare, spanning, value_at

__all__ = ["Curve", "Scheduled", "ScheduledFlag", "ScheduledShare", "spanning", "value_at"]
