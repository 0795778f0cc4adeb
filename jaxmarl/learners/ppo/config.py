"""PPO's settings. Batch sizes are totals over all devices, and a sample is one team's decision."""

from typing import Annotated

import flax.linen as nn
import jax
from pydantic import Field

from jaxmarl.envs.interface import Spec
from jaxmarl.learners import requirements
from jaxmarl.learners.optimizers import OptimizerConfig
from jaxmarl.networks import AgentSizes, EntitySizes
from jaxmarl.networks.agents import Depth
from jaxmarl.networks.own import check_outputs
from jaxmarl.options import Count, InputError, Natural, NonNegative, Positive, Share, options
from jaxmarl.schedules import Scheduled, ScheduledCount, ScheduledShare

MAX_SAMPLES = 2**24  # in one rollout
_FOR_VECTORS = ("hidden", "layers", "recurrent", "share_parameters", "orthogonal", "separate_teams")


@options
class Config(OptimizerConfig, AgentSizes):
    games: Count = 32  # played at once
    rollout_steps: Count = 256  # of each game, between updates
    epochs: Natural = 2  # passes over each rollout
    minibatch: Count = 2048  # samples in each gradient
    accumulate: ScheduledCount = 1  # minibatches averaged into each update
    shuffle: bool = True  # the samples, before each epoch
    weight_decay: NonNegative = 0.0  # times the weights, added to the clipped gradient
    warmup: Annotated[Natural, Field(le=10**12)] = 0  # steps over which the rate rises from zero
    layer_rate_ratio: Positive = 1.0  # the middle layers learn at this times the rate, and the embeddings at its square
    gamma: ScheduledShare = 0.99  # the discount of later rewards
    gae_lambda: Share = 0.95  # how far ahead advantages look: 0 is one step, and 1 the whole rollout
    reward_scale: Positive = 1.0  # multiplies the rewards that it learns from
    normalize_rewards: bool = False  # standardise them by a moving mean and deviation
    reward_decay: Share = 0.97  # of their moving mean and deviation, for each iteration
    normalize_advantages: bool = True  # standardise them in each rollout
    split_advantage: bool = False  # share a player's advantage out among its units that have a choice
    clip: Positive = 0.2  # how far the probability ratio, or the value, may move
    clip_policy: bool = True  # apply `clip` to the ratio
    clip_value: bool = True  # apply `clip` to the value
    value_coef: NonNegative = 1.0  # the weight of the critic's error in the loss
    entropy_coef: Scheduled = 0.0  # the weight of the policy's entropy in the loss
    entropy_slots: Count | None = None  # a player's entropy is divided by this; `None` is its number of unit slots
    central_critic: bool = False  # MAPPO: the critic sees the world, in place of the agent's own view
    separate_teams: bool | None = None  # each team has networks of its own; `None` is where the teams' sizes differ
    initial_std: Positive = 0.5  # of continuous actions, whose range counts as [-1, 1]

    network: EntitySizes = EntitySizes()  # for players who see lists of entities; `AgentSizes` is for the others
    layers: Depth = 2
    recurrent: bool = False

    def __post_init__(self) -> None:
        if self.reward_decay != Config.reward_decay and not self.normalize_rewards:
            raise ValueError("reward_decay is for normalize_rewards=true; add that, or leave it out")

    @property
    def accumulations(self) -> list[int]:
        """Every value that `accumulate` takes."""
        return [int(value) for _, value in self.accumulate.points] if callable(self.accumulate) else [self.accumulate]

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
        for size in (self.minibatch * accumulate for accumulate in self.accumulations):
            if samples % size:
                raise InputError(
                    f"A rollout of {rollout} does not divide into updates of algo.minibatch x algo.accumulate = "
                    f"{size:,}. Make that product a divisor of {samples:,}."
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
            if self.layer_rate_ratio != 1:
                raise InputError("algo.layer_rate_ratio is for the layers of CodeCraft's network. Leave it out.")
            return self.check_module(spec.observation.agents.shape[-1])
        if module := self.own_module(actions=spec.actions):
            return self._check_whole_module(module, spec)
        if spec.continuous or not (
            isinstance(agents := spec.observation.agents, dict) and {"globals", "allies"} <= agents.keys()
        ):
            raise InputError(
                "PPO needs one flat vector for each player, or lists of entities with discrete actions. "
                "For anything else, give it a network with algo.module."
            )
        if name := self._changed(*_FOR_VECTORS):
            raise InputError(f"algo.{name} is for agents who see a flat vector. Here, use algo.network.")
        if self.network.tiles and "tiles" not in spec.observation.agents:
            raise InputError("algo.network.tiles attends to tiles, and none are observed. Set env.observation.tiles.")
        if self.central_critic and not self.network.privileged:
            raise InputError("A central critic over entities is algo.network.privileged=true. Set it, or use algo=ppo.")

    def _check_whole_module(self, module: nn.Module, spec: Spec) -> None:
        """Where players do not see a flat vector, a user's module is the whole actor and critic."""
        if spec.continuous:
            raise InputError("PPO needs one flat vector for each player, or else discrete actions.")
        if name := self._changed(*_FOR_VECTORS, "network", "layer_rate_ratio", "central_critic"):
            raise InputError(f"algo.{name} is for our network, which algo.module replaces here. Leave it out.")
        seen = spec.observation.agents, spec.observation.world
        rows = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct((3, *leaf.shape[1:]), leaf.dtype), seen)
        logits = ", ".join(map(str, ("rows", *spec.units, spec.actions)))
        promise = f"turn (agents, world) into logits [{logits}] and values [rows]"
        check_outputs(module, rows, [(3, *spec.units, spec.actions), (3,)], promise)

    def _changed(self, *names: str) -> str | None:
        """The first of these settings that is not at its default."""
        return next((name for name in names if getattr(self, name) != getattr(Config(), name)), None)
