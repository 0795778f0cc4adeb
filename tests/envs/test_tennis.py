import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxmarl
from jaxmarl.envs.tennis.physics import Motion

KEY = jax.random.key(0)
ENV = jaxmarl.make("tennis")
STEP = jax.jit(ENV.step)
STILL = np.zeros((2, 2), np.float32)


def played(state, action=STILL):
    """Each step's timestep, to the end."""
    timesteps = []
    while not (timesteps and timesteps[-1].ended):
        state, timestep = STEP(state, action, KEY)
        timesteps.append(jax.device_get(timestep))
    return timesteps


def with_ball(*ball, hitter=-1):
    state = ENV.serve([-7, -7], 0)
    return state._replace(court=state.court._replace(ball=Motion(*jnp.float32(ball)), hitter=jnp.int32(hitter)))


def test_a_ball_that_nobody_reaches():
    steps = played(ENV.serve([-7, -7], -4))
    first = [0] * 8 + [-7, -1.5, 0, 0, -4, 6, 0, 0] + [-7, -1.5589, 0, -0.981, -4, 5.9411, 0, -0.981]
    assert steps[0].obs.agents[0] == pytest.approx(first, abs=1e-4)
    assert steps[0].obs.agents[1, 20] == 4
    assert [step.obs.agents[0, 17] == np.float32(-1.852) for step in steps[:4]] == [False, False, True, True]
    assert (len(steps), steps[-1].terminated, steps[-1].truncated) == (15, True, False)
    assert steps[-1].reward == pytest.approx([-0.01, 0])


def test_a_ball_that_bounces_into_the_net():
    steps = played(ENV.serve([-7, -7], -7))
    assert steps[12].obs.agents[0, 20:] == pytest.approx([-6.605, -1.1089, 8.4572, 2.6858], abs=1e-3)
    assert len(steps) == 21
    assert steps[-1].reward == pytest.approx([-0.01, 0])


def test_running_and_jumping():
    _, timestep = STEP(ENV.serve(-7, -7), [[0.5, 1], [0, 0]], KEY)
    assert timestep.obs.agents[0, 16:20].tolist() == pytest.approx([-5.5, -0.9832, 15, 6.2152], abs=1e-4)


@pytest.mark.parametrize(
    ("ball", "hitter", "earned"),
    [
        ((-0.2, 3, 4, 0), 0, [0.1, -0.01]),  # over the net, and onto the other's floor
        ((-0.2, 3, 4, 0), 1, [0, -0.01]),  # it was not the hitter's half that it left
        ((0.2, 9, -9, 9), 1, [0, 0.09]),  # long: the hitter's fault
        ((11, 9, 9, 0), -1, [0, -0.01]),
        ((1, -2, -9, 0), 0, [-0.01, 0]),  # into the net
    ],
)
def test_who_is_paid_and_who_is_blamed(ball, hitter, earned):
    last = played(with_ball(*ball, hitter=hitter))[-1]
    assert [last.info["left_return"][0], last.info["right_return"][0]] == pytest.approx(earned)
    assert last.info["score"] == pytest.approx([max(earned)] * 2)


def test_a_ball_inside_a_racket_leaves_through_its_face_and_wild_actions_are_clipped():
    state = with_ball(-7, -1.5, 0, 0)
    after, _ = STEP(state, STILL, KEY)
    assert after.court.hitter == 0
    assert (after.court.ball.x, after.court.ball.y) == pytest.approx(
        (-7 + 0.55 * 0.5736, -1.559 + 0.55 * 0.819), abs=0.01
    )
    wild = np.float32([[np.inf, 1e30], [-1e30, -np.inf]])
    jax.tree.map(np.testing.assert_array_equal, STEP(state, wild, KEY), STEP(state, wild.clip(-1, 1), KEY))


def test_mirroring_the_state_swaps_the_players():
    action = np.float32([[0.1, 1], [-0.2, 0]])
    steps, mirrored = played(ENV.serve([-7.5, -6], -6.4), action), played(ENV.serve([-6, -7.5], 6.4), action[::-1])
    for step, other in zip(steps, mirrored, strict=True):
        np.testing.assert_allclose(step.obs.agents, other.obs.agents[::-1], atol=1e-5)
        np.testing.assert_array_equal(step.reward, other.reward[::-1])


@pytest.mark.parametrize(
    ("script", "games", "score", "length"),
    [
        pytest.param("random", 8000, (0.021, 0.003), (19.8, 0.5), marks=pytest.mark.slow),
        ("script", 200, (2.4, 0.06), (1000, 10)),
    ],
)
def test_the_scripts_score_as_they_should(script, games, score, length):
    def play(key):
        def advance(carry):
            state, _ = carry
            _, action = ENV.scripts[script].act((), state, jax.random.fold_in(key, state.time))
            state, timestep = ENV.step(state, action, key)
            return state, timestep.ended

        return jax.lax.while_loop(lambda carry: ~carry[1], advance, (ENV.reset(key)[0], jnp.array(False)))[0]

    last = jax.jit(jax.vmap(play))(jax.random.split(KEY, games))
    assert last.earned.max(-1).mean() == pytest.approx(score[0], abs=score[1])
    assert last.time.mean() == pytest.approx(length[0], abs=length[1])
