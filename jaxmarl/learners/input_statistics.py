"""Running statistics of a network's inputs, kept among its `params`, where they get no gradient.

Whatever copies the `params` then copies these too: QMIX's target network has its own, as do Alice and Bob.
"""

from dataclasses import dataclass
from typing import Any

from jax import Array, lax

from jaxmarl.envs.interface import Observation, Spec
from jaxmarl.learners.entities import EntityModel, ModelStep
from jaxmarl.learners.recurrent_entities import RecurrentModel
from jaxmarl.rl import normalizers
from jaxmarl.rl.normalizers import Labels

KEY = "statistics"


def init(params: Any, spec: Spec, wanted: bool, obs: Observation, labels: Labels, axis_name: str | None) -> Any:
    """`params`, with the statistics of a first batch of flat observations if they are `wanted`."""
    statistics = normalizers.first_statistics(spec, wanted, obs, labels, axis_name)
    return params if statistics is None else params | {KEY: statistics}


def update(params: Any, obs: Observation, labels: Labels, axis_name: str | None) -> Any:
    """`params`, with more flat observations merged into any statistics that they have."""
    if KEY not in params:
        return params
    return params | {KEY: normalizers.update_statistics(params[KEY], obs, labels, axis_name)}


@dataclass(frozen=True)
class ForEntities:
    """A model of entities whose `params` hold its statistics, and its weights under `name`."""

    model: EntityModel | RecurrentModel
    name: str

    def init(self, key: Array, obs: Observation, axis_name: str | None) -> dict[str, Any]:
        weights, statistics = self.model.init(key, obs, axis_name)
        return {self.name: weights, KEY: statistics}

    def update_statistics(self, params: Any, obs: Observation, axis_name: str | None) -> Any:
        return params | {KEY: self.model.update_statistics(params[KEY], params[self.name], obs, axis_name)}

    def step(self, params: Any, obs: Observation, carry: Any = ()) -> ModelStep:
        return self.model.step(lax.stop_gradient(params[KEY]), params[self.name], carry, obs)

    def unroll(self, params: Any, obs: Observation, carry: Any) -> ModelStep:
        return self.model.unroll(lax.stop_gradient(params[KEY]), params[self.name], carry, obs)
