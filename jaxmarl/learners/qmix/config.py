"""The settings of QMIX, VDN and IQL. Sizes are totals over all devices."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

import flax.linen as nn
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from jaxmarl.base.errors import InputError
from jaxmarl.base.hyperparameters import Traced, TracedUnlessZero, is_on
from jaxmarl.base.options import Count, Positive, Share, changed, lower_case, options
from jaxmarl.base.schedules import Curve, Scheduled, ScheduledShare, ScheduledTerm
from jaxmarl.base.user_code import Code, is_object, name_of, names_code
from jaxmarl.envs.interface import Spec
from jaxmarl.learners import entities
from jaxmarl.networks import AgentSizes, EntitySizes
from jaxmarl.networks.layers import Width
from jaxmarl.networks.own import flax_module, read_arguments
from jaxmarl.rl import requirements, rewards
from jaxmarl.rl.optimizers import Momentum, Optimizer, OptimizerConfig
from jaxmarl.rl.requirements import UnsuitedError

_FOR_VECTORS = ("hidden", "layers", "share_parameters", "orthogonal", "layer_norm", "last_action")
MIXERS = ("qmix", "vdn", "iql")


def _is_own(mixer: Any) -> bool:
    return is_object(mixer) or names_code(mixer)


def _known_mixer(mixer: Any) -> Any:
    if not _is_own(mixer) and lower_case(mixer) not in MIXERS:
        raise ValueError("it should be 'qmix', 'vdn', 'iql', or a module of your own, as in my_package.module:Mixer")
    return mixer if _is_own(mixer) else lower_case(mixer)


@options
class Config(OptimizerConfig, AgentSizes, rewards.RewardConfig):
    """The hyperparameters of QMIX (Rashid et al. 2018), VDN (Sunehag et al. 2018) and independent Q-learning."""

    mixer: Annotated[Code, BeforeValidator(_known_mixer)] = "qmix"
    """How the agents' values make the team's: qmix, vdn, iql, or a Flax module, as my_package.module:Mixer."""
    mixer_args: Mapping[str, Any] | None = None
    """Values for the fields of your own mixer."""
    mixer_width: Width = 32
    """Width of the hidden layer of QMIX's mixing network."""
    hyper_width: Width = 64
    """Width of the hypernetworks that make the weights of QMIX's mixing network."""
    recurrent: bool | None = None
    """Add an RNN (a GRU); null adds one for agents that see a flat vector, and none over entities."""
    last_action: bool = True
    """Also show each agent its previous action, if it sees a flat vector."""
    network: EntitySizes = EntitySizes()
    """Settings of the entity network, for players that see lists of entities; each of their units is an agent."""

    games: Count = 16
    """Number of parallel environments, over all devices."""
    rollout_steps: Count = 16
    """Number of steps that each environment takes between updates."""
    updates: Annotated[Count, Field(le=2**20)] | None = None
    """Number of updates after each rollout; null is one for each episode that ended in it."""
    epsilon: ScheduledShare = Curve("linear", ((0.0, 1.0), (50_000.0, 0.05)))
    """Probability of a random legal action in epsilon-greedy exploration."""

    buffer_size: Count = 5000
    """Number of episodes in the replay buffer, over all devices."""
    batch_size: Count = 32
    """Number of episodes in each update, over all devices; or with `stretch`, the number of stretches."""
    stretch: Annotated[Count, Field(le=10_000)] | None = None
    """Learn from stretches of so many steps, so that an update's cost is fixed; null learns from whole episodes."""
    prioritised: bool = False
    """Use prioritised experience replay, which draws episodes with large TD errors more often."""
    priority_alpha: Traced[Share] = 0.6
    """Exponent of the TD error in an episode's probability of being replayed."""
    priority_beta: ScheduledShare = 0.2
    """Exponent of prioritised replay's importance weights, from 0 for no correction to 1 for all."""
    priority_eps: Positive = 1e-6
    """Small number added to each TD error, so that every episode can be replayed."""

    gamma: ScheduledShare = 0.99
    """Discount factor of later rewards."""
    shaping: ScheduledTerm = 0.0
    """Weight of the environment's shaped reward, such as Overcooked's; replay keeps the weight that a step had."""
    normalize_observations: bool = False
    """Centre each feature of a flat observation, and scale it by its running spread."""
    double_q: bool = True
    """Use double Q-learning: the online network picks the next actions, and the target network values them."""
    n_steps: Annotated[Count, Field(le=100)] = 1
    """Number of real rewards in each n-step target, before it bootstraps."""
    td_lambda: TracedUnlessZero[Share] = 0.0
    """Lambda of TD(lambda) targets, in place of `n_steps`; 0 turns them off."""
    target_every: Annotated[Count, Field(lt=2**31)] = 200
    """Number of updates between moves of the target network."""
    tau: Traced[Annotated[Share, Field(gt=0)]] = 1.0
    """Rate of Polyak averaging when the target network moves; 1 is a hard copy."""

    optimizer: Optimizer = "rmsprop"
    lr: Scheduled = 5e-4
    momentum: Momentum | None = None
    optimizer_eps: Positive | None = 1e-5
    max_grad_norm: Traced[Positive] | None = 10.0

    @field_validator("mixer_args")
    @classmethod
    def _read_by_the_mixer(cls, given: Any, info: ValidationInfo) -> Any:
        mixer = info.data.get("mixer")
        return read_arguments(mixer, given, "algo.mixer_args") if _is_own(mixer) else given

    @classmethod
    def superseded(cls, chosen: Mapping[str, Any]) -> list[str]:
        return super().superseded(chosen) + ["mixer_width", "hyper_width"] * _is_own(chosen.get("mixer"))

    def __post_init__(self) -> None:
        if self.n_steps > 1 and is_on(self.td_lambda):
            raise ValueError(
                f"n_steps and td_lambda are two ways to look further ahead, and td_lambda is {self.td_lambda} here, "
                "perhaps from a recipe; add algo.td_lambda=0"
            )
        if self.mixer != "qmix" and changed(self, "mixer_width", "hyper_width"):
            way = (
                "give yours its sizes with algo.mixer_args"
                if _is_own(self.mixer)
                else f"use algo={self.mixer} without them"
            )
            raise ValueError(f"mixer_width and hyper_width are for QMIX's mixer; {way}")
        if self.mixer_args and not _is_own(self.mixer):
            raise ValueError("mixer_args is for a mixer of your own; name it with algo.mixer")
        beta = self.priority_beta.points[0][1] if isinstance(self.priority_beta, Curve) else self.priority_beta
        has_priorities = changed(self, "priority_alpha", "priority_eps") or (beta != Config.priority_beta) is True
        if has_priorities and not self.prioritised:
            raise ValueError("the priority_ settings are for prioritised replay; add algo.prioritised=true")
        if self.stretch and self.prioritised:
            raise ValueError("priorities are those of whole episodes; leave out stretch, or add algo.prioritised=false")
        if self.batch_size > self.buffer_size:
            raise ValueError(f"buffer_size ({self.buffer_size}) must be at least batch_size ({self.batch_size})")

    @property
    def title(self) -> str:
        """For a message."""
        return f"The mixer {name_of(self.mixer)}" if _is_own(self.mixer) else self.mixer.upper()

    @property
    def mixer_reads_world(self) -> bool:
        return self.mixer not in ("vdn", "iql")

    def own_mixer(self) -> nn.Module | None:
        return flax_module(self.mixer, self.mixer_args, "algo.mixer_args", {}) if _is_own(self.mixer) else None

    @property
    def episodes_per_env(self) -> int:
        return -(-self.buffer_size // self.games)

    def has_one_reward(self, spec: Spec) -> bool:
        """Whatever the environment pays, as with a single player or the mean over a single team."""
        return spec.players == 1 or (self.common_reward and spec.teams == 1)

    def learns_one_reward(self, spec: Spec) -> bool:
        """For all the players, and not one for each."""
        return self.mixer != "iql" or self.has_one_reward(spec)

    def nearest_sizes(self, spec: Spec, devices: int, keep: Collection[str] = ()) -> dict[str, int]:
        """The buffer must go on holding a batch, once that is rounded up to one episode for each of `devices`."""
        if "batch_size" in keep:
            return {}
        batch_size = requirements.nearest_multiple(self.batch_size, devices)
        if "buffer_size" not in keep:
            return {"buffer_size": max(self.buffer_size, batch_size)}
        is_rounded_past_it = devices <= self.batch_size <= self.buffer_size < batch_size
        return {"batch_size": batch_size - devices} if is_rounded_past_it else {}

    def check(self, spec: Spec, devices: int) -> None:
        """Raise an `InputError` unless this can learn the environment, on `devices`."""
        name = self.title
        if spec.continuous:
            raise UnsuitedError(f"{name} chooses among discrete actions, and these are continuous", "algo=maddpg")
        if spec.teams > 1 and not requirements.has_flat_observations(spec):
            raise UnsuitedError(
                f"Over entities {name} trains one team, and here there is no env.opponent", "algo=mappo"
            )
        if self.stretch and not requirements.has_flat_observations(spec):
            raise InputError("algo.stretch is for players who each see a flat vector. Leave it out.")
        if self.stretch:
            requirements.product_fits(self, "batch_size", "stretch")
        rewards.check_shaping(spec, self.shaping)
        entities.check(spec, self, _FOR_VECTORS)
        if requirements.has_flat_observations(spec):
            self.check_module(spec.observation.agents.shape[-1] + spec.actions * self.last_action)
        requirements.product_fits(self, "games", "rollout_steps")
        requirements.shared_out(devices, games=self.games, batch_size=self.batch_size)
