"""Holding Ctrl-C and SIGTERM back until the run can stop safely."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any


class Stop(threading.Event):
    def __init__(self) -> None:
        super().__init__()
        self.signals: set[int] = set()  # that asked for it


@contextlib.contextmanager
def stop_requests(*further: int) -> Iterator[Stop]:
    """An event that Ctrl-C, SIGTERM or a `further` signal sets. A second Ctrl-C does not wait."""
    stop = Stop()

    def request_stop(number: int, _: Any) -> None:
        stop.signals.add(number)
        stop.set()
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    usual = {number: signal.signal(number, request_stop) for number in (signal.SIGINT, signal.SIGTERM, *further)}
    try:
        yield stop
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def blocked(number: int) -> Iterator[None]:
    """This process gets the signal afterwards. One that is started meanwhile never does."""
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [number])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)
