import jax
import numpy as np

from jaxmarl.networks import EntityMemory

CORE = EntityMemory(8)
CARRY = CORE.initial_carry((3,))


def inputs():
    """Five steps of three players."""
    chance = np.random.default_rng(0)

    def entities(slots, features):
        rows = chance.normal(size=(5, 3, slots, features)).astype(np.float32)
        return {"rows": rows, "present": chance.random((5, 3, slots)) < 0.6}

    return {"globals": np.ones((5, 3, 2), np.float32), "allies": entities(4, 6), "minerals": entities(2, 3)}


def test_absent_entities_and_the_order_of_slots_change_nothing():
    def scrambled(each):
        rows = np.where(each["present"][..., None], each["rows"], np.nan)
        return {"rows": rows[:, :, ::-1], "present": each["present"][:, :, ::-1]}

    agents = inputs()
    others = agents | {name: scrambled(agents[name]) for name in ("allies", "minerals")}
    variables = jax.jit(CORE.init)(jax.random.key(0), CARRY, agents)
    apply = jax.jit(CORE.apply)
    np.testing.assert_allclose(apply(variables, CARRY, others)[1], apply(variables, CARRY, agents)[1], atol=1e-6)


def test_gradients_reach_back_to_the_start_of_the_episode_and_no_further():
    agents = inputs()
    variables = jax.jit(CORE.init)(jax.random.key(0), CARRY, agents)
    first = np.arange(5)[:, None] == np.array([0, 2, 4])

    def last_context(overall):
        return CORE.apply(variables, CARRY, agents | {"globals": overall}, first)[1][-1].sum()

    reached = jax.jit(jax.grad(last_context))(agents["globals"]).any(-1)
    np.testing.assert_array_equal(reached, first.cumsum(0) > 0)
