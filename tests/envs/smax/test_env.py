from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl
from jaxmarl import InputError
from jaxmarl.envs.smax.state import EAST, NORTH, STOP, WEST

KEY = jax.random.key(0)
APART = [(10, 16), (5, 5), (5, 25), (14, 16), (27, 5), (27, 25)]


def battle(places=APART, name="smax_3m", health=None, **options):
    env = jaxmarl.make(name, opponent=None, **options)
    state, _ = jax.jit(env.reset)(KEY)
    x, y = jnp.array(places, jnp.float32).T
    health = state.units.health if health is None else jnp.array(health, jnp.float32)
    return env, state._replace(units=state.units._replace(x=x, y=y, health=health))


def step(env, state, *action):
    return jax.jit(env.step)(state, jnp.array(action), KEY)


@pytest.mark.parametrize(
    ("name", "sizes"), [("3m", (3, 75, 72, 8)), ("2s3z", (5, 127, 120, 10)), ("5m_vs_6m", (5, 140, 132, 11))]
)
def test_the_sizes_are_jaxmarls(name, sizes):
    spec = jaxmarl.make(f"smax_{name}").spec
    assert (*spec.observation.agents.shape, spec.observation.world.shape[1], spec.actions) == sizes
    assert spec.teams == 1


def test_a_step_worked_by_hand():
    env, state = battle()
    obs = jax.jit(env.observe)(state)
    assert obs.mask[np.array([0, 3])].tolist() == [[1, 1, 1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 1, 0, 0, 1]]
    seen = {int(index): float(obs.agents[0, index]) for index in np.flatnonzero(obs.agents[0])}
    assert seen == pytest.approx({26: 1, 27: 4 / 9, 33: 1, 65: 1, 66: 0.3125, 67: 0.5, 69: 1})

    state, timestep = step(env, state, 5, NORTH, EAST, 7, STOP, STOP)
    assert state.units.health.tolist() == [36, 45, 45, 36, 45, 45]
    assert (state.units.y[1], state.units.x[2], state.units.cooldown[1]) == pytest.approx((6.575, 6.575, -0.5))
    assert timestep.reward.tolist() == pytest.approx([1 / 15] * 6)
    assert timestep.obs.agents[0, 31] == 1


def test_the_limit_truncates_and_a_win_terminates_and_both_dying_is_a_draw():
    env, state = battle(health=[9, 0, 0, 9, 0, 0], max_steps=2)

    def outcome(state, ours, theirs):
        state, timestep = step(env, state, ours, STOP, STOP, theirs, STOP, STOP)
        return bool(timestep.terminated), bool(timestep.truncated), *timestep.info["win_rate"][::3].tolist()

    last = state._replace(time=jnp.int32(1))
    assert outcome(state, STOP, STOP) == (False, False, 0, 0)
    assert outcome(last, STOP, STOP) == (False, True, 0, 0)
    assert outcome(last, 5, STOP) == (True, False, 1, 0)
    assert outcome(state, STOP, 7) == (True, False, 0, 1)
    assert outcome(state, 5, 7) == (True, False, 0, 0)


def test_odd_places_and_actions_stay_finite_and_do_nothing():
    env, state = battle([(10, 16), (10, 16), (1, 5), (14, 16), (27, 5), (27, 25)])
    after, timestep = step(env, state, 99, -3, WEST, 8, 6, STOP)
    assert after.units.health.tolist() == [45, 45, 0, 45, 45, 45]
    assert after.units.x.tolist() == [10, 10, 0, 14, 27, 27]
    assert timestep.obs.active.tolist() == [1, 1, 0, 1, 1, 1]
    assert np.abs(timestep.obs.agents).max() <= 1


def test_the_world_can_be_normalised_and_each_team_comes_first_in_its_own():
    env, state = battle(name="smax_3m", enemies="2 marines, hydralisk", normalize_state=True)
    world = jax.jit(env.observe)(state._replace(units=state.units._replace(cooldown=jnp.full(6, -9.0)))).world
    assert world[0, :10].tolist() == [1, 10 / 32, 0.5, 0, 1, 0, 0, 0, 0, 0]
    assert world[1, :10].tolist() == [1, 27 / 32, 25 / 32, 0, 0, 0, 0, 0, 0, 1]
    assert world[:, 60:].tolist() == [[0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("options", "actions"), [({}, {6}), ({"attack_mode": "random"}, {6, 7}), ({"enemy_shoots": False}, {WEST})]
)
def test_the_scripts_options(options, actions):
    env, state = battle([(10, 16), (12, 16), (5, 25), (14, 16), (27, 5), (27, 25)], **options)
    script = env.scripts["script"]
    act = jax.jit(jax.vmap(lambda key: script.act(script.initial_memory, state, key)[1][3]))
    assert set(act(jax.random.split(KEY, 64)).tolist()) == actions


@pytest.mark.slow
@pytest.mark.parametrize(("allies", "enemies"), [(5, 2), (1, 1), (2, 5)])
def test_unequal_teams(allies, enemies):
    env = jaxmarl.make("smax_smacv2_5_units", allies=f"{allies} random", enemies=f"{enemies} random")
    jaxmarl.envs.check(env)
    state, obs = jax.jit(jax.vmap(env.reset))(jax.random.split(KEY, 64))
    assert obs.agents.shape == (64, allies, 13 * (allies + enemies) - 3)
    assert not obs.mask[..., 5 + enemies :].any()
    assert all(len(set(x.tolist())) == allies + enemies for x in state.game.units.x)
    assert len(set(state.game.units.kind[:, -1].tolist())) == 6


@pytest.mark.parametrize(
    "line_up", ["[2 stalkers, 3 zealots]", "2 Stalkers, 3 x zealot", "[stalker, stalker, 3zealots, 0 marines]"]
)
def test_a_line_up_as_people_write_it(line_up):
    Path("mine.yaml").write_text(f"allies: {line_up}\nenemies:\n  - 2 stalkers\n  - 3 zealots\n")
    assert jaxmarl.make("mine.yaml") == jaxmarl.make("smax_2s3z")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("smax_3z", {}, "Unknown environment 'smax_3z'. Did you mean 'smax_3"),
        ("2s3z", {}, "Did you mean 'smax_2s3z'"),
        ("smax_3m", {"allies": ["2 zelots"]}, "no unit 'zelot'; choose from marine, .* zealot"),
        ("smax_3m", {"allies": []}, "from 1 to 64 units"),
        ("smax_3m", {"enemies": ["999999999 marines"]}, "from 1 to 64 units"),
        ("smax_3m", {"enemies": ["-1 marine"]}, "a count and a kind"),
        ("smax_3m", {"allies": {"marine": 3}}, "write a line-up as a list"),
        ("two_step", {"opponent": "random"}, "two teams"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        jaxmarl.make(name, **options)
