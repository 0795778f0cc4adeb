"""Refusing a program that cannot fit in memory, before it allocates anything."""

import os
from pathlib import Path
from typing import Any

from jax.sharding import Mesh

from jaxmarl.options import InputError


def check_memory(compiled: Any, mesh: Mesh, sizes: str) -> None:
    """Refuse a compiled program that cannot fit, before it allocates anything. `sizes` are the settings to blame."""
    usage = compiled.memory_analysis()
    results = usage.output_size_in_bytes - usage.alias_size_in_bytes
    check_room(usage.argument_size_in_bytes + usage.temp_size_in_bytes + results, mesh, sizes)


def check_room(needed: int, mesh: Mesh, sizes: str) -> None:
    """Refuse `needed` bytes on each device, if they cannot fit."""
    device = mesh.local_devices[0]
    if device.platform == "cpu":
        needed, available = needed * len(mesh.local_devices), _host_memory()
    else:
        available = (device.memory_stats() or {}).get("bytes_limit", 0)
    if available and needed > available:
        raise InputError(
            f"These settings need {needed / 1e9:,.1f} GB of memory, and the {device.platform.upper()} has "
            f"{available / 1e9:,.1f} GB. Lower {sizes}."
        )


def _host_memory() -> int:
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    try:
        return min(installed, int(Path("/sys/fs/cgroup/memory.max").read_text()))  # a container's limit
    except (OSError, ValueError):
        return installed
