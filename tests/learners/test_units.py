"""With normalisers, a game's units make no difference to any learner."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import trained
from probes import KEY, Probe, columns, each_learner, small

from jaxmarl.envs import Observation, Spec
from jaxmarl.learners import normalizers
from jaxmarl.options import options
from jaxmarl.runs.composing import compose
from jaxmarl.selfplay import population

ITERATIONS = 300
SCALES = [(1e4, 1e-3), (1e-3, 1e4)]  # of observations, and of rewards


@options
class Measured(Probe):
    """Action 1 pays if the tag is over a half, and action 0 if not. What shows that is far from 0."""

    length: int = 2
    seen_in: float = 1.0
    paid_in: float = 1.0

    def sees(self, tag, time):
        return self.seen_in * columns(20 + jnp.sign(tag - 0.5) + 0 * self.everyone, time, 3.0, 0.0)

    def earns(self, tag, time, action):
        return self.paid_in * jnp.mean(action == (tag > 0.5)) * jnp.ones(len(self.everyone))


def normalised(name):
    if name in ("reinforce", "alice_bob"):
        return {"normalize_observations": True, "normalize_returns": "batch"}
    return {"normalize_observations": True, "normalize_rewards": True}


def first_moves(learner, env, shared):
    policy, obs = learner.policy(shared), jax.vmap(env.observe)(columns(jnp.array([0.25, 0.75]), 0))
    carry = policy.initial_carry((2,))
    return policy.act_greedily(carry, obs, KEY)[1], policy.explain(carry, obs)[1].value


@pytest.mark.slow
@each_learner(without=("ppo-", "qmix-", "reinforce-", "league", "vdn", "ddpg"))
def test_each_learner_finds_the_best_actions_in_any_units_and_reports_values_in_them(name):
    seen_in, paid_in = SCALES[name in ("mappo", "iql", "alice_bob")]
    more = {"epsilon": {"linear": [0.5, 0], "steps": 200 * 120}} if name == "iql" else {}
    units = {"seen_in": seen_in, "paid_in": paid_in}
    learner, env = small(name, Measured, units, gamma=0.5, lr=0.005, **normalised(name), **more)
    action, value = jax.jit(lambda shared: first_moves(learner, env, shared))(trained(learner, ITERATIONS)[0])
    np.testing.assert_array_equal(action.T, [[0, 1]] * env.spec.players)
    if "normalize_rewards" in normalised(name):
        np.testing.assert_allclose(value / paid_in, 1.5, atol=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(("seen_in", "paid_in"), SCALES)
def test_so_does_a_population(seen_in, paid_in):
    env = Measured(agents=1, teams=2, length=1, seen_in=seen_in, paid_in=paid_in)
    learner = population.make(env, population.Config(size=2, normalize_observations=True))
    action, _ = first_moves(learner, env, trained(learner, 100)[0])
    np.testing.assert_array_equal(action.T, [[0, 1]] * 2)


def test_rewards_are_divided_by_the_size_of_those_that_were_paid():
    scale = normalizers.NO_REWARDS
    assert normalizers.reward_unit(scale) == 1
    for rewards in ([0.0, 0.0], [0.0, 3.0, 0.0], [-4.0, 4.0, 4.0]):
        scale = normalizers.with_rewards(scale, jnp.array(rewards), None)
    assert normalizers.reward_unit(scale) == pytest.approx(np.sqrt((9 + 3 * 16) / 4))


def test_each_kind_of_player_is_standardised_apart_and_the_inactive_are_left_out():
    rows = np.array([[1e-6, 7.0], [3e-6, 7.0], [1e9, 1e9]], np.float32)
    agents = np.stack([rows, 1e9 * rows], axis=1)  # [3 games, 2 players, 2 features]
    obs = Observation(agents, None, None, np.array([[True] * 2, [True] * 2, [False] * 2]))
    spec = Spec((0, 0), (), 1, 1, jax.tree.map(lambda leaf: leaf[0], obs), real_features=(2, 1))
    seen = normalizers.standard_agents(agents, normalizers.first_statistics(spec, True, obs, None), spec)
    np.testing.assert_allclose(seen[:2], [[[-1, 0]] * 2, [[1, 0]] * 2], atol=1e-5)


@pytest.mark.parametrize("algo", ["ppo", "mappo", "qmix", "vdn", "iql", "maddpg", "ddpg", "reinforce", "alice_bob"])
def test_each_general_recipe_normalises(algo):
    config = compose({"algo": algo, "env": "probes:Probe"}).algo
    assert config.normalize_observations
    assert getattr(config, "normalize_rewards", None) or config.normalize_returns == "batch"


def test_a_recipe_leaves_the_scale_to_whoever_sets_it_by_hand():
    config = compose({"algo": {"name": "maddpg", "reward_scale": 1e-3}, "env": "probes:Probe"})
    assert (config.algo.normalize_rewards, config.algo.normalize_observations) == (False, True)
    assert "algo.normalize_rewards=true" in config.notes[0]
