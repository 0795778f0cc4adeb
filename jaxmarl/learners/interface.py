"""What every learner offers the runner."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.envs.interface import Observation

_WORD = 2**30

# These name a function's work in a profile, where the innermost name counts. Whatever has neither is the update.
as_environment = partial(jax.named_call, name="environment")
as_inference = partial(jax.named_call, name="inference")


class Policy(NamedTuple):
    """A way to play, as pure functions. Observations and actions may have any leading batch axes."""

    # batch shape -> the memory at the start of an episode. If it takes `players`, it can play more or fewer teams
    initial_carry: Callable[..., Any]
    act: Callable[[Any, Observation, Array], tuple[Any, Array]]  # (carry, obs, key) -> (carry, action [..., P, *U])


class Insight(NamedTuple):
    """What a policy makes of a situation. Whatever it does not have is `None`."""

    probabilities: Array | None = None  # [G, P, *U, N]
    action_values: Array | None = None  # [G, P, *U, N]
    value: Array | None = None  # [G, P]: the critic's, in units of the return unless that is standardised


class OpenPolicy(Policy):
    """A policy that can explain itself. These are no fields, so that it still unpacks as a pair."""

    explain: Callable[[Any, Observation], tuple[Any, Insight]]  # (a carry of its own, obs [G, ...]) -> ...
    players: int  # how many it was trained to play, which is as many as `explain` must be shown

    @classmethod
    def of(cls, policy: Policy, explain: Callable[[Any, Observation], tuple[Any, Insight]], players: int) -> Policy:
        opened = cls(*policy)
        opened.explain, opened.players = explain, players
        return opened


class Mean(NamedTuple):
    """A metric as a sum and a count, which add up rightly over minibatches, devices and iterations."""

    total: Array
    weight: Array

    @classmethod
    def of(cls, values: Any, where: Any = True) -> "Mean":
        values, where = jnp.broadcast_arrays(jnp.asarray(values, jnp.float32), where)
        return cls(jnp.sum(jnp.where(where, values, 0)), jnp.sum(where, dtype=jnp.float32))

    @property
    def value(self) -> Array:
        return self.total / jnp.maximum(self.weight, 1)


# Each is logged as its mean since the line before. Over the whole run, a name that begins with `so_far/` is logged as
# a mean, and one with `total/` as a sum. `step` may put `Records` among them.
Metrics = dict[str, Mean]


def with_running_totals(metrics: Metrics) -> Metrics:
    """And the count and the mean return of the run's episodes."""
    returns = metrics["episode/return"]
    return metrics | {"so_far/return": returns, "total/episodes": Mean(returns.weight, returns.weight)}


class Records(NamedTuple):
    """Rows, the same on every device, that the runner appends to a file of their own."""

    columns: dict[str, Array]  # [rows, ...] each
    valid: Array  # bool [rows]


class StepCount(NamedTuple):
    """A count in two int32 words, because runs pass 2**31 steps. `int(count)` reads it on the host."""

    high: Array
    low: Array

    @classmethod
    def of(cls, steps: int) -> "StepCount":
        return cls(*map(jnp.int32, divmod(steps, _WORD)))

    def plus(self, steps: int | Array) -> "StepCount":
        """`steps` must be below 2**30."""
        carry, low = jnp.divmod(self.low + steps, _WORD)
        return StepCount(self.high + carry, low)

    def as_float(self) -> Array:
        return self.high.astype(jnp.float32) * _WORD + self.low

    def as_numpy(self) -> np.ndarray:
        """On the host, where the words are arrays of many counts."""
        return np.asarray(self.high, np.int64) * _WORD + np.asarray(self.low)

    def __int__(self) -> int:
        return int(self.high) * _WORD + int(self.low)


class Learner(NamedTuple):
    """An algorithm tied to an environment.

    `shared` is the same on every device, and has a field `steps`, a `StepCount`. Every leaf of `local` is split over
    the devices along its first axis. Each device is given the same key, and derives its own.
    """

    init: Callable[[Array], tuple[Any, Any]]  # key -> (shared, local)
    step: Callable[[Any, Any, Array, Array], tuple[Any, Any, Metrics]]  # (shared, local, key, iteration) -> ...
    policy: Callable[..., Policy]  # shared -> Policy. A population's also takes the name of an `agent`
    steps_per_iteration: int
    # The two halves of `step`, for inspection: what it would learn from, and its raw gradient over all devices.
    sample: Callable[[Any, Any, Array], Any]  # (shared, local, key) -> batch [B, ...]
    gradient: Callable[[Any, Any], Any]  # (shared, batch) -> the gradient, before clipping and the optimiser
    steps_vary: bool = (
        False  # `steps_per_iteration` is only the most, and `steps` is not rounded up to a multiple of it
    )
