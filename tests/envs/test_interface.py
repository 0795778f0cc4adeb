import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import each_environment
from toys import Higher

import jaxmarl
from jaxmarl import InputError, envs
from jaxmarl.envs import conformance
from jaxmarl.envs.interface import random_action


@pytest.mark.parametrize("name", each_environment("mpe_speaker_listener", "rps", "smax_3m", "tennis", "two_step"))
def test_every_environment_keeps_to_the_interface(name):
    assert envs.check(jaxmarl.make(name, opponent=None)) is None


@pytest.mark.slow
@pytest.mark.parametrize(("name", "opponent"), [("arena", "idle"), ("smax_3m", "idle"), ("smax_5m_vs_6m", "script")])
def test_one_side_of_a_game_keeps_to_the_interface(name, opponent):
    assert envs.check(jaxmarl.make(name, opponent=opponent)) is None


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda t: t._replace(reward=t.reward[0]), "reward must be float32"),
        (lambda t: t._replace(reward=t.reward / 0), "must be finite"),
        (lambda t: t._replace(terminated=jnp.array(False)), "must end within"),
        (lambda t: t._replace(obs=t.obs._replace(mask=~t.obs.mask)), "must have a legal action"),
        (lambda t: t._replace(obs=t.obs._replace(agents=0 * t.obs.agents)), r"observe\(state\) must equal"),
    ],
)
def test_the_check_names_a_broken_promise(spoil, problem):
    class Broken(Higher):
        def step(self, state, action, key):
            state, timestep = super().step(state, action, key)
            return state, spoil(timestep)

    with pytest.raises(InputError, match=problem):
        envs.check(Broken())


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda t, time: t._replace(reward=t.reward + 1), "must pay no more reward"),
        (lambda t, time: t._replace(terminated=time == 3), "must stay terminated or truncated"),
    ],
)
def test_a_game_that_goes_on_after_its_end_fails_the_check_but_may_train(spoil, problem):
    class Restless(Higher):
        def step(self, state, action, key):
            state, timestep = super().step(state, action, key)
            return state, spoil(timestep, state["time"])

    with pytest.raises(InputError, match=problem):
        envs.check(Restless())
    conformance.check_for_training(Restless())


@pytest.mark.parametrize(
    "bounds",
    [
        *((-jnp.inf, jnp.inf), (0, np.inf), (np.nan, 1), (1, -1), (2, 2), (-3e38, 3e38), (1, 1 + 1e-12)),
        *(None, 1.0, (0, 1, 2), ("0", "1"), ((0, 0), (1, 2)), (0, (1, 2))),
    ],
    ids=str,
)
def test_continuous_actions_need_a_finite_range(bounds):
    with pytest.raises(InputError, match=r"spec\.bounds is .* Give bounds=\(-1\.0, 1\.0\)"):
        envs.Spec((0,), (), 1, 1, envs.Observation(None, None, None, None), bounds)


def test_bounds_may_be_any_two_numbers():
    spec = envs.Spec((0,), (), 1, 1, envs.Observation(None, None, None, None), np.array([10, 30]))
    assert spec.bounds == (10.0, 30.0)


def test_the_home_teams_players_come_first():
    """Networks that learned both teams rely on it, to play that one alone."""
    with pytest.raises(InputError, match="home team's players must come first"):
        envs.check(type("Away", (Higher,), {"home_team": 1})())


def test_versus_plays_either_seat_against_the_script():
    env, keys = envs.Versus(Higher(length=1), "random"), jax.random.split(jax.random.key(0), 3000)
    envs.check(env)
    state, _ = jax.vmap(env.reset)(keys)
    _, timestep = jax.vmap(env.step)(state, jnp.full((3000, 1), 2), keys[::-1])
    assert state.seat.mean() == pytest.approx(0.5, abs=0.04)
    for seat in (0, 1):
        rewards = np.asarray(timestep.reward)[state.seat == seat]
        assert (rewards.min(), rewards.mean()) == (0, pytest.approx(0.5, abs=0.05))


def test_random_actions_are_uniform_over_the_legal_ones():
    mask = jnp.broadcast_to(jnp.array([False, True, False, True, True, False]), (30_000, 6))
    shares = np.bincount(random_action(mask, jax.random.key(0)), minlength=6) / 30_000
    assert shares == pytest.approx(np.array(mask[0]) / 3, rel=0.04)


def test_one_side_of_a_game_keeps_its_version_and_layout(monkeypatch):
    game = jaxmarl.make("arena_tiny")
    monkeypatch.setattr(type(game), "version", 7)
    side = envs.Versus(game, "idle")
    assert (side.version, side.observation_layout) == (7, game.observation_layout)
    assert side.observation_layout is not None
