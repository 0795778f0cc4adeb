"""What every learner offers the training loop."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmarl.envs.interface import Observation, TimeStep
from jaxmarl.rl.metrics import Metrics

# These name a function's work in a profile, where the innermost name counts. Whatever has neither is the update.
as_environment = partial(jax.named_call, name="environment")
as_inference = partial(jax.named_call, name="inference")


def paying_float32(step: Callable[..., tuple[Any, TimeStep]]) -> Callable[..., tuple[Any, TimeStep]]:
    """An environment's `step`, with its rewards and `info` in float32. In JAX's 64-bit mode a user's may be wider."""

    def narrowed(*arguments: Any) -> tuple[Any, TimeStep]:
        state, timestep = step(*arguments)
        return state, timestep._replace(
            reward=jnp.float32(timestep.reward), info=jax.tree.map(jnp.float32, timestep.info)
        )

    return narrowed


class Insight(NamedTuple):
    """What a policy makes of a situation, for a replay to show. Whatever it does not have is `None`.

    Args:
        probabilities: [G, P, *U, N].
        action_values: [G, P, *U, N].
        value: [G, P]: the expected return, in the environment's units unless that is standardised.
        unit_value: [G, P, *U]: what each unit expects of its own `Environment.unit_rewards`.
    """

    probabilities: Array | None = None
    action_values: Array | None = None
    value: Array | None = None
    unit_value: Array | None = None


class Policy(NamedTuple):
    """A way to play, as pure functions. Observations and actions may have any leading batch axes.

    Args:
        initial_carry: `(batch_shape, players=None) -> carry`: the memory at the start of an episode, such as an RNN's
            state, [*batch_shape, ...] each. `players` is given if there are not as many as in training. `no_memory` is
            one that has none.
        act: `(carry, obs, key) -> (carry, action)`, with an action of shape [..., P, *U].
        explain: `(carry, obs) -> (carry, Insight)`, with a carry of its own and one batch axis.
        players: how many `explain` must be shown, if not any number.
        act_greedily: `act`, by the best action in place of a drawn one. `None` if no action is best.
        by_seat: each team has weights or labels of its own, so the policy must be shown all the players in order.
        values_team: the `value` that `explain` gives each player is that of its whole team, as a mixer's is.
    """

    initial_carry: Callable[..., Any]
    act: Callable[[Any, Observation, Array], tuple[Any, Array]]
    explain: Callable[[Any, Observation], tuple[Any, Insight]] | None = None
    players: int | None = None
    act_greedily: Callable[[Any, Observation, Array], tuple[Any, Array]] | None = None
    by_seat: bool = False
    values_team: bool = False


def no_memory(batch_shape: tuple[int, ...], players: int | None = None) -> tuple[()]:
    """The `initial_carry` of a policy that has no RNN, or any other memory.

    Args:
        batch_shape: not used.
        players: not used.

    Returns:
        An empty tuple.
    """
    return ()


class Report(NamedTuple):
    """What a learner works out on the host from one seed's `shared`."""

    metrics: Callable[[Any], dict[str, float]]  # for each line of the log, and one at step 0
    summary: Callable[[Any], dict[str, Any]]  # sections of summary.json, in which each seed has an entry


class Learner(NamedTuple):
    """An algorithm tied to an environment.

    Its state has two parts. `shared` is a NamedTuple that is the same on every device, with a field `steps`, a
    `StepCount`. Every array of `local` is split over the devices along its first axis.

    Args:
        init: `key -> (shared, local)`. Every device is given the same key.
        step: `(shared, local, key, iteration) -> (shared, local, metrics)`: one rollout and its updates. The key is the
            same on every device and in every iteration. The metrics are a `Mean` for each name, over all devices.
        policy: `shared -> Policy`.
        steps_per_iteration: what `step` adds to `shared.steps`, over all devices. A step is one team's decision.
        sample: `(shared, local, key) -> batch`: what `step` would learn from, for inspection.
        gradient: `(shared, batch) -> grads`: over all devices, before clipping and the optimiser.
        steps_vary: `steps_per_iteration` is only the most that `step` adds.
        faults: metrics that stay 0 while its assumptions hold, each with the sentence that stops a run if it does not.
        weights: the paths in `shared` of the weights, and then of any normalisers. They are `policy.params`, and are
            what `init=` copies.
        restart: `(shared, key) -> shared`, called once `init=` has replaced those, to set whatever starts as a copy of
            them, such as a target network.
        members: in a population, the names that `policy` takes as its `agent`.
        report: further results, which are not compiled.
    """

    init: Callable[[Array], tuple[Any, Any]]
    step: Callable[[Any, Any, Array, Array], tuple[Any, Any, Metrics]]
    policy: Callable[..., Policy]
    steps_per_iteration: int
    sample: Callable[[Any, Any, Array], Any] = lambda shared, local, key: ()
    gradient: Callable[[Any, Any], Any] = lambda shared, batch: ()
    steps_vary: bool = False
    faults: Mapping[str, str] = {}
    weights: tuple[str, ...] = ("params", "statistics", "reward_scale")
    restart: Callable[[Any, Array], Any] = lambda shared, key: shared
    members: tuple[str, ...] = ()
    report: Report | None = None
