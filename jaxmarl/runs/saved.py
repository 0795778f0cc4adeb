"""Evaluating a saved run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import jax
from jax.sharding import NamedSharding
from pydantic import BeforeValidator, Field

from jaxmarl.files import merge
from jaxmarl.options import Count, InputError, lower_case, options
from jaxmarl.runs import checkpoints, config, devices
from jaxmarl.runs.config import Devices, Episodes, Names, Seed
from jaxmarl.runs.evaluation import Evaluator, Results
from jaxmarl.runs.folder import RunFolder


@options
class Request:
    """The settings of the `evaluate` command."""

    run: str
    step: Count | None = None  # which checkpoint; by default the latest
    opponent: Names | None = None  # by default the run's own
    episodes: Annotated[Episodes, Field(ge=1)] = 512
    seed: Seed | None = None  # by default the run's own
    devices: Devices | None = None
    format: Annotated[Literal["text", "json"], BeforeValidator(lower_case)] = "text"
    env: Mapping[str, Any] | None = None  # changes to the run's environment


def evaluate(request: Request) -> tuple[int, Results]:
    """The checkpoint's step, and its results."""
    folder = RunFolder(Path(request.run).expanduser())
    saved = config.check(merge(folder.read_config(), {"env": request.env or {}}))
    available = checkpoints.steps_in(folder.checkpoints)
    if not available:
        raise InputError(f"{folder.path} has no checkpoint yet. Let it train for longer, or lower checkpoint.every.")
    step = request.step or available[-1]
    if step not in available:
        raise InputError(f"{folder.path} has no checkpoint at step={step}. It has: {', '.join(map(str, available))}.")

    mesh = devices.mesh_of(devices.start(request.devices))
    learner, batch = saved.learner(), min(saved.run.eval.batch, request.episodes)
    evaluator = Evaluator(saved.game, request.opponent or saved.run.eval.opponents, learner.policy, mesh, batch)
    like, _ = jax.eval_shape(learner.init, jax.random.key(0))
    shared = checkpoints.restore_shared(folder.checkpoints, step, like, NamedSharding(mesh, devices.SAME))
    return step, evaluator(shared, request.episodes, saved.run.seed if request.seed is None else request.seed)
