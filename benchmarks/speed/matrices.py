"""How fast this device multiplies large float32 matrices, which no learner can beat."""

import jax
import jax.numpy as jnp

from speed import timing


def measure(repeats):
    size = 1024 if jax.default_backend() == "cpu" else 8192
    matrix = jax.random.normal(jax.random.key(0), (size, size))
    multiply, _ = timing.compiled(jnp.matmul, matrix, matrix)

    def work():
        multiply(matrix, matrix).block_until_ready()
        return 2 * size**3

    work()
    return [{"work": jax.devices()[0].device_kind, "gigaflops": [each / 1e9 for each in timing.rates(work, repeats)]}]


if __name__ == "__main__":
    timing.serve(measure)
