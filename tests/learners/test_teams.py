"""The learners for teams of agents, on games whose answers are known."""

from functools import cached_property, partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import trained
from jax.flatten_util import ravel_pytree
from learning import two_step

import jaxmarl
from jaxmarl import InputError
from jaxmarl.base.options import options
from jaxmarl.config.composing import compose
from jaxmarl.envs import Environment, Observation, Spec, TimeStep
from jaxmarl.learners import ppo, qmix
from jaxmarl.learners.ppo.model import VectorModel
from jaxmarl.rl import episode_buffer

KEY = jax.random.key(0)


@options
class Drip(Environment):
    """Each of five steps pays 1. With `tagged`, all see the game's tag, their own number and the time."""

    truncates: bool = True
    tagged: bool = False
    team_of: tuple[int, ...] = (0, 0, 0)
    junk: float = 0.0  # what the last player sees once it is dead, which with `tagged` is from step 2

    @cached_property
    def spec(self):
        return Spec(self.team_of, (), 2, 5, jax.eval_shape(lambda: self.reset(KEY)[1]))

    def reset(self, key, params=None):
        state = jnp.array([jax.random.uniform(key), 0])
        return state, self.observe(state)

    def observe(self, state):
        players = jnp.arange(len(self.team_of))
        teams = jnp.arange(max(self.team_of) + 1)
        agents, world = (jnp.stack(jnp.broadcast_arrays(*state, each), -1) * self.tagged for each in (players, teams))
        active = ~((players == players[-1]) & (state[1] >= 2) & self.tagged)
        return Observation(
            jnp.where(active[:, None], agents, self.junk), world, jnp.ones((len(players), 2), bool), active
        )

    def step(self, state, action, key):
        state = state.at[1].add(1)
        over = state[1] >= 5
        reward = jnp.ones(len(self.team_of))
        return state, TimeStep(self.observe(state), reward, over & (not self.truncates), over & self.truncates, {})


# VDN and IQL fit noisy targets by least squares, and so come only near.
@pytest.mark.parametrize(
    ("algo", "tolerance", "earned"),
    [("qmix", 0.01, 8), *(pytest.param(algo, 0.5, 7, marks=pytest.mark.slow) for algo in ("vdn", "iql"))],
)
def test_the_two_step_game_comes_out_as_in_the_paper(algo, tolerance, earned):
    table, greedy_return = jax.jit(partial(two_step.learn, compose({"algo": algo, "env": "two_step"})))(KEY)
    np.testing.assert_allclose(table, two_step.EXACT[algo], atol=tolerance)
    assert greedy_return == earned


def test_a_table_of_joint_actions_that_is_too_large_is_refused():
    with pytest.raises(InputError, match="too many to list"):
        qmix.team_values(jaxmarl.make("smax_8m"), qmix.Config(), None, None)


def test_replay_holds_what_was_played_and_the_loss_sees_what_the_actor_saw():
    """Greedy play with frozen weights: replayed, each step's chosen value must be its best value."""
    env = Drip(tagged=True)
    sizes = {"games": 3, "rollout_steps": 7, "buffer_size": 7, "batch_size": 6, "hidden": 8}
    config = qmix.Config(**sizes, mixer="vdn", lr=0, epsilon=0, gamma=1, prioritised=True, orthogonal=True)
    learner = qmix.make(env, config)
    shared, local, metrics = trained(learner, 5)
    assert qmix.replay_bytes(env, config) == sum(leaf.nbytes for leaf in jax.tree.leaves(local.replay))
    assert metrics["updates"].total.tolist() == [0, 3, 6, 3, 6]
    episodes = episode_buffer.episodes_at(local.replay, episode_buffer.draw_uniformly(local.replay, KEY, 9))
    assert (episodes.states[..., 1] == np.arange(6)).all()
    assert (episodes.states[..., 0] == episodes.states[:, :1, 0]).all()
    assert len(set(episodes.states[:, 0, 0].tolist())) == 9

    networks = qmix.model.QNetworks(env, config)
    obs = jax.vmap(jax.vmap(env.observe), 1)(episodes.states[:, :5])
    action = np.int32(episodes.action).swapaxes(0, 1)
    previous = np.concatenate([-np.ones_like(action[:1]), action[:-1]])
    _, values = jax.jit(networks.values)(shared.params, networks.model.initial_carry(9), obs, previous)
    assert (values.argmax(-1) == action).all()
    assert 0 < action.mean() < 1

    # Each episode has either the priority that it arrived with, or its own error.
    errors = jax.jit(lambda: qmix.loss(shared.params, shared.params, networks.model, episodes, config)[1]["td_error"])()
    priority = local.replay.priority.ravel()[episode_buffer.draw_uniformly(local.replay, KEY, 9)]
    assert np.isclose(priority, errors, rtol=1e-4).sum() >= 6
    assert shared.top_priority >= priority.max() > 0


def test_the_learner_corrects_for_priorities_as_far_as_beta_says():
    sizes = {"games": 4, "rollout_steps": 10, "buffer_size": 16, "batch_size": 8, "updates": 1, "hidden": 4}
    beta = {"step": [[0, 0], [1000, 1]]}
    config = qmix.Config(**sizes, mixer="iql", recurrent=False, epsilon=1, prioritised=True, priority_beta=beta)
    learner = qmix.make(Drip(tagged=True), config)

    @jax.jit
    def after_three_iterations(steps):
        shared, local = learner.init(KEY)
        start = shared._replace(steps=shared.steps.plus(steps)), local
        return jax.lax.fori_loop(0, 3, lambda number, state: learner.step(*state, KEY, number)[:2], start)[0].params

    without, also_without, corrected = (ravel_pytree(after_three_iterations(steps))[0] for steps in (0, 500, 1000))
    assert np.array_equal(without, also_without)
    assert not np.array_equal(without, corrected)


@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({"recurrent": True, "share_parameters": False}, marks=pytest.mark.slow),
        pytest.param({"recurrent": True, "central_critic": True}, marks=pytest.mark.slow),
        {"recurrent": False},
    ],
)
def test_ppo_replays_what_it_played_and_the_dead_change_nothing(settings):
    config = ppo.Config(games=3, rollout_steps=7, minibatch=14, hidden=8, entropy_coef=0.1, lr=0.05, **settings)
    results = []
    for junk in (0.0, 1e6):
        env = Drip(tagged=True, team_of=(0, 0, 1), junk=junk)
        learner = ppo.make(env, config)

        def run(key, learner=learner):
            shared, games, _ = learner.step(*learner.init(key), key, 0)
            return shared, learner.sample(shared, games, key)

        results.append(jax.jit(run)(KEY))
    (shared, batch), (other, _) = results
    jax.tree.map(np.testing.assert_array_equal, shared, other)

    logits, value = jax.jit(VectorModel(env.spec, config).replay)(shared.statistics, shared.params, batch.obs)
    log_prob = np.take_along_axis(jax.nn.log_softmax(logits), batch.action[..., None], -1)[..., 0]
    np.testing.assert_allclose(log_prob, batch.log_prob, atol=1e-5)
    np.testing.assert_allclose(value, batch.value, atol=1e-5)
    features = batch.obs.agents.features
    assert (features[..., :2, 2] == np.arange(2)).all()
    assert (features[..., 0, :2] == features[..., 1, :2]).all()
    if config.recurrent:
        assert (batch.obs.agents.first == (features[..., 0, 1] == 0)).all()


def test_inactive_agents_do_not_count_in_the_advantages_statistics():
    obs = Observation(None, None, None, jnp.array([True, True, False]))
    batch = ppo.Batch(obs, None, None, None, jnp.array([1.0, 3.0, 1e6]), None)
    assert ppo.updates.prepared(batch, ppo.Config(), None).advantage[:2].tolist() == pytest.approx([-1, 1])


@pytest.mark.parametrize(
    ("learner", "env", "settings", "message"),
    [
        (qmix, "arena", {}, "so use algo=mappo on this environment"),
        (qmix, "scout", {"last_action": False}, "algo.last_action is for agents who see a flat vector"),
        (qmix, Drip(), {"network": {"heads": 2}}, "use algo.hidden"),
        (ppo, "arena", {"orthogonal": True}, "algo.orthogonal is for agents who see a flat vector"),
        (ppo, "arena", {"central_critic": True, "network": {"privileged": False}}, "privileged=true"),
        (ppo, Drip(), {"network": {"heads": 2}}, "use algo.hidden"),
        (ppo, Drip(), {"recurrent": True, "minibatch": 64}, "multiple of 256"),
    ],
)
def test_a_pair_that_cannot_work_is_refused(learner, env, settings, message):
    with pytest.raises(InputError, match=message):
        learner.make(jaxmarl.make(env) if isinstance(env, str) else env, learner.Config(**settings))
