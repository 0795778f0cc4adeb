"""One check that an environment keeps the promises of the interface."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxmarl.envs.interface import Environment, Observation, Spec, TimeStep, any_action
from jaxmarl.options import InputError
from jaxmarl.outside import blamed


def check(env: Environment, games: int = 4, seed: int = 0) -> None:
    """Play random games under `jit` and `vmap`, and raise an `InputError` that lists what is wrong with `env`."""
    with blamed(f"{type(env).__name__} must run under jit and vmap, and failed"):
        problems = _type_problems(env) or _shape_problems(env)
        problems = problems or _play_problems(env, jax.random.split(jax.random.key(seed), games))
    if problems:
        raise InputError(f"{type(env).__name__} does not keep to the interface: {'; '.join(problems)}.")


def _type_problems(env: Environment) -> list[str]:
    def is_state_and(result: Any, kind: type) -> bool:
        return isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], kind)

    if not isinstance(env.spec, Spec):
        return ["spec must be a property that gives a Spec"]
    if not is_state_and(start := jax.eval_shape(env.reset, key := jax.random.key(0)), Observation):
        return ["reset must return a state and an Observation"]
    if not is_state_and(jax.eval_shape(env.step, start[0], env.spec.action, key), TimeStep):
        return ["step must return a state and a TimeStep"]
    jax.eval_shape(lambda key: env.reset(key, None), key)
    return []


def _shape_problems(env: Environment) -> list[str]:
    spec, key = env.spec, jax.random.key(0)
    slots = (spec.players, *spec.units)
    state, obs = jax.eval_shape(env.reset, key)
    next_state, timestep = jax.eval_shape(env.step, state, spec.action, key)
    per_player = jax.ShapeDtypeStruct((spec.players,), jnp.float32)
    mask = None if spec.continuous else jax.ShapeDtypeStruct((*slots, spec.actions), bool)
    real_sizes = (spec.real_actions, spec.real_features)
    flag = jax.ShapeDtypeStruct((), bool)
    promises = {
        "step must keep the shapes and types of the state": _alike(state, next_state),
        "reset must give the observation that the spec declares": _alike(obs, spec.observation),
        "step must give the observation that the spec declares": _alike(timestep.obs, spec.observation),
        "obs.agents must have one row per player": _leading(obs.agents, spec.players),
        "obs.world must have one row per team": _leading(obs.world, spec.teams),
        "obs.mask must be bool [P, *U, N]": _alike(obs.mask, mask),
        "the real sizes must be one per player": all(len(sizes) == spec.players for sizes in real_sizes if sizes),
        "obs.active must be bool [P, *U]": _alike(obs.active, jax.ShapeDtypeStruct(slots, bool)),
        "reward must be float32 [P]": _alike(timestep.reward, per_player),
        "terminated and truncated must be bool []": _alike((timestep.terminated, timestep.truncated), (flag, flag)),
        "each info must be float32 [P]": all(_alike(value, per_player) for value in timestep.info.values()),
    }
    return [promise for promise, kept in promises.items() if not kept]


def _play_problems(env: Environment, keys: Array) -> list[str]:
    def advance(carry: tuple[Any, Observation, Array], key: Array) -> tuple[Any, dict[str, Array]]:
        state, obs, over = carry
        action_key, step_key = jax.random.split(key)
        state, timestep = env.step(state, any_action(env.spec, obs, action_key), step_key)
        kept = {promise: kept | over for promise, kept in _step_promises(env, state, timestep).items()}
        return (state, timestep.obs, over | timestep.ended), kept

    def play(key: Array) -> dict[str, Array]:
        keys = jax.random.split(key, env.spec.max_steps + 1)
        (_, _, over), kept = jax.lax.scan(advance, (*env.reset(keys[0]), jnp.array(False)), keys[1:])
        return kept | {"every game must end within spec.max_steps": over}

    return [promise for promise, kept in jax.jit(jax.vmap(play))(keys).items() if not np.all(kept)]


def _step_promises(env: Environment, state: Any, timestep: TimeStep) -> dict[str, Array]:
    def everywhere(test: Any, *trees: Any) -> Array:
        return jnp.array([jnp.all(leaf) for leaf in jax.tree.leaves(jax.tree.map(test, *trees))], bool).all()

    return {
        "observations, rewards and info must be finite": everywhere(jnp.isfinite, timestep),
        "every slot must have a legal action": everywhere(lambda mask: mask.any(-1), timestep.obs.mask),
        "observe(state) must equal the observation of step": everywhere(jnp.isclose, env.observe(state), timestep.obs),
    }


def _alike(a: Any, b: Any) -> bool:
    def layout(tree: Any) -> tuple[Any, list[Any]]:
        return jax.tree.structure(tree), [(leaf.shape, leaf.dtype) for leaf in jax.tree.leaves(tree)]

    return layout(a) == layout(b)


def _leading(tree: Any, size: int) -> bool:
    return all(leaf.shape[:1] == (size,) for leaf in jax.tree.leaves(tree))
