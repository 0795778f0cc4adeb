"""The rate of JaxMARL's `qmix_rnn` on 3m with many games, timed apart from its compiling. Run it with JaxMARL."""

import time
from pathlib import Path

import flashbax
import jax
from peers import jaxmarl_qmix
from speed import races, timing

ITERATIONS = 60


def measure(checkout, games):
    """With the sizes of `races.equal_qmix`."""
    # It would wait for as many rollouts as a batch has rows, and at these sizes never learn. One holds a batch.
    make_buffer = flashbax.make_trajectory_buffer
    flashbax.make_trajectory_buffer = lambda **options: make_buffer(**options | {"min_length_time_axis": 1})
    reports = []

    def report(metrics):
        counts = {"step": int(metrics["env_step"]), "updates": int(metrics["grad_steps"])}
        reports.append(counts | {"seconds": time.perf_counter()})

    steps = ITERATIONS * games * jaxmarl_qmix.TUNED["NUM_STEPS"]
    sizes = {"NUM_ENVS": games, "BUFFER_BATCH_SIZE": games, "BUFFER_SIZE": races.STORED_ROLLOUTS * games}
    train = jaxmarl_qmix.trainer(Path(checkout), report, steps, **sizes)
    program, seconds = timing.compiled(train, jax.random.PRNGKey(0))
    jax.block_until_ready(program(jax.random.PRNGKey(0)))
    jax.effects_barrier()
    return {"rate": races.pace(reports, steps)["rate"], "compile_seconds": seconds, "updates": reports[-1]["updates"]}


if __name__ == "__main__":
    timing.serve(measure)
