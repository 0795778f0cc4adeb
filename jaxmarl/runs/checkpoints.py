"""Saving and restoring a learner's state, with Orbax."""

import logging
from pathlib import Path
from typing import Any

import jax
import orbax.checkpoint as ocp

from jaxmarl.options import InputError
from jaxmarl.runs.config import FORMAT_VERSION

# Orbax reports a failure in hundreds of log lines, and then raises it anyway.
logging.getLogger("absl").setLevel(logging.CRITICAL)


def save(folder: Path, step: int, iteration: int, shared: Any, local: Any, keep: int) -> None:
    """Write a checkpoint and wait for it. Older ones beyond `keep` go only once it is whole."""
    items = ocp.args.Composite(
        shared=ocp.args.StandardSave(shared),
        local=ocp.args.StandardSave(local),
        progress=ocp.args.JsonSave({"format_version": FORMAT_VERSION, "iteration": iteration}),
    )
    options = ocp.CheckpointManagerOptions(max_to_keep=keep, enable_async_checkpointing=False)
    try:
        with ocp.CheckpointManager(folder.resolve(), options=options) as manager:
            saved = manager.save(step, args=items)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write the checkpoint of step {step} in {folder}: {_gist(error)}") from None
    if not saved:
        raise InputError(f"{folder} already holds a checkpoint at or past step {step}. Is another run writing there?")


def steps_in(folder: Path) -> list[int]:
    """The steps of the whole checkpoints. One that is being written has another name."""
    return sorted(int(path.name) for path in folder.glob("*") if path.name.isdecimal())


def restore_shared(folder: Path, step: int, like: Any, sharding: jax.sharding.Sharding) -> Any:
    """The `shared` state at `step`, which must have the shapes of `like`."""
    target = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=sharding), like)
    try:
        with ocp.StandardCheckpointer() as checkpointer:
            return checkpointer.restore((folder / str(step) / "shared").resolve(), target)
    except Exception as error:  # Orbax raises plain `Exception`s too
        raise InputError(
            f"The checkpoint {folder / str(step)} is damaged, or does not fit these settings. "
            f"Choose another with step=. ({_gist(error)})"
        ) from None


def _gist(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]
