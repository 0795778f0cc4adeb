"""Train a policy.

usage: python -m jaxmarl.train algo=NAME env=NAME [key=value ...]

  algo=ppo env=arena                     CodeCraft by self-play, with the tuned recipe
  seed=1 steps=25e6 run_dir=runs/long    another seed, a longer run, a folder of your choice
  algo.lr=1e-3 env.hardness=2            any setting of the algorithm or the environment
  config=mine.yaml                       settings from a file, such as an earlier run's config.yaml
  devices=1                              by default all accelerators, or two CPU devices
  eval.every=1e6 eval.episodes=256       eval.episodes=0 turns evaluation off

docs/commands.md lists every setting.
"""

import shlex
from collections.abc import Sequence

from jaxmarl.runs.command_line import INTERRUPTED, parse, run_command

__all__: list[str] = []


def main(arguments: Sequence[str]) -> int:
    overrides = parse(arguments, text_keys=("run_dir", "config"), groups=("algo", "env"))
    # Imported here, so that --help does not wait for JAX.
    from jaxmarl.runs.config import compose, has_recipe
    from jaxmarl.runs.display import Display, describe
    from jaxmarl.runs.runner import Run

    config = compose(overrides)
    run = Run(config)
    device = f"{run.mesh.size} x {run.mesh.devices.flat[0].device_kind}"
    print(f"Training {config.algo_name} on {config.env_name} for {run.total_steps:,} steps on {device}.", flush=True)
    if not has_recipe(config.algo_name, config.env_name):
        print("This pair has no tuned recipe: settings that you have not given take the algorithm's defaults.")
    with Display(run.total_steps) as display:
        summary = run.train(display)

    complete = summary["steps"] >= run.total_steps
    print(
        f"{'Trained' if complete else 'Stopped after'} {summary['steps']:,} steps in {summary['seconds']:.0f} s "
        f"({summary['steps_per_second']:,.0f} steps/s while training). Saved in {run.folder.path}"
    )
    if summary["eval"]:
        print(describe(summary["eval"]))
    print(f"Next: python -m jaxmarl.evaluate {shlex.quote(f'run={run.folder.path}')} opponent=idle")
    return 0 if complete else INTERRUPTED


if __name__ == "__main__":
    run_command(main, __doc__)
