"""Adapters to and from other libraries: the modules `gymnasium`, `pettingzoo` and `gymnax`. See docs/interop.md."""

__all__: list[str] = []
