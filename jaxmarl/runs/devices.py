"""Choosing devices, and compiling for them."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxmarl.options import InputError

AXIS = "data"
SAME, SPLIT = PartitionSpec(), PartitionSpec(AXIS)  # the same on every device; split along the first axis


def start(requested: int | None) -> list[Any]:
    """Set JAX up and return the devices: `requested` of them, or else all accelerators, or else two CPU devices.

    A CPU can be split only before JAX's first computation.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cpu_devices = requested or min(cores, 2)
    with contextlib.suppress(RuntimeError):
        jax.config.update("jax_num_cpu_devices", cpu_devices)
    _cache_compilations()
    found = jax.devices()
    if requested and requested > len(found):
        raise InputError(f"devices={requested}, but JAX has {len(found)} of kind {found[0].platform}. Ask for fewer.")
    return found[: cpu_devices if found[0].platform == "cpu" else requested]


def mesh_of(devices: list[Any]) -> Mesh:
    return Mesh(np.array(devices), (AXIS,))


def on_devices(
    function: Callable[..., Any], mesh: Mesh, inputs: Any, outputs: Any, donate: tuple[int, ...] = ()
) -> Any:
    """`jit(shard_map(function))`, with arguments and results laid out as `SAME` or `SPLIT`."""
    # With the checks on, `psum(grad(loss))` would silently be multiplied by the number of devices.
    sharded = jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False)
    in_shardings, out_shardings = jax.tree.map(lambda spec: NamedSharding(mesh, spec), (inputs, outputs))
    return jax.jit(
        sharded,
        in_shardings=in_shardings,
        out_shardings=out_shardings,
        donate_argnums=donate,
        compiler_options=_compiler_options(mesh.devices.flat[0].platform),
    )


def check_memory(compiled: Any, mesh: Mesh, advice: str) -> None:
    """Refuse a compiled program that cannot fit, before it allocates anything."""
    usage, device = compiled.memory_analysis(), mesh.devices.flat[0]
    needed = usage.argument_size_in_bytes + usage.temp_size_in_bytes
    if device.platform != "cpu":
        available = (device.memory_stats() or {}).get("bytes_limit")
    else:
        needed *= mesh.size
        available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else None
    if available and needed > available:
        raise InputError(f"This needs {needed / 1e9:.1f} GB of memory, and there is {available / 1e9:.1f} GB. {advice}")


def _compiler_options(platform: str) -> dict[str, Any]:
    if platform != "cpu":
        return {}
    # These programs are a thousand small kernels, which run as fast at this level and compile in half the time.
    options: dict[str, Any] = {"xla_backend_optimization_level": 1}
    if jax.__version_info__ < (0, 11):
        options["xla_cpu_use_fusion_emitters"] = False
    return options


def _cache_compilations() -> None:
    if jax.config.jax_compilation_cache_dir is None:  # type: ignore[attr-defined]
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jaxmarl"
        with contextlib.suppress(OSError):  # without a writable home, runs only start more slowly
            folder.mkdir(parents=True, exist_ok=True)
            jax.config.update("jax_compilation_cache_dir", str(folder))
