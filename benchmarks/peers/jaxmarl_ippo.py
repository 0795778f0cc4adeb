"""Train JaxMARL's `ippo_ff_mpe` on simple_spread, and print a line of JSON for each iteration. Run it with its Python.

The settings are its own, except that its layers use ReLU as ours do, which is also the cheaper choice.
"""

import argparse
import itertools
import json
import sys
from pathlib import Path

import jax
from omegaconf import OmegaConf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of JaxMARL, whose trainers are not in its package")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=1_024_000)
    arguments = parser.parse_args()
    folder = arguments.checkout / "baselines/IPPO"
    sys.path.insert(0, str(folder))
    import ippo_ff_mpe

    config = OmegaConf.to_container(OmegaConf.load(folder / "config/ippo_ff_mpe.yaml"))
    config |= {"TOTAL_TIMESTEPS": arguments.steps, "ACTIVATION": "relu"}
    steps = itertools.count(each := config["NUM_ENVS"] * config["NUM_STEPS"], each)
    ippo_ff_mpe.wandb.log = lambda metrics: print(json.dumps({"step": next(steps)}), flush=True)
    jax.block_until_ready(jax.jit(ippo_ff_mpe.make_train(config))(jax.random.PRNGKey(arguments.seed)))


if __name__ == "__main__":
    main()
