"""Train rejax's PPO on CartPole, and print a line of JSON after every few iterations. Run it with rejax's Python.

The settings are those of our recipe, and it does not evaluate.
"""

import argparse
import json

import jax
import rejax

ITERATIONS_AT_ONCE = 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=2_048_000)
    arguments = parser.parse_args()
    sizes = {"num_envs": 64, "num_steps": 64, "num_epochs": 4, "num_minibatches": 8}
    network = {"hidden_layer_sizes": (64, 64), "activation": "relu"}
    ppo = rejax.PPO.create(env="CartPole-v1", learning_rate=2e-3, max_grad_norm=1.0, agent_kwargs=network, **sizes)

    @jax.jit
    def train(state):
        return jax.lax.fori_loop(0, ITERATIONS_AT_ONCE, lambda _, state: ppo.train_iteration(state), state)

    # With weak types among the first state's arrays, `train` would compile twice.
    state = jax.tree.map(
        lambda leaf: jax.numpy.array(leaf, leaf.dtype), jax.jit(ppo.init_state)(jax.random.PRNGKey(arguments.seed))
    )
    while int(state.global_step) < arguments.steps:
        state = train(state)
        print(json.dumps({"step": int(state.global_step)}), flush=True)


if __name__ == "__main__":
    main()
