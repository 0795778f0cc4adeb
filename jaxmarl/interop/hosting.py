"""One pure game behind the stateful interface that other libraries expect."""

from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxmarl.envs import Environment, Observation, TimeStep, registry
from jaxmarl.options import InputError

METADATA = {"render_modes": ["rgb_array"], "render_fps": 30}

Named = str | Path | Environment


def game_for(env: Named, render_mode: str | None, options: dict[str, Any]) -> Environment:
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"There is no render_mode '{render_mode}'. Use rgb_array, or None.")
    if not isinstance(env, Environment):
        return registry.make(env, **options)
    if options:
        raise InputError(f"'{next(iter(options))}' is for an environment that is given by name. Leave it out.")
    return env


def key_from(generator: np.random.Generator) -> Array:
    return jax.random.key(generator.integers(2**32, dtype=np.uint32))


class Host:
    """Holds the state and the key, and gives NumPy arrays."""

    def __init__(self, game: Environment):
        def step(state: Any, key: Array, action: Array) -> tuple[Any, Array, TimeStep]:
            key, step_key = jax.random.split(key)
            state, timestep = game.step(state, action, step_key)
            return state, key, timestep

        self.game, self._state = game, None
        self._reset, self._step = jax.jit(game.reset), jax.jit(step)

    def reset(self, generator: np.random.Generator) -> Observation:
        (self._state, obs), self._key = self._reset(key_from(generator)), key_from(generator)
        return jax.device_get(obs)

    def step(self, action: np.ndarray) -> TimeStep:
        self._state, self._key, timestep = self._step(self.state, self._key, action.astype(self.game.spec.action.dtype))
        return jax.device_get(timestep)

    @property
    def state(self) -> Any:
        if self._state is None:
            raise InputError("The game has not begun. Call reset first.")
        return self._state
