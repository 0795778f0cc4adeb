"""Games whose players are paid apart, or alike."""

import jax
import pytest
from helpers import trained
from probes import KEY, each_learner, small

import jaxmarl
from jaxmarl import InputError
from jaxmarl.base.options import options
from jaxmarl.learners import qmix
from jaxmarl.learners.probes import Probe, columns
from jaxmarl.rl import rewards


@options
class Dilemma(Probe):
    """Action 1 earns its player 1, and costs each other player 3. It is best for each, and worst for all."""

    length: int = 1

    def sees(self, tag, time):
        return columns(self.everyone == 0, self.everyone == 1, 0, 1)

    def earns(self, tag, time, action):
        return 4 * action - 3 * action.sum() + self.everyone


@options
class LateBonus(Probe):
    """Alike, until a step that comes after random play has been cut off."""

    length: int = rewards.MOST_STEPS + 2

    def earns(self, tag, time, action):
        return 1.0 + (time > rewards.MOST_STEPS) * self.everyone


def learned_moves(learner, env):
    def play(shared):
        policy = learner.policy(shared)
        obs = jax.vmap(env.reset)(KEY[None])[1]
        return policy.act_greedily(policy.initial_carry((1,)), obs, KEY)[1][0]

    return jax.jit(play)(trained(learner, 200)[0]).tolist()


@pytest.mark.slow
@each_learner(without=("ppo-", "qmix", "vdn", "pqn", "happo", "reinforce-", "league", "alice_bob"))
def test_independent_learners_learn_from_each_players_own_reward(name):
    assert learned_moves(*small(name, Dilemma, lr=0.01)) == [1, 1]


@pytest.mark.slow
def test_pqn_without_a_mixer_can_learn_from_each_players_own_reward():
    assert learned_moves(*small("pqn", Dilemma, lr=0.01, mixer="iql", common_reward=False)) == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "teams", "moves"), [*((name, 1, [0, 0]) for name in ("iql", "vdn", "pqn", "happo")), ("iql", 2, [1, 1])]
)
def test_a_common_reward_is_the_mean_over_a_players_own_team(name, teams, moves):
    game = {"teams": teams, "agents": 2 // teams}
    assert learned_moves(*small(name, Dilemma, game, lr=0.01, common_reward=True)) == moves


@pytest.mark.slow
def test_qmix_gives_the_seats_of_a_cooperative_table_different_parts():
    env = jaxmarl.make("rps", payoff=[[[0, 0], [3, 3]], [[3, 3], [0, 0]]], noise_dim=0)
    config = qmix.Config(recurrent=False, hidden=16, optimizer="adam", lr=0.003, updates=4, epsilon=0.3)
    assert sorted(learned_moves(qmix.make(env, config), env)) == [0, 1]


def test_a_mixer_refuses_players_who_are_paid_apart():
    with pytest.raises(InputError, match=r"VDN needs one reward for all .* algo=iql, or add algo.common_reward=true"):
        small("vdn", Dilemma)
    with pytest.raises(InputError, match=r"QMIX needs one reward for all .* env.opponent=random"):
        small("qmix", Dilemma, {"teams": 2, "agents": 1}, common_reward=True)


@pytest.mark.slow
def test_a_difference_that_only_training_meets_is_a_fault():
    learner, _ = small("vdn", LateBonus, rollout_steps=101, buffer_size=16)
    (name,) = learner.faults
    assert (trained(learner, 2)[2][name].total > 0).tolist() == [False, True]
