"""Memory for players who see lists of entities."""

from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from probes import KEY

import jaxmarl
from jaxmarl import InputError
from jaxmarl.base.options import options
from jaxmarl.config import composing, config
from jaxmarl.config.algorithms import ALGORITHMS
from jaxmarl.envs import Environment, Observation, Spec, TimeStep
from jaxmarl.learners import recurrent_entities
from jaxmarl.learners.qmix.model import networks_for
from jaxmarl.rl import action_distribution

NETWORK = {"agent_width": 16, "item_width": 4, "heads": 1, "allies": 1, "enemies": 1, "minerals": 0}
NETWORK |= {"item_residual": False, "zero_value": False}
MEMORY = {"recurrent": True, "hidden": 32}
SETTINGS = {
    "ppo": {"games": 16, "rollout_steps": 6, "minibatch": 96, "epochs": 1, "entropy_coef": 0.02},
    "qmix": {"games": 32, "rollout_steps": 3, "buffer_size": 128, "batch_size": 32, "updates": 1, "optimizer": "adam"}
    | {"target_every": 1, "epsilon": 1, "gamma": 0.5, "mixer_width": 8, "hyper_width": 8},
}


@options
class Recall(Environment):
    """An enemy shows each player a cue, on the first step only. On the last, its two units are paid for naming it."""

    teams: int = 1
    length: int = 3

    @cached_property
    def spec(self):
        return Spec(tuple(range(self.teams)), (2,), 2, self.length, jax.eval_shape(lambda: self.reset(KEY)[1]))

    def reset(self, key, params=None):
        state = {"cue": jax.random.bernoulli(key, shape=(self.teams,)), "time": jnp.int32(0)}
        return state, self.observe(state)

    def observe(self, state):
        def entities(feature, present):
            rows = jnp.zeros((self.teams, 2, 5)).at[..., 4].set(feature)
            present = jnp.broadcast_to(present, (self.teams, 2))
            return {"rows": jnp.where(present[..., None], rows, 0), "present": present}

        cue = 2.0 * state["cue"][:, None] - 1
        agents = {
            "globals": jnp.full((self.teams, 1), state["time"], jnp.float32),
            "allies": entities(jnp.arange(2.0), True),
            "enemies": entities(cue, (jnp.arange(2) == 0) & (state["time"] == 0)),
        }
        world = {"enemies": agents["enemies"]}
        return Observation(agents, world, jnp.ones((self.teams, 2, 2), bool), jnp.ones((self.teams, 2), bool))

    def step(self, state, action, key):
        state = state | {"time": state["time"] + 1}
        reward = (state["time"] == self.length) * jnp.mean(action == state["cue"][:, None], -1, jnp.float32)
        return state, TimeStep(self.observe(state), reward, state["time"] >= self.length, jnp.bool_(False), {})


def made(algo, env, **settings):
    """The learner, and its settings."""
    chosen = ALGORITHMS[algo].config(**SETTINGS[algo] | {"network": NETWORK, "lr": 0.002} | settings)
    return ALGORITHMS[algo].make(env, chosen), chosen


def both_episodes(env):
    """The observations of an episode with each cue, [time, 2, ...]."""
    time, cue = jnp.meshgrid(jnp.arange(env.length), jnp.array([False, True]), indexing="ij")
    return jax.vmap(jax.vmap(env.observe))({"cue": cue[..., None], "time": time})


def over_time(function, policy, episodes):
    return jax.lax.scan(function, policy.initial_carry((2,)), episodes)[1]


@pytest.mark.parametrize(
    "settings",
    [pytest.param({}, marks=pytest.mark.slow), {"league": {"size": 2, "every": 100}}],
    ids=["mirror", "league"],
)
def test_ppo_replays_what_it_played_across_episodes_and_rollouts(settings):
    """A league's episodes include mirror matches."""
    env = Recall(teams=2, length=4)
    learner, chosen = made("ppo", env, **MEMORY, **settings, layer_rate_ratio=0.5)

    @jax.jit
    def played_and_replayed(key):
        shared, envs, _ = learner.step(*learner.init(key), key, 0)
        batch = learner.sample(shared, envs, key)
        return batch, recurrent_entities.model(env.spec, chosen).replay(shared.statistics, shared.params, batch.obs)

    batch, (logits, value) = played_and_replayed(KEY)
    first = batch.obs.agents.first
    assert first[:, 1:].any()
    assert batch.obs.agents.carry[~first[:, 0]].all()
    log_prob = action_distribution(logits, batch.obs.mask).log_prob(batch.action)
    np.testing.assert_allclose(log_prob, batch.log_prob, atol=1e-5)
    np.testing.assert_allclose(value, batch.value, atol=1e-5)


def test_qmix_replays_an_episode_in_blocks_as_its_policy_explains_it():
    env = Recall(length=4)
    learner, chosen = made("qmix", env, **MEMORY)
    model = networks_for(env, chosen).model

    @jax.jit
    def explained_and_replayed(key):
        shared, _ = learner.init(key)
        policy = learner.policy(shared)
        episodes = both_episodes(env)
        blocks = jax.tree.map(lambda leaf: leaf.reshape(2, 2, *leaf.shape[1:]), episodes)
        _, values = jax.lax.scan(lambda *now: model.agents(shared.params, *now, None), model.initial_carry(2), blocks)
        return over_time(policy.explain, policy, episodes).action_values, values

    explained, replayed = explained_and_replayed(KEY)
    np.testing.assert_allclose(replayed.reshape(explained.shape), explained, atol=1e-5)
    assert (explained[-1, 0] != explained[-1, 1]).all()


def test_the_world_reaches_the_critic_but_neither_the_memory_nor_the_policy():
    env = Recall()
    learner, _ = made("ppo", env, **MEMORY)
    policy = learner.policy(jax.jit(learner.init)(KEY)[0])
    explained = jax.jit(lambda episodes: jax.lax.scan(policy.explain, policy.initial_carry((2,)), episodes))
    episodes = both_episodes(env)
    carry, insight = explained(episodes)
    other_carry, other = explained(episodes._replace(world=jax.tree.map(lambda leaf: leaf[:, ::-1], episodes.world)))
    np.testing.assert_array_equal(other_carry, carry)
    np.testing.assert_array_equal(other.probabilities, insight.probabilities)
    assert (other.value[0] != insight.value[0]).all()


@pytest.mark.slow
@pytest.mark.parametrize("algo", ["ppo", "qmix"])
@pytest.mark.parametrize(("settings", "share"), [(MEMORY, 1.0), ({}, 0.5)], ids=["recurrent", "feed-forward"])
def test_only_a_policy_with_memory_learns_to_recall_a_cue(algo, settings, share):
    env = Recall()
    learner, _ = made(algo, env, **settings)

    @jax.jit
    def last_actions(key):
        start = learner.init(key)
        shared, _ = jax.lax.fori_loop(0, 200, lambda number, state: learner.step(*state, key, number)[:2], start)
        policy = learner.policy(shared)
        return over_time(lambda carry, obs: policy.act_greedily(carry, obs, key), policy, both_episodes(env))[-1]

    for seed in range(3):
        assert np.mean(last_actions(jax.random.key(seed))[:, 0] == np.arange(2)[:, None]) == share


@pytest.mark.parametrize(
    ("algo", "settings", "message"),
    [
        ("ppo", {"recurrent": True, "module": "examples.own_network:Fleet"}, "algo.recurrent is for our network"),
        ("qmix", {"recurrent": True, "module": "examples.own_network:Fleet"}, "algo.recurrent is for our network"),
        ("ppo", {"recurrent": True, "network.norm": "batch"}, "norm=batch does not work with algo.recurrent"),
        ("ppo", {"recurrent": True, "minibatch": 16}, "a player's whole rollout together"),
        ("ppo", {"recurrent": True, "layers": 3}, "algo.layers is for agents who see a flat vector"),
        ("ppo", {"hidden": 8}, "or for algo.recurrent=true"),
        ("qmix", {"hidden": 8}, "or for algo.recurrent=true"),
        ("reinforce", {"recurrent": True}, "algo.recurrent"),
    ],
)
def test_what_cannot_have_its_effect_is_refused(algo, settings, message, monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)
    command = {"algo": algo, "env": "arena_tiny_2v2"} | {f"algo.{key}": value for key, value in settings.items()}
    with pytest.raises(InputError, match=message):
        composing.compose(command).check_algorithm()


@pytest.mark.parametrize(("env", "remembered"), [("arena_tiny_2v2", False), ("smax_8m", True)])
def test_the_default_of_qmix_and_its_runs_of_format_4_have_a_memory_only_for_vectors(env, remembered):
    def remembers(settings):
        return networks_for(jaxmarl.make(env), config.check(settings).algo).initial_carry((1,)) is not None

    usual = composing.compose({"algo": "qmix", "env": env}).as_data()
    asked = usual | {"algo": usual["algo"] | {"recurrent": True}}
    assert remembers(usual) == remembered
    assert remembers(asked | {"format_version": 4}) == remembered
    assert remembers(asked)
