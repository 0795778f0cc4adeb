"""Adapters to and from other libraries: `gymnasium`, `pettingzoo` and `gymnax`. See docs/guides/interop.md."""

# First, since it counts threads, and the adapters' imports start some.
from jaxmarl.interop import forks  # noqa: F401

__all__: list[str] = []
