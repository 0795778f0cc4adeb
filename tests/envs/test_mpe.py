"""The particle tasks, against the real mpe2."""

import importlib

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl
from jaxmarl import InputError
from jaxmarl.envs.interface import any_action
from jaxmarl.envs.mpe import World
from jaxmarl.envs.mpe.tasks import straying

KEY = jax.random.key(0)
ORACLES = {
    "spread": "simple_spread_v4",
    "speaker_listener": "simple_speaker_listener_v4",
    "reference": "simple_reference_v3",
    "adversary": "simple_adversary_v3",
    "tag": "simple_tag_v4",
}
VARIANTS = [
    ("spread", {"agents": 5, "local_ratio": 0.2}, {"N": 5, "local_ratio": 0.2}),
    ("spread", {"agents": 1}, {"N": 1}),
    ("reference", {"local_ratio": 0.9, "max_steps": 7}, {"local_ratio": 0.9, "max_cycles": 7}),
    ("adversary", {"agents": 4}, {"N": 4}),
    ("tag", {"agents": 2, "adversaries": 2, "obstacles": 0}, {"num_good": 2, "num_adversaries": 2, "num_obstacles": 0}),
]


def shared_world(theirs, like):
    """mpe2's world as ours, after rounding it to float32 so that both start from the very same numbers."""
    for entity in theirs.entities:
        entity.state.p_pos = np.float64(np.float32(entity.state.p_pos))
        entity.state.p_vel = np.float64(np.float32(entity.state.p_vel))
    goals = (getattr(agent, "goal_b", None) if like.message is not None else agent.goal_a for agent in theirs.agents)
    return World(
        np.float32([entity.state.p_pos for entity in theirs.entities]),
        np.float32([agent.state.p_vel for agent in theirs.agents]),
        None if like.message is None else np.float32([agent.state.c for agent in theirs.agents]),
        None if like.goal is None else np.int32([theirs.landmarks.index(next(goals)) for _ in like.goal]),
    )


def recorded_steps(oracle, env, episodes):
    """Random play in mpe2. Every other episode starts crowded, so that bodies meet, and holds each action longer."""
    blank, rng = jax.device_get(jax.jit(env.reset)(KEY)[0]), np.random.default_rng(0)
    spec, world = env.spec, oracle.unwrapped.world
    for episode in range(episodes):
        oracle.reset(seed=episode)
        names, crowded = oracle.agents, episode % 2
        for entity in world.entities:
            entity.state.p_pos *= 0.3 if crowded else 1
        for time in range(spec.max_steps):
            if time % (8 if crowded else 1) == 0:
                action = (
                    rng.random(spec.action.shape, np.float32) if spec.continuous else rng.integers(spec.action_sizes)
                )
            state = blank._replace(world=shared_world(world, blank.world), time=np.int32(time))
            real = (
                [each[:size] for each, size in zip(action, spec.action_sizes, strict=True)]
                if spec.continuous
                else action
            )
            seen, reward, terminated, truncated, _ = oracle.step(dict(zip(names, real, strict=True)))
            yield (
                state,
                action,
                {
                    "agents": [
                        np.pad(seen[name], (0, max(spec.observation_sizes) - len(seen[name]))) for name in names
                    ],
                    "global": oracle.state(),
                    "reward": [reward[name] for name in names],
                    "position": [entity.state.p_pos.copy() for entity in world.entities],
                    "velocity": [agent.state.p_vel.copy() for agent in world.agents],
                    "ending": [any(terminated.values()), all(truncated.values())],
                },
            )


def assert_agrees(task, continuous, ours, theirs):
    env = jaxmarl.make(f"mpe_{task}", continuous_actions=continuous, **ours)
    oracle = importlib.import_module(f"mpe2.{ORACLES[task]}").parallel_env(continuous_actions=continuous, **theirs)
    spaces = [(oracle.observation_space(name), oracle.action_space(name)) for name in oracle.possible_agents]
    assert env.spec.observation_sizes == tuple(seen.shape[0] for seen, _ in spaces)
    assert env.spec.action_sizes == tuple(space.shape[0] if continuous else space.n for _, space in spaces)

    states, actions, expected = zip(*recorded_steps(oracle, env, episodes=20), strict=True)
    states = jax.tree.map(lambda *leaves: np.stack(leaves), *states)
    after, timestep = jax.jit(jax.vmap(env.step, (0, 0, None)))(states, np.stack(actions), KEY)
    found = {
        "agents": timestep.obs.agents,
        "global": timestep.obs.world[:, -1],
        "reward": timestep.reward,
        "position": after.world.position,
        "velocity": after.world.velocity,
        "ending": np.stack([timestep.terminated, timestep.truncated], -1),
    }
    for name, values in found.items():
        np.testing.assert_allclose(values, [step[name] for step in expected], atol=1e-5, rtol=0, err_msg=name)
    return timestep


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("task", ORACLES)
def test_every_step_agrees_with_mpe2(task, continuous):
    timestep = assert_agrees(task, continuous, {}, {})
    for contacts in {"collisions", "touches"} & timestep.info.keys():
        assert np.count_nonzero(timestep.info[contacts][:, 0]) >= 10


@pytest.mark.slow
@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize(("task", "ours", "theirs"), VARIANTS)
def test_other_sizes_agree_with_mpe2(task, ours, theirs, continuous):
    assert_agrees(task, continuous, ours, theirs)


# Returns of uniformly random play in mpe2, with their standard errors.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("spread", {"return": (-27.0, 0.3)}),
        ("speaker_listener", {"return": (-41.3, 1.4)}),
        ("reference", {"return": (-28.1, 0.4)}),
        ("adversary", {"adversary_return": (-29.5, 0.9), "good_return": (8, 1.1)}),
        ("tag", {"adversary_return": (4.9, 0.9), "good_return": (-17.5, 1.4)}),
    ],
)
def test_random_play_from_our_own_starts_earns_what_it_does_in_mpe2(task, expected):
    env, games = jaxmarl.make(f"mpe_{task}"), 4000

    def advance(carry, key):
        state, timestep = jax.vmap(env.step, (0, 0, None))(carry[0], any_action(env.spec, carry[1], key), key)
        return (state, timestep.obs), timestep._replace(obs=None)

    start = jax.jit(jax.vmap(env.reset))(jax.random.split(KEY, games))
    _, played = jax.lax.scan(advance, start, jax.random.split(jax.random.key(1), 25))
    figures = {name: values[-1] for name, values in played.info.items()} | {"return": played.reward.sum(0)}
    for name, (mean, error) in expected.items():
        assert figures[name].mean() == pytest.approx(mean, abs=3 * error)
    world = start[0].world
    assert np.abs(world.position).max((0, 2))[[0, -1]] == pytest.approx([1, 0.9 if task == "tag" else 1], abs=0.01)
    if world.goal is not None:
        landmarks = world.position.shape[1] - env.spec.players
        counts = np.unique(world.goal, axis=0, return_counts=True)[1]
        assert counts == pytest.approx([games / len(counts)] * landmarks ** world.goal.shape[1], rel=0.15)


def test_two_steps_of_spread_by_hand():
    env = jaxmarl.make("mpe_spread")
    state, step = env.reset(KEY)[0], jax.jit(env.step)
    position = jnp.array([[0, 0], [0.2, 0], [1, 1], [0, 0], [0.2, 0.3], [1, 0.6]])
    state, timestep = step(state._replace(world=state.world._replace(position=position)), np.array([0, 0, 2]), KEY)
    assert state.world.velocity[:, 0].tolist() == pytest.approx([-1, 1, 0.5])
    assert timestep.reward.tolist() == pytest.approx([-0.85, -0.85, -0.35])
    state, timestep = step(state, np.array([0, 0, 2]), KEY)
    assert state.world.position[:3, 0].tolist() == pytest.approx([-0.1, 0.3, 1.05])
    assert timestep.reward.tolist() == pytest.approx([-0.409670] * 3, abs=1e-6)
    assert (timestep.info["collisions"][0], timestep.info["distance"][0]) == pytest.approx((1, 0.81934), abs=1e-5)


def test_the_prey_pays_for_straying():
    assert straying(jnp.array([0.5, -0.95, 1.5, 3, 1e30])).tolist() == pytest.approx([0, 0.5, np.e, 10, 10], abs=1e-5)


@pytest.mark.parametrize("task", ["spread", "tag"])
def test_bodies_at_one_point_feel_no_force(task):
    env = jaxmarl.make(f"mpe_{task}")
    state = jax.tree.map(jnp.zeros_like, jax.eval_shape(env.reset, KEY)[0])
    state, timestep = jax.jit(env.step)(state, jnp.zeros_like(env.spec.action), KEY)
    assert not state.world.velocity.any()
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(timestep))


def test_continuous_actions_are_clipped_and_unknown_discrete_ones_do_nothing():
    env = jaxmarl.make("mpe_reference", continuous_actions=True)
    state, step = env.reset(KEY)[0], jax.jit(env.step)
    wild = np.resize(np.float32([-np.inf, 1e30, -3, np.inf]), (2, 15))
    jax.tree.map(np.testing.assert_array_equal, step(state, wild, KEY), step(state, wild.clip(0, 1), KEY))
    after, _ = jax.jit(jaxmarl.make("mpe_reference").step)(state, np.array([-1, 52]), KEY)
    jax.tree.map(np.testing.assert_array_equal, after.world, state.world)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("mpe_speaker_listener", {"agents": 3}, "speaker_listener has no setting 'agents'"),
        ("mpe_spread", {"agents": 33}, "less than or equal to 32"),
        ("mpe_spread", {"continuous": True}, "Did you mean 'continuous_actions'"),
        ("mpe_spread", {"opponent": "random"}, "needs an environment with two teams"),
    ],
)
def test_bad_settings_are_refused(name, settings, message):
    with pytest.raises(InputError, match=message):
        jaxmarl.make(name, **settings)


def test_one_side_has_its_own_sizes():
    spec = jaxmarl.make("mpe_adversary", opponent="random", continuous_actions=True).spec
    assert (spec.observation_sizes, spec.action.shape, spec.bounds) == ((8,), (1, 5), (0, 1))
