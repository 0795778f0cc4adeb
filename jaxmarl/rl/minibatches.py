"""The sizes of an on-policy learner's rollouts and minibatches. They are totals over all devices."""

import math
from collections.abc import Collection

from jaxmarl.base.errors import InputError
from jaxmarl.base.options import Count, Natural, options
from jaxmarl.envs.interface import Spec
from jaxmarl.rl import requirements
from jaxmarl.rl.requirements import MAX_AT_ONCE

_MOST_ROUNDING = 64  # environments on each device


@options
class MinibatchConfig:
    """A sample is one team's decision."""

    games: Count = 32
    """Number of parallel environments, over all devices."""
    rollout_steps: Count = 256
    """Number of steps that each environment takes between updates."""
    epochs: Natural = 2
    """Number of passes over each rollout."""
    minibatch: Count = 2048
    """Number of samples in each minibatch, over all devices."""

    @property
    def keeps_time(self) -> bool:
        """Whether an environment's rollout stays in one piece, as an RNN needs."""
        return False

    @property
    def accumulations(self) -> list[int]:
        """The numbers of minibatches that may go into one update."""
        return [1]

    @property
    def _accumulates(self) -> bool:
        return max(self.accumulations) > 1

    def samples_per_row(self, spec: Spec) -> int:
        """How many samples stay together when a rollout is shuffled."""
        if not requirements.has_flat_observations(spec):
            return self.rollout_steps if self.keeps_time else 1
        return spec.teams * (self.rollout_steps if self.keeps_time else 1)

    def check_sizes(self, spec: Spec, devices: int) -> None:
        """Raise an `InputError` unless a rollout divides into minibatches, and both over `devices`."""
        sides, kind = _sides(spec)
        samples = self.games * self.rollout_steps * sides
        rollout = f"algo.games x algo.rollout_steps{f' x {sides} {kind}' * (sides > 1)} = {samples:,} samples"
        if samples > MAX_AT_ONCE:
            raise InputError(f"A rollout of {rollout} is over the limit of {MAX_AT_ONCE:,}. Lower one of the two.")
        if misfit := self._misfit(spec, devices, samples, rollout):
            nearest = self.nearest_sizes(spec, devices)
            changes = {name: size for name, size in nearest.items() if size != getattr(self, name)}
            culprit = "accumulate" if self._accumulates else "games"
            fix = f"Use {requirements.spelt(changes)}" if changes else f"Lower algo.{culprit}"
            raise InputError(f"{misfit}. {fix}{', or change devices' * (devices > 1)}.")

    def nearest_sizes(self, spec: Spec, devices: int, keep: Collection[str] = ()) -> dict[str, int]:
        """The `games` and `minibatch` that work on `devices` and differ least from these. Empty if none are near.

        Those that are named in `keep` stay as they are.
        """
        centre = requirements.nearest_multiple(self.games, devices)
        reach = min(centre // (4 * devices), _MOST_ROUNDING) * devices
        unit = self.samples_per_row(spec) * devices
        options = []
        for games in range(centre - reach, centre + reach + 1, devices):
            samples = games * self.rollout_steps * _sides(spec)[0]
            rows, rest = divmod(samples, unit * math.lcm(*self.accumulations))
            if not rest and samples <= MAX_AT_ONCE:
                options += [{"games": games, "minibatch": unit * each} for each in _divisors(rows)]

        def is_allowed(sizes: dict[str, int]) -> bool:
            return all(sizes[name] == getattr(self, name) for name in sizes if name in keep)

        def distance(sizes: dict[str, int]) -> float:
            change = {name: abs(math.log(size / getattr(self, name))) for name, size in sizes.items()}
            return 10 * change["games"] + change["minibatch"]  # `games` also fixes the length of an iteration

        return min(filter(is_allowed, options), key=distance, default={})

    def _misfit(self, spec: Spec, devices: int, samples: int, rollout: str) -> str | None:
        """Why the sizes do not go together, if they do not."""
        for name in ("games", "minibatch"):
            if getattr(self, name) % devices:
                return f"algo.{name}={getattr(self, name)} does not divide over {devices} devices"
        for size in (self.minibatch * accumulate for accumulate in self.accumulations):
            if samples % size:
                updates = f"updates of algo.minibatch{' x algo.accumulate' * self._accumulates} = {size:,}"
                return f"A rollout of {rollout} does not divide into {updates}"
        if self.minibatch % (unit := self.samples_per_row(spec) * devices):
            whose = "an environment's" if requirements.has_flat_observations(spec) else "a player's"
            whole = f"{whose} whole rollout" if self.keeps_time else "both teams of an environment"
            return f"Each device's share of a minibatch keeps {whole} together, so it must be a multiple of {unit}"
        return None


def _sides(spec: Spec) -> tuple[int, str]:
    """How many samples a step of one environment gives, and whose they are."""
    return (spec.teams, "teams") if requirements.has_flat_observations(spec) else (spec.players, "players")


def _divisors(number: int) -> list[int]:
    low = [each for each in range(1, math.isqrt(number) + 1) if number % each == 0]
    return low + [number // each for each in low]
