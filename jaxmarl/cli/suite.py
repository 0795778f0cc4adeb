"""Train algorithms on a suite of tasks, with several seeds, by the standard protocol.

usage: python -m jaxmarl.suite suite=NAME algos=[A,B] [key=value ...]

  suite=quick                            one of ours, which python -m jaxmarl.list suites names; or suite=mine.yaml
  algos=[mappo,pqn,my.module:Mine]       names, or settings files such as a search's best.yaml
  seeds=10 seed=0                        how many seeds, and the first
  tasks=[smax_3m,smax_8m]                only some of its tasks
  steps=1e6 size=small algo.hidden=32    any other setting of train, for each run whose file does not set it
  run_dir=runs/paper                     its folder; the same command again does only what is missing
  hydra/launcher=submitit_slurm          a job for each run, as in a sweep

python -m jaxmarl.report then compares them.
"""

import shlex
from collections.abc import Sequence

from jaxmarl.base.console import say
from jaxmarl.base.errors import InputError
from jaxmarl.cli import workplace
from jaxmarl.config.arguments import GROUPS, TEXT_KEYS, parse

_LISTS = ("algos", "tasks")


def main(arguments: Sequence[str]) -> None:
    ours, for_hydra = workplace.apart(arguments)
    given = parse(ours, (*TEXT_KEYS, "suite", *_LISTS), GROUPS)
    if not (given.get("suite") and given.get("algos")):
        raise InputError("Name a suite and its algorithms, as in: suite=quick algos=[mappo,pqn]")
    given |= {key: given[key].split(",") for key in _LISTS if isinstance(given.get(key), str)}
    place = workplace.start(given, for_hydra)
    from jaxmarl.experiments import suites  # here, so that --help does not wait for JAX

    path = suites.run(given.pop("suite"), given.pop("algos"), given, place)
    say(f"Next: python -m jaxmarl.report {shlex.quote(str(path))}")
