"""A learner compiled for the devices, with its state."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh

from jaxmarl.learners import Learner
from jaxmarl.learners.interface import Metrics
from jaxmarl.runs.devices import SAME, SPLIT, check_memory, on_devices

MAX_CHUNK = 64  # iterations in one call to the devices


class Program:
    """Compiles `learner`, made for `devices.AXIS`, and starts it from `seed`."""

    def __init__(self, learner: Learner, mesh: Mesh, seed: int):
        self._step = jax.jit(learner.step)  # so that finding its metrics' shapes does not trace it a second time
        self._seed = np.uint32(seed)
        self.iteration = 0

        init = on_devices(lambda seed: learner.init(_keys(seed)[0]), mesh, (SAME,), (SAME, SPLIT)).lower(self._seed)
        chunk = on_devices(self._chunk, mesh, (SAME, SPLIT, SAME, SAME, SAME), (SAME, SPLIT, SAME), donate=(0, 1))
        with ThreadPoolExecutor(1) as pool:
            compiling_init = pool.submit(init.compile)
            self._run = chunk.lower(*init.out_info, self._seed, np.int32(0), np.int32(0)).compile()
        check_memory(self._run, mesh, "Lower algo.games, algo.rollout_steps or algo.minibatch.")
        self.shared, self.local = compiling_init.result()(self._seed)

    @property
    def steps(self) -> int:
        return int(self.shared.steps)

    def advance(self, iterations: int) -> list[Metrics]:
        """Run up to `MAX_CHUNK` iterations, and return the metrics of each. How they are grouped changes nothing."""
        iterations = min(iterations, MAX_CHUNK)
        counters = np.int32(self.iteration), np.int32(iterations)
        self.shared, self.local, metrics = self._run(self.shared, self.local, self._seed, *counters)
        self.iteration += iterations
        metrics = jax.tree.map(lambda column: np.asarray(column, np.float64), metrics)
        return [jax.tree.map(lambda column, row=row: column[row], metrics) for row in range(iterations)]

    def _chunk(self, shared: Any, local: Any, seed: Array, first: Array, count: Array) -> tuple[Any, Any, Metrics]:
        key = _keys(seed)[1]

        def iterate(row: Array, carry: tuple[Any, Any, Metrics]) -> tuple[Any, Any, Metrics]:
            shared, local, table = carry
            shared, local, metrics = self._step(shared, local, key, first + row)
            return shared, local, jax.tree.map(lambda column, value: column.at[row].set(value), table, metrics)

        shapes = self._step.eval_shape(shared, local, key, first)[2]
        table = jax.tree.map(lambda value: jnp.zeros(MAX_CHUNK, value.dtype), shapes)
        return lax.fori_loop(0, count, iterate, (shared, local, table))


def _keys(seed: Array) -> Array:
    """For starting, and for training. The seed is an argument, so that every seed shares one compilation."""
    return jax.random.split(jax.random.key(seed))
