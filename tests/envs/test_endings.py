"""A game that has ended stays ended in the same way, and pays nothing more."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl
from jaxmarl.envs import clock, matrix
from jaxmarl.envs.interface import any_action
from jaxmarl.envs.smax.state import EAST, FIRST_ATTACK
from jaxmarl.envs.tennis import physics

KEY = jax.random.key(0)


def played(env, steps, choose=any_action):
    """Timesteps, [games, steps, ...], with no regard for endings."""

    def advance(carry, key):
        state, obs = carry
        state, timestep = env.step(state, choose(env.spec, obs, key), key)
        return (state, timestep.obs), timestep

    def play(key):
        return jax.lax.scan(advance, env.reset(key), jax.random.split(key, steps))[1]

    return jax.device_get(jax.jit(jax.vmap(play))(jax.random.split(KEY, 16)))


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("cartpole", {"max_steps": 20}),
        ("rps", {"opponent": "rock"}),
        slow("acrobot", {"max_steps": 20}),
        slow("mountain_car", {"max_steps": 20}),
        slow("two_step", {}),
        slow("tennis", {"max_steps": 15}),
        slow("lightkey", {"width": 3, "height": 3, "keep_solved_starts": True, "max_steps": 20}),
        slow("mpe_tag", {"opponent": "random"}),
        slow("smax_3m", {"max_steps": 15}),
        slow("arena_tiny_2v2", {"max_ticks": 200, "reward": {"step_penalty": 1}}),
        slow("gymnax:CartPole-v1", {"params": {"max_steps_in_episode": 20}}),
    ],
)
def test_nothing_follows_the_end(name, changes):
    if name.startswith("gymnax"):
        pytest.importorskip("gymnax")
    steps = played(jaxmarl.make(name, **changes), 60)
    had_ended = np.logical_or.accumulate(steps.ended, axis=1)[:, :-1]
    assert had_ended[:, 30].all()
    assert steps.reward.any()
    assert not steps.reward[:, 1:][had_ended].any()
    for flag in (steps.terminated, steps.truncated):
        assert (flag[:, 1:] == flag[:, :-1])[had_ended].all()


def test_a_won_battle_totals_two_however_long_it_is_stepped():
    def charge(spec, obs, key):
        attacks = obs.mask[:, FIRST_ATTACK:]
        return jnp.where(attacks.any(-1), FIRST_ATTACK + attacks.argmax(-1), EAST)

    env = jaxmarl.make("smax_3m", allies="marine", enemies="marine", enemy_shoots=False)
    steps = played(env, 60, charge)
    won = steps.info["win_rate"].any((1, 2))
    assert won.any()
    np.testing.assert_allclose(steps.reward[won].sum(1), 2, atol=1e-5)


@pytest.mark.parametrize(
    ("over_at", "terminated", "truncated"),
    [({2}, [0, 1, 1, 1, 1], [0] * 5), ({3}, [0, 0, 1, 1, 1], [0] * 5), ({4}, [0] * 5, [0, 0, 1, 1, 1])],
)
def test_the_first_ending_stands_whatever_the_rules_say_later(over_at, terminated, truncated):
    time, ticks = jnp.int32(0), []
    for step in range(1, 6):
        ticks.append(clock.tick(time, step - 1 in over_at, step in over_at, limit=3))
        time = ticks[-1].time
    assert [each.terminated for each in ticks] == terminated
    assert [each.truncated for each in ticks] == truncated
    assert [each.time for each in ticks if not each.had_ended] == list(range(1, min(*over_at, 3) + 1))


def test_the_physics_goes_on_for_alice_and_bob():
    short, long = (played(jaxmarl.make("mountain_car", max_steps=limit), 10) for limit in (2, 200))
    np.testing.assert_array_equal(short.obs.agents, long.obs.agents)


def test_a_played_matrix_game_keeps_its_noise_to_the_bit():
    noise = jnp.array([0.0, -0.0, 1e-12, -0.3, 5.8])
    played_once = matrix._as_played(noise)
    assert matrix._is_played(played_once)
    assert not matrix._is_played(noise[::-1])
    for state in (noise, played_once, matrix._as_played(played_once)):
        assert np.asarray(matrix._noise_in(state)).tobytes() == np.asarray(noise).tobytes()


@pytest.mark.slow
def test_a_ball_that_is_knocked_through_the_net_ends_the_game_for_good():
    env = jaxmarl.make("tennis")
    state = env.serve(-8, -0.6)
    through = state.court._replace(ball=state.court.ball._replace(x=jnp.float32(0.7), y=jnp.float32(-1.5)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(physics, "tick", lambda court, action: (through, jnp.zeros(2), jnp.array(True)))
        state, _ = env.step(state, jnp.zeros((2, 2)), KEY)
    assert not physics.is_dead(state.court.ball)
    _, timestep = env.step(state, jnp.zeros((2, 2)), KEY)
    assert timestep.terminated
