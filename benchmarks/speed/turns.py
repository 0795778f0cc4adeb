"""Measurements that compile side by side on the host's cores, and take turns on the one card.

Compiling takes far longer than timing, and leaves the card almost idle. While a job is timed the others are suspended.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

from speed.processes import BENCHMARKS
from speed.timing import READY, TAKES_TURNS

TURN_SECONDS = 90  # after which a job is given up, so that one that hangs does not cost the rest their time


class Job(NamedTuple):
    module: str  # that ends in `timing.serve`
    arguments: Mapping
    variables: Mapping = {}  # for its environment


class Turns:
    """`report(name, outcome)` is given each line of a job's figures as it comes, or else why it has none."""

    def __init__(self, jobs, workers, log_folder, report):
        self._waiting = dict(jobs)  # the most wanted first
        self._workers = workers
        self._log_folder = log_folder
        self._report = report
        self._running = {}
        self._ready = set()
        self._timed = None
        self._turn_ends = float("inf")
        self._lines = queue.Queue()

    def run(self, deadline):
        try:
            while (self._waiting or self._running) and time.monotonic() < deadline:
                self._hand_out()
                try:
                    self._take(*self._lines.get(timeout=1))
                except queue.Empty:
                    if time.monotonic() > self._turn_ends:
                        self._running[self._timed].kill()
        finally:
            for process in self._running.values():
                process.kill()
                process.wait()
        for name in (*self._running, *self._waiting):
            self._report(name, "ran out of time")

    def _hand_out(self):
        if self._timed:
            return
        self._timed = next((name for name in self._running if name in self._ready), None)
        if self._timed:
            self._signal_others(signal.SIGSTOP)
            self._running[self._timed].stdin.close()
            self._turn_ends = time.monotonic() + TURN_SECONDS
            return
        while self._waiting and len(self._running) < self._workers:
            name = next(iter(self._waiting))
            self._running[name] = self._start(name, self._waiting.pop(name))

    def _take(self, name, line):
        if line == READY:
            self._ready.add(name)
        elif line is None:
            if status := self._running.pop(name).wait():
                self._report(name, f"ended with status {status}; see {self._log_of(name).name}")
            if name == self._timed:
                self._signal_others(signal.SIGCONT)
                self._timed = None
                self._turn_ends = float("inf")
        elif line.startswith(("{", "[{")):
            self._report(name, json.loads(line))

    def _signal_others(self, number):
        for name, process in self._running.items():
            if name != self._timed:
                process.send_signal(number)

    def _start(self, name, job):
        command = [sys.executable, "-m", job.module, json.dumps(job.arguments)]
        variables = os.environ | {TAKES_TURNS: "1"} | job.variables
        with self._log_of(name).open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            process = subprocess.Popen(command, cwd=BENCHMARKS, env=variables, text=True, **pipes)

        def pass_lines_on():
            for line in process.stdout:
                self._lines.put((name, line.strip()))
            self._lines.put((name, None))

        threading.Thread(target=pass_lines_on, daemon=True).start()
        return process

    def _log_of(self, name):
        return self._log_folder / f"{name.replace('/', '-')}.log"
