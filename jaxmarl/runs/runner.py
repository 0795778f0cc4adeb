"""The training loop on the host. It logs, evaluates and saves between chunks of compiled iterations."""

import contextlib
import math
import platform
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from jaxmarl.learners.interface import Metrics
from jaxmarl.options import InputError
from jaxmarl.runs import checkpoints, devices
from jaxmarl.runs.config import FORMAT_VERSION, Config
from jaxmarl.runs.display import Display
from jaxmarl.runs.evaluation import Evaluator, Results
from jaxmarl.runs.folder import RunFolder
from jaxmarl.runs.program import Program

CHUNK_SECONDS = 1.0  # how often the display moves, and how soon Ctrl-C is heeded


class Run:
    """One training run. Making it checks everything that can be checked without compiling, and claims its folder."""

    def __init__(self, config: Config):
        self.config, self.settings = config, config.run
        self.mesh = _mesh_for(config)
        self._learner = config.learner(devices.AXIS)
        per_iteration = self._learner.steps_per_iteration
        self.total_steps = math.ceil(self.settings.steps / per_iteration) * per_iteration
        evaluation = self.settings.eval
        batch = min(evaluation.batch, max(evaluation.episodes, 1))
        self._evaluator = Evaluator(config.game, evaluation.opponents, self._learner.policy, self.mesh, batch)
        self.folder = RunFolder.create(config)
        self._seconds: Counter[str] = Counter()
        self._unlogged: list[Metrics] = []
        self._logged = (0, 0.0)  # the step and the training time of the last line

    def train(self, display: Display) -> dict[str, Any]:
        """Train to the end, or to a Ctrl-C or SIGTERM, and return the summary. A checkpoint is saved either way."""
        self._began = time.perf_counter()
        program = self._compile(display)
        results: Results = {}
        with _stop_requests() as stop:
            finished = False
            while not finished:
                before = program.steps
                self._advance(program)
                complete = program.steps >= self.total_steps
                finished = complete or stop.is_set()
                self._report(display, program.steps)
                if finished or _due(self.settings.checkpoint.every, before, program.steps):
                    self._save(program)
                evaluates = complete or (not finished and _due(self.settings.eval.every, before, program.steps))
                results = self._evaluate(program, display, final=complete) if evaluates else {}
                if finished or results or _due(self.settings.log.every, before, program.steps):
                    self._log(program.steps, results)
        summary = self._summary(program.steps, results)
        self.folder.write_summary(summary)
        return summary

    def _compile(self, display: Display) -> Program:
        display.waiting("compiling, which is quicker once cached")
        try:
            with self._timed("compile"):
                return Program(self._learner, self.mesh, self.settings.seed)
        except BaseException:
            self.folder.release()
            raise

    def _advance(self, program: Program) -> None:
        """Train for about `CHUNK_SECONDS`, but not past the next thing that is due."""
        settings, steps = self.settings, program.steps
        intervals = (settings.log.every, settings.eval.every, settings.checkpoint.every)
        until = min(self.total_steps, *((steps // every + 1) * every for every in intervals))
        affordable = program.iteration * CHUNK_SECONDS / self._seconds["train"] if program.iteration else 1
        with self._timed("train"):
            chunk = program.advance(math.ceil(min((until - steps) / self._learner.steps_per_iteration, affordable)))
        for done, metrics in enumerate(chunk, start=1):
            if broken := [name for name, mean in metrics.items() if not np.isfinite(mean.total)]:
                raise InputError(
                    f"Training diverged by step {steps + done * self._learner.steps_per_iteration:,}: {broken[0]} is "
                    "not finite. Earlier checkpoints are kept. Try a lower algo.lr or algo.reward_scale."
                )
        self._unlogged += chunk

    def _report(self, display: Display, steps: int) -> None:
        spent = time.perf_counter() - self._began - self._seconds["compile"]
        display.trained(steps, steps / self._seconds["train"], spent * (self.total_steps - steps) / steps)

    def _save(self, program: Program) -> None:
        state = program.iteration, program.shared, program.local
        checkpoints.save(self.folder.checkpoints, program.steps, *state, keep=self.settings.checkpoint.keep)

    def _evaluate(self, program: Program, display: Display, final: bool) -> Results:
        evaluation = self.settings.eval
        episodes = evaluation.episodes if final else min(evaluation.episodes, evaluation.batch)
        if not episodes:
            return {}
        if final:
            display.waiting(f"evaluating over {episodes:,} games")
        with self._timed("eval"):
            results = self._evaluator(program.shared, episodes, self.settings.seed)
        display.evaluated(results)
        return results

    def _log(self, steps: int, results: Results) -> None:
        speed = (steps - self._logged[0]) / (self._seconds["train"] - self._logged[1])
        line = {"step": steps, "seconds": time.perf_counter() - self._began, "steps_per_second": speed}
        totals = jax.tree.map(lambda *values: float(sum(values)), *self._unlogged)
        line |= {name: mean.total / mean.weight for name, mean in totals.items() if mean.weight}
        for opponent, result in results.items():
            line |= {f"eval/{opponent}/{name}": value for name, value in result.items() if name != "interval"}
        self.folder.append_metrics(line)
        self._unlogged, self._logged = [], (steps, self._seconds["train"])

    def _summary(self, steps: int, results: Results) -> dict[str, Any]:
        packages = {name: version(name) for name in ("jaxmarl-arena", "jax", "flax", "optax")}
        return {
            "format_version": FORMAT_VERSION,
            "steps": steps,
            "seconds": time.perf_counter() - self._began,
            **{f"{part}_seconds": self._seconds[part] for part in ("compile", "train", "eval")},
            "steps_per_second": steps / self._seconds["train"],
            "versions": packages | {"python": platform.python_version(), "env": self.config.game.version},
            "devices": [device.device_kind for device in self.mesh.devices.flat],
            "eval": results,
        }

    @contextlib.contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self._seconds[part] += time.perf_counter() - began


def _mesh_for(config: Config) -> Mesh:
    found = devices.start(config.run.devices)
    try:
        config.algo.check(config.env.spec, len(found))
    except InputError:
        if config.run.devices or found[0].platform != "cpu":
            raise
        # Splitting the CPU was our idea, and must not make the user's batch sizes wrong.
        found = found[:1]
    return devices.mesh_of(found)


def _due(every: int, before: int, now: int) -> bool:
    return now // every > before // every


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """An event that the first Ctrl-C or SIGTERM sets. A second one has its usual effect."""
    stop = threading.Event()
    in_main_thread = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if in_main_thread}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def request_stop(*_: Any) -> None:
        stop.set()
        restore()

    for number in usual:
        signal.signal(number, request_stop)
    try:
        yield stop
    finally:
        restore()
