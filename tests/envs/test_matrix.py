import itertools
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import stats

import jaxmarl
from jaxmarl import InputError

KEY = jax.random.key(0)


def test_rock_paper_scissors():
    env = jaxmarl.make("rps")
    state, obs = env.reset(KEY)
    assert obs.agents.shape == (2, 10)
    assert np.array_equal(*obs.agents)
    moves = np.array(list(itertools.product(range(3), repeat=2)))
    _, timestep = jax.vmap(env.step, (None, 0, None))(state, moves, KEY)
    first = np.array([0, 1, -1])[(moves[:, 0] - moves[:, 1]) % 3]
    assert timestep.reward.T.tolist() == [first.tolist(), (-first).tolist()]
    assert timestep.terminated.all()


def test_the_noise_is_independent_and_standard_normal():
    noise = np.asarray(jax.vmap(jaxmarl.make("rps", noise_dim=5).reset)(jax.random.split(KEY, 20_000))[0])
    np.testing.assert_allclose(np.cov(noise.T), np.eye(5), atol=0.04)
    assert stats.kstest(noise.ravel(), "norm").pvalue > 0.01


def test_a_file_gives_any_table_and_unequal_seats_are_shown():
    Path("game.yaml").write_text(
        "payoff:\n  - [[3, 1], [0, 5], [2, -2]]\n  - [[5, 0], [1, 1e1], [0, 0]]\nnoise_dim: 0\n"
    )
    env = jaxmarl.make("game.yaml")
    state, obs = env.reset(KEY)
    assert obs.agents.tolist() == [[0, 1, 0], [0, 0, 1]]
    assert obs.mask.tolist() == [[True, True, False], [True, True, True]]
    assert env.step(state, [1, 1], KEY)[1].reward.tolist() == [1, 10]
    assert env.step(state, [0, 2], KEY)[1].reward.tolist() == [2, -2]
    assert list(env.scripts) == ["random", "0", "1"]


def test_a_table_may_be_typed_in_aligned_columns():
    Path("game.yaml").write_text("payoff:\n  - [ 0,-1, 1]\n  - [ 1, 0,-1]\n  - [-1, 1, 0]\n")
    assert jaxmarl.make("game.yaml") == jaxmarl.make("rps")


def test_each_action_is_an_opponent():
    env = jaxmarl.make("rps", opponent="Scissors")
    assert [env.step(env.reset(KEY, seat=seat)[0], [0], KEY)[1].reward[0] for seat in (0, 1)] == [1, 1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"payoff": [[0, 1], [1]]}, "row 2 has 1 cells and row 1 has 2"),
        ({"payoff": [0, 1, 1, 0]}, "a row for each action"),
        ({"payoff": [[0, 1]]}, "1 x 2, and each player needs from 2 to 32"),
        ({"payoff": [[0, [1, 2]], [1, 0]]}, "some cells are numbers"),
        ({"payoff": [[[0, 1, 2]] * 2] * 2}, "a pair of both"),
        ({"payoff": [["(3", "3)"], ["(0", "5)"]]}, "in square brackets"),
        ({"payoff": [[0, "nan"], [1, 0]]}, "a payoff is a number"),
        ({"actions": ["heads", "tails"]}, "payoff is 3 x 3, but actions has 2 names"),
        ({"actions": ["a", "b", "random"]}, "'random' is already taken"),
        ({"actions": [["a", "b", "c"], ["d", "e", "f"]]}, "one list of names"),
        ({"actions": [True, False, "maybe"]}, "in quotes"),
    ],
)
def test_a_bad_table_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        jaxmarl.make("rps", **settings)
