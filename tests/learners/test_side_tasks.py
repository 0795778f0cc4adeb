"""PPO's critic for each unit, and its barrier on commitments."""

from pathlib import Path
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import DATA, ROOT

import jaxmarl
from jaxmarl import InputError
from jaxmarl.base import hyperparameters
from jaxmarl.base.files import to_yaml
from jaxmarl.config.composing import compose
from jaxmarl.envs import Observation
from jaxmarl.learners import ppo
from jaxmarl.learners.ppo import side_tasks
from jaxmarl.selfplay import league

SMALL_ARENA = {"env.max_drones": 3, "env.max_missiles": 2, "algo.games": 4, "algo.minibatch": 64}


@pytest.fixture(autouse=True)
def _with_the_examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_a_units_target_ends_with_its_life_and_bootstraps_where_it_is_cut_off():
    """Three steps, of which the second is truncated. The second unit dies in the first."""

    def by_step(*rows):
        return jnp.array(rows)[:, None, None]

    transitions = SimpleNamespace(
        state=by_step([1.0, -4], [2, 0], [3, 0]),
        next_state=(),
        obs=SimpleNamespace(active=by_step([True, True], [True, False], [True, False])),
        extras=SimpleNamespace(unit_value=by_step([7.0, 7], [7, 7], [7, 7])),
        bootstrap=SimpleNamespace(
            unit_value=by_step([0.0, 0], [10, 10], [20, 20]), active=by_step(*[[True, False]] * 3)
        ),
        terminated=jnp.zeros((3, 1), bool),
        ended=jnp.array([[False], [True], [False]]),
    )
    env = SimpleNamespace(unit_rewards=lambda state, next_state: state)
    targets = side_tasks.unit_targets(env, transitions, ppo.Config(gae_lambda=1, unit_critic={"gamma": 0.5}))
    np.testing.assert_allclose(targets[:, 0, 0, 0], [1 + 0.5 * 7, 2 + 0.5 * 10, 3 + 0.5 * 20])
    assert targets[0, 0, 0, 1] == -4


def only_the_side_tasks(outputs, **settings):
    """The gradient for one player with a live unit and a dead one, under a user's loss that is always 0."""

    def nothing(params, network, batch, config, steps):
        logits, _ = network(params, batch.obs)
        assert logits.shape == batch.obs.mask.shape == network(2 * params, batch.obs)[0].shape
        return jnp.float32(0), {}

    obs = Observation((), None, jnp.array([[[True, True, False]] * 2]), jnp.array([[True, False]]))
    zero = jnp.zeros(1)
    batch = ppo.Batch(obs, jnp.zeros((1, 2), int), jnp.zeros((1, 2)), zero, zero, zero)
    commitments = jnp.array([[False, True, True]]) if "barrier_coef" in settings else None
    batch = batch._replace(unit_target=jnp.ones((1, 2)), commitments=commitments)
    config = ppo.Config(**settings).with_parts(loss=nothing, optimizer=None)
    minibatches = jax.tree.map(lambda leaf: leaf[None], batch)
    return ppo.gradient(jnp.array([[outputs] * 2]), lambda params, obs: (params, zero), minibatches, config)[0][0]


def test_a_users_loss_sees_only_logits_and_the_unit_critic_still_learns():
    grads = only_the_side_tasks([0.0, 0, 0, 3], unit_critic={"coef": 0.5})
    np.testing.assert_allclose(grads, [[0, 0, 0, 2], [0, 0, 0, 0]])


def test_the_barrier_raises_a_legal_commitment_however_rare_it_has_become():
    grads = only_the_side_tasks([0.0, -30, 0], barrier_coef=0.25)
    np.testing.assert_allclose(grads, [[0.25, -0.25, 0], [0, 0, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("env", "settings", "message"),
    [
        ("cartpole", {"algo.steering": True}, "algo.steering is for CodeCraft's entities"),
        ("cartpole", {"algo.unit_critic": True}, "rewards for single units"),
        ("cartpole", {"algo.barrier_coef": 0.1}, "here are none"),
        ("arena", {"algo.steering": True, "algo.network.heads": 4}, "two networks"),
        ("arena", {"algo.steering.tiles": 1}, "No tiles are observed"),
        ("arena", {"algo.layer_rate_ratio": 0.5}, "add algo.steering=false"),
        ("arena", {"algo.module": "examples.own_network:Fleet", "algo.unit_critic": True}, "algo.module replaces"),
    ],
)
def test_what_would_have_no_effect_is_refused(env, settings, message):
    with pytest.raises(InputError, match=message):
        ppo.make(*jaxmarl.recipe("ppo", env, settings=settings))


@pytest.mark.parametrize(
    ("env", "settings", "steers", "agent_width"),
    [
        ("arena", {}, True, 256),
        ("arena", {"algo.network.heads": 4}, False, 32),
        ("arena", {"algo.steering": "false"}, False, 32),
        ("arena", {"algo.module": "examples.own_network:Fleet"}, False, 256),
        ("arena_tiny", {"algo.steering": True}, True, 256),
    ],
)
def test_a_recipes_network_gives_way_to_the_one_that_is_asked_for(env, settings, steers, agent_width):
    config = compose({"algo": "ppo", "env": env, **settings}).algo
    assert (config.steering is not None, config.network.agent_width) == (steers, agent_width)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", [{"algo.recurrent": True}, {"env.opponent": "idle"}, {"algo.steering": False, "algo.league": True}]
)
def test_the_unit_critic_has_a_target_for_each_slot_however_the_game_is_played(settings):
    env, config = jaxmarl.recipe("ppo", "arena", settings=SMALL_ARENA | settings)
    learner = league.make(env, config)
    batch = jax.eval_shape(lambda key: learner.sample(*learner.init(key), key), jax.random.key(0))
    assert batch.unit_target.shape == batch.obs.active.shape == batch.action.shape


@pytest.mark.slow
def test_the_arenas_learner_replays_what_it_played_and_its_memory_gets_a_gradient():
    env, config = jaxmarl.recipe("ppo", "arena", settings=SMALL_ARENA | {"algo.recurrent": True, "algo.minibatch": 256})
    learner = ppo.make(env, config)

    @jax.jit
    def one_update(key):
        shared, local = learner.init(key)
        after, _, metrics = learner.step(shared, local, key, 0)
        return shared.params, after.params, metrics

    before, after, metrics = one_update(jax.random.key(0))
    assert metrics["kl"].value == pytest.approx(0, abs=1e-7)  # the only minibatch comes before any update
    assert not np.allclose(*(each["memory"]["weights"]["gru"]["input"]["kernel"] for each in (before, after)))


@pytest.mark.slow
@pytest.mark.parametrize("barrier", [0, 0.1, {"linear": [0.1, 0]}])
def test_the_barrier_may_be_traced_and_a_plain_zero_leaves_it_out(barrier):
    chosen = compose({"algo": "ppo", "env": "arena", "algo.barrier_coef": barrier, **SMALL_ARENA})

    def sample(traced, key):
        learner = chosen.learner(traced=traced)
        return learner.sample(*learner.init(key), key)

    batch = jax.eval_shape(sample, hyperparameters.of(chosen.algo), jax.random.key(0))
    assert (batch.commitments is None) == (barrier == 0)


def test_a_users_reward_is_not_mixed_with_the_recipes():
    chosen = compose({"algo": "ppo", "env": "arena", "env.reward.win_bonus": 1})
    assert chosen.game.reward == jaxmarl.make("arena", reward={"win_bonus": 1}).reward
    assert "env.reward.investment=2" in " ".join(chosen.notes)


def stored(**settings):
    Path("stored.yaml").write_bytes(to_yaml(compose({"env": "arena", **settings}).as_data()).encode())
    return "stored.yaml"


def test_stored_settings_can_change_to_either_network():
    attention = compose({"config": stored(algo="ppo"), "algo.steering": False}).algo
    assert (attention.steering, attention.network.agent_width) == (None, 32)
    for before, change in [
        ({"algo": "ppo", "algo.steering": False}, {"algo.steering": True}),
        ({"algo": "qmix"}, {"algo": "ppo"}),
    ]:
        chosen = compose({"config": stored(**before), **change})
        chosen.check_algorithm()
        assert chosen.algo.steering


def test_an_old_runs_settings_gain_no_side_task_on_another_map():
    Path("map.yaml").write_text("max_ticks: 600")
    algo = compose({"config": str(DATA / "format_1/ppo/config.yaml"), "env": "map.yaml"}).algo
    assert (algo.unit_critic, algo.barrier_coef, algo.steering) == (None, 0, None)
