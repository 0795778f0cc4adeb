"""PPO's settings. Batch sizes are totals over all devices, and a sample is one player's decision."""

from jaxmarl.envs.interface import Spec
from jaxmarl.learners.optimizers import OptimizerConfig
from jaxmarl.learners.schedules import Scheduled, ScheduledShare
from jaxmarl.networks import EntitySizes
from jaxmarl.options import Count, InputError, NonNegative, Positive, Share, options

MAX_SAMPLES = 2**24  # in one rollout


@options
class Config(OptimizerConfig):
    games: Count = 32  # played at once
    rollout_steps: Count = 256
    epochs: Count = 2
    minibatch: Count = 2048  # samples
    accumulate: Count = 1  # minibatches averaged into each update
    gamma: ScheduledShare = 0.99
    gae_lambda: Share = 0.95
    reward_scale: Positive = 1.0
    normalize_advantages: bool = True
    clip: Positive = 0.2
    clip_value: bool = True
    value_coef: NonNegative = 1.0
    entropy_coef: Scheduled = 0.0
    network: EntitySizes = EntitySizes()

    def check(self, spec: Spec, devices: int) -> None:
        """Raise an `InputError` unless a rollout splits evenly into updates, and over `devices`."""
        samples = self.games * self.rollout_steps * spec.players
        rollout = f"algo.games x algo.rollout_steps x {spec.players} players = {samples:,} samples"
        if samples > MAX_SAMPLES:
            raise InputError(f"A rollout of {rollout} is over the limit of {MAX_SAMPLES:,}. Lower one of the two.")
        if samples % (self.minibatch * self.accumulate):
            raise InputError(
                f"A rollout of {rollout} does not divide into updates of algo.minibatch x algo.accumulate = "
                f"{self.minibatch * self.accumulate:,}. Make that product a divisor of {samples:,}."
            )
        for name, size in (("games", self.games), ("minibatch", self.minibatch)):
            if size % devices:
                raise InputError(f"algo.{name}={size} does not divide over {devices} devices. Change it, or devices.")
