"""The check for learners passes ours and the example, and names the faults that are planted in the example."""

import pytest
from helpers import ROOT, assert_same_run

import jaxmarl
from jaxmarl import InputError, learners

SOURCE = (ROOT / "examples/a2c.py").read_text()
NARROW = {"hidden": 32, "lr": {"linear": [1e-2, 0]}, "reward_scale": 1}
ON_POLICY = {"games": 16, "rollout_steps": 16, "minibatch": 128}
EVERY_CHECK = ["interface", "actions", "devices", "discount", "time limit"]


def a2c(*changes):
    source = SOURCE
    for right, wrong in changes:
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    names = {"__name__": __name__}
    exec(source, names)
    return names["A2C"]


@pytest.mark.slow
def test_the_example_passes():
    assert learners.check(a2c(), NARROW, steps=100_000) == EVERY_CHECK


@pytest.mark.slow
@pytest.mark.parametrize(
    "faults",
    [
        {
            ("played.terminated[..., None]", "played.ended[..., None]"): "bootstrap from the true successor",
            ("rl.mean_over_devices(grads, axis_name)", "grads"): "two devices disagree on params",
            ("(logits, obs.mask)", "(logits, obs.mask | True)"): "illegal actions",
        },
        {
            ("ended, config.gamma,", "ended, 1.0,"): "discount by gamma",
            ("envs, rl.total_over_devices(metrics, axis_name)", "envs, metrics"): "disagree on the metric",
            ("log_prob(played.action)", "log_prob(1 - played.action)"): "which action pays",
            ("steps.plus(steps_per_iteration)", "steps.plus(config.games)"): "shared.steps came to",
        },
        {
            ("rl.key_of_device(env_key, axis_name)", "env_key"): "play the same episodes",
            ("rl.key_of_device(jax.random.fold_in(key, iteration), axis_name)", "key"): "again and again",
            ("jnp.where(played.terminated[..., None], 0,", "jnp.where(False, 0,"): "do not bootstrap where",
        },
    ],
)
def test_each_planted_fault_is_named(faults):
    with pytest.raises(InputError) as error:
        learners.check(a2c(*faults), NARROW, steps=100_000)
    assert [message for message in faults.values() if message not in str(error.value)] == [], error.value


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("shared, envs, rl", "shared, envs._replace(age=1.0 * envs.age), rl", r"changes local/age from int32\[32\]"),
        ("config.reward_scale * played.reward", "played.reward * (config.gamma > 0 or 1)", "traced setting.*gamma"),
        (
            "forward(shared.params, obs)[0].sample(seed=key)",
            "0 * obs.active + (len(obs.world) if env.spec.observation.world else 0)",
            "without",
        ),
    ],
)
def test_a_fault_of_form_is_named_before_any_training(right, wrong, message):
    with pytest.raises(InputError, match=message):
        learners.check(a2c((right, wrong)), NARROW)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("mappo", {"games": 16, "rollout_steps": 16, "minibatch": 128}),
        ("qmix", {"batch_size": 32, "updates": 2, "target_every": 1, "optimizer": "adam", "recurrent": False}),
        ("maddpg", {"updates": 2, "batch_size": 64, "buffer_size": 5000, "tau": 0.5, "logit_penalty": 0.01}),
        ("qmix", {"batch_size": 32, "stretch": 3, "updates": 2, "target_every": 1, "optimizer": "adam"}),
        ("pqn", ON_POLICY | {"epsilon": 0.5, "td_lambda": 0}),
        ("pqn", ON_POLICY | {"epsilon": 0.5, "td_lambda": 0.3, "mixer": "qmix", "recurrent": True}),
        ("mat", ON_POLICY | {"lr": {"linear": [1e-3, 0]}, "entropy_coef": 0.01}),  # faster, some seeds unlearn it
        ("happo", ON_POLICY),
        *(
            (name, {"updates": 4, "batch_size": 64, "buffer_size": 5000, "tau": 0.5, "alpha": 0.01})
            for name in ("masac", "isac")
        ),
    ],
)
def test_our_algorithms_pass(name, settings):
    falling = {"lr": {"linear": [1e-2, 0]}, "hidden": 32}
    assert learners.check(jaxmarl.algorithm(name), falling | settings, steps=100_000) == EVERY_CHECK


@pytest.mark.slow
def test_the_example_resumes_bit_for_bit_on_two_devices(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    settings = {"devices": 2, "log.every": 2048, "algo.hidden": 16, "algo.lr": 1e-3, "eval.episodes": 0}
    jaxmarl.fit("examples.a2c:A2C", "cartpole", steps=8192, run_dir="whole", settings=settings)
    jaxmarl.fit("examples.a2c:A2C", "cartpole", steps=4096, run_dir="a", settings=settings)
    jaxmarl.fit(resume="a", steps=8192)
    assert_same_run("whole", "a")
