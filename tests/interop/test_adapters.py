import copy
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import each_environment, run, slow_except
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils.conversions import parallel_to_aec

from jaxmarl import InputError
from jaxmarl.interop.gymnasium import Env, VectorEnv
from jaxmarl.interop.pettingzoo import ParallelEnv

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("name", each_environment("mpe_speaker_listener", "tennis"))
def test_pettingzoo_accepts_it(name):
    env = ParallelEnv(name)
    parallel_api_test(env, num_cycles=400)
    parallel_seed_test(lambda: ParallelEnv(name))
    seen, _ = env.reset(seed=0)
    assert all(env.observation_space(agent).contains(seen[agent]) for agent in env.possible_agents)
    assert env.state_space.contains(env.state())


@pytest.mark.filterwarnings("ignore:.*(symmetric and normalized|unconventional shape|not the unwrapped)")
@pytest.mark.parametrize("name", each_environment("cartpole", "mpe_adversary"))
def test_gymnasium_accepts_it(name):
    env = gymnasium.make(f"jaxmarl/{name}-v1")
    check_env(env.unwrapped)
    _, info = env.reset(seed=0)
    action = env.action_space.sample(**{"mask": info["action_mask"]} if "action_mask" in info else {})
    assert env.observation_space.contains(env.step(action)[0])
    many = gymnasium.make_vec(f"jaxmarl/{name}-v1", 3)
    assert many.observation_space.contains(many.reset(seed=0)[0])
    assert many.observation_space.contains(many.step(many.action_space.sample())[0])


def test_each_agent_gets_its_own_action_and_reward():
    env = ParallelEnv("rps")
    env.reset(seed=0)
    _, rewards, terminated, truncated, _ = env.step({"player_1": 0, "player_0": 1})
    assert (rewards, env.agents) == ({"player_0": 1, "player_1": -1}, [])
    assert all(terminated.values())
    assert not any(truncated.values())


def test_unequal_agents_have_spaces_of_their_own_size():
    env = ParallelEnv("mpe_speaker_listener", continuous_actions=True, render_mode="rgb_array")
    sizes = [(env.observation_space(agent).shape, env.action_space(agent).shape) for agent in env.possible_agents]
    assert sizes == [((3,), (3,)), ((11,), (5,))]
    env.reset(seed=0)
    seen, *_ = env.step({"player_0": [0.1, 0.2, 0.3], "player_1": np.zeros(5)})
    np.testing.assert_allclose(seen["player_1"][-3:], [0.1, 0.2, 0.3])
    assert env.render().shape == (512, 512, 3)


def test_seeds_decide_the_games():
    env = Env("cartpole")
    first, again, onwards, other = (env.reset(seed=seed)[0].tolist() for seed in (0, 0, None, 2**40))
    assert first == again
    assert first not in (onwards, other)


def test_the_vector_restarts_each_game_on_the_step_after_its_end():
    many, ended, lengths = VectorEnv("cartpole", 16), np.zeros(16, bool), np.zeros(16)
    assert len(np.unique(many.reset(seed=np.int64(0))[0], axis=0)) == 16
    for _ in range(30):
        seen, reward, terminated, truncated, _ = many.step(np.ones(16, int))
        assert (reward == ~ended).all()
        assert (np.abs(seen[ended]) <= 0.05).all()
        assert (np.abs(seen[terminated, 2]) > 0.2).all()  # the last observation, and not the next game's first
        ended, lengths = terminated | truncated, lengths + terminated
    assert (lengths >= 2).all()


@pytest.mark.parametrize(
    ("make", "action"),
    [
        (lambda: Env("rps"), 0),
        (lambda: VectorEnv("two_step", 2), np.zeros((2, 2), int)),
        (lambda: ParallelEnv("two_step"), {"player_0": 1, "player_1": 0}),
    ],
    ids=["Env", "VectorEnv", "ParallelEnv"],
)
def test_a_copy_goes_on_from_the_same_point_by_itself(make, action):
    env = make()
    env.reset(seed=0)
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = env.step(action), env.reset()
    for other in copies:
        assert data_equivalence((other.step(action), other.reset()), expected, exact=True)


def test_wrappers_find_the_time_limit_and_may_shorten_it():
    env = gymnasium.wrappers.TimeAwareObservation(gymnasium.make("jaxmarl/cartpole-v1", max_steps=700))
    assert env.observation_space.high[-1] == 700
    many = gymnasium.make_vec("jaxmarl/cartpole-v1", 2, max_episode_steps=2)
    many.reset(seed=0)
    assert [many.step(np.zeros(2, int))[3].all() for _ in range(5)] == [False, True, False, False, True]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rps", "tennis"])
def test_it_can_be_played_in_turns(name):
    api_test(parallel_to_aec(ParallelEnv(name)), num_cycles=100)


WORKERS = """
import sys, gymnasium, jaxmarl.interop.gymnasium
gymnasium.make("jaxmarl/cartpole-v1").reset()
many = gymnasium.make_vec("jaxmarl/cartpole-v1", 2, "async", vector_kwargs={"context": sys.argv[1]})
gymnasium.logger.min_level = 100
try:
    many.reset(seed=0)
    print(many.step(many.action_space.sample())[1])
except jaxmarl.InputError as error:
    print(error)
many.close(terminate=True)
"""


@pytest.mark.parametrize("method", slow_except(["spawn", "forkserver", "fork"], "fork"))
def test_workers_play_unless_they_are_forked_from_a_running_jax(method):
    output, _ = run([sys.executable, "-W", "ignore", "-c", WORKERS, method])
    assert ('Start workers by "spawn"' if method == "fork" else "[1. 1.]") in output


@pytest.mark.slow
def test_a_fork_is_noticed_even_if_the_adapter_is_imported_after_it():
    code = """
import os, signal, jax, jaxmarl
jax.numpy.zeros(1).block_until_ready()
if os.fork():
    os.wait()
else:
    signal.alarm(60)
    from jaxmarl.interop.pettingzoo import ParallelEnv
    try:
        ParallelEnv("rps").reset()
    except jaxmarl.InputError as error:
        print(error, flush=True)
    os._exit(0)
"""
    assert '"spawn"' in run([sys.executable, "-c", code])[0]


def test_mistakes_are_named():
    env, parallel = Env("cartpole"), ParallelEnv("rps")
    with pytest.raises(InputError, match="Call reset first"):
        env.step(0)
    env.reset()
    parallel.reset()
    mistakes = {
        "not in Discrete": lambda: env.step(2),
        "is 0.9, which": lambda: env.step(0.9),
        "is 'left', which": lambda: env.step("left"),
        "For self-play": lambda: Env("rps", opponent="self"),
        "player_1 has no action": lambda: parallel.step({"player_0": 0}),
        "no render_mode 'human'": lambda: Env("cartpole", render_mode="human"),
        "takes no options": lambda: env.reset(options={"low": 0}),
        "Ask for 1 to": lambda: VectorEnv("cartpole", 10**9),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(InputError, match=message):
            mistake()


def test_a_missing_extra_names_its_install_command():
    code = """
import importlib, sys
for name in ("gymnasium", "gymnax", "pettingzoo"):
    sys.modules[name] = None
    try:
        importlib.import_module(f"jaxmarl.interop.{name}")
    except ImportError as error:
        print(str(error).rpartition("Run: ")[2])
"""
    assert run([sys.executable, "-c", code])[0] == "pip install gymnasium\npip install gymnax\npip install pettingzoo\n"
