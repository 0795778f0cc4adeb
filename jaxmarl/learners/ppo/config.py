"""PPO's settings. Batch sizes are totals over all devices, and a sample is one team's decision."""

from dataclasses import fields

from jaxmarl.envs.interface import Spec
from jaxmarl.learners import requirements
from jaxmarl.learners.optimizers import OptimizerConfig
from jaxmarl.learners.schedules import Scheduled, ScheduledShare
from jaxmarl.networks import AgentSizes, EntitySizes
from jaxmarl.networks.agents import Depth
from jaxmarl.options import Count, InputError, NonNegative, Positive, Share, options

MAX_SAMPLES = 2**24  # in one rollout


@options
class Config(OptimizerConfig, AgentSizes):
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
    central_critic: bool = False  # MAPPO: the critic sees the world, in place of the agent's own view
    separate_teams: bool | None = None  # each team has networks of its own; `None` is where the teams' sizes differ
    initial_std: Positive = 0.5  # of continuous actions, whose range counts as [-1, 1]

    network: EntitySizes = EntitySizes()  # for players who see lists of entities; `AgentSizes` is for the others
    layers: Depth = 2
    recurrent: bool = False

    def samples_per_row(self, spec: Spec) -> int:
        """How many samples stay together when a rollout is shuffled."""
        if not requirements.has_flat_observations(spec):
            return 1
        return spec.teams * (self.rollout_steps if self.recurrent else 1)

    def separates(self, spec: Spec) -> bool:
        """Whether the teams have networks of their own."""
        if self.separate_teams is not None:
            return self.separate_teams
        players = list(zip(spec.team_of, spec.observation_sizes, spec.action_sizes, strict=True))
        return len({frozenset(each[1:] for each in players if each[0] == team) for team in spec.team_of}) > 1

    def check(self, spec: Spec, devices: int) -> None:
        """Raise an `InputError` unless these settings suit the environment, and split evenly over `devices`."""
        self._check_network(spec)
        sides, kind = (spec.teams, "teams") if requirements.has_flat_observations(spec) else (spec.players, "players")
        samples = self.games * self.rollout_steps * sides
        rollout = f"algo.games x algo.rollout_steps{f' x {sides} {kind}' * (sides > 1)} = {samples:,} samples"
        if samples > MAX_SAMPLES:
            raise InputError(f"A rollout of {rollout} is over the limit of {MAX_SAMPLES:,}. Lower one of the two.")
        if samples % (self.minibatch * self.accumulate):
            raise InputError(
                f"A rollout of {rollout} does not divide into updates of algo.minibatch x algo.accumulate = "
                f"{self.minibatch * self.accumulate:,}. Make that product a divisor of {samples:,}."
            )
        requirements.shared_out(devices, games=self.games, minibatch=self.minibatch)
        if self.minibatch % (unit := self.samples_per_row(spec) * devices):
            whole = "a game's whole rollout" if self.recurrent else "both teams of a game"
            raise InputError(
                f"Each device's share of a minibatch keeps {whole} together. Make algo.minibatch={self.minibatch} a "
                f"multiple of {unit}."
            )

    def _check_network(self, spec: Spec) -> None:
        if not spec.continuous and self.initial_std != Config.initial_std:
            raise InputError("algo.initial_std is for continuous actions, and these are discrete. Leave it out.")
        if self.separate_teams and spec.teams == 1:
            raise InputError("algo.separate_teams needs two teams that learn, and here there is one. Leave it out.")
        if requirements.has_flat_observations(spec):
            if self.network != EntitySizes():
                raise InputError("algo.network is for CodeCraft's entities. Here, use algo.hidden and algo.layers.")
            return
        if spec.continuous or not isinstance(spec.observation.agents, dict):
            raise InputError("PPO needs one flat vector for each player, or lists of entities with discrete actions.")
        for name in (*(field.name for field in fields(AgentSizes)), "separate_teams"):
            if getattr(self, name) != getattr(Config(), name):
                raise InputError(f"algo.{name} is for agents who see a flat vector. Here, use algo.network.")
        if self.central_critic and not self.network.privileged:
            raise InputError("A central critic over entities is algo.network.privileged=true. Set it, or use algo=ppo.")
