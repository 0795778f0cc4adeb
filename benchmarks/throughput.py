"""Measure the speed, compile time and memory of every game and learner, and race the peers.

Each measurement is a job with a name. It writes throughput.json, .md and .png into the folder, and does not repeat the
jobs that it finds there. On a CPU, games and learners get one core, and their seconds are CPU time.

  python benchmarks/throughput.py --short
  python benchmarks/throughput.py --only games/arena 'learners/*qmix*' --batches 64 4096
  python benchmarks/throughput.py --peers --checkout JaxMARL
"""

import argparse
import json
import sys
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import measuring
from speed import commands, processes, races, report

from jaxmarl.files import SCENARIOS, names_in

# Each recipe, and the settings that make its batches four times as large.
LEARNERS = {
    "algo=ppo env=arena": "algo.games=256 algo.minibatch=2048",
    "algo=ppo env=smax_3m": "algo.games=512",
    "algo=ppo env=cartpole": "algo.games=256 algo.minibatch=2048",
    "algo=mappo env=mpe_spread": "algo.games=1024",
    "algo=qmix env=smax_3m": "algo.games=256 algo.batch_size=128",
    "algo=vdn env=smax_3m": "algo.games=256 algo.batch_size=128",
    "algo=iql env=smax_3m": "algo.games=256 algo.batch_size=128",
    "algo=maddpg env=mpe_spread": "algo.games=128 algo.batch_size=1024",
    "algo=ddpg env=tennis": "algo.games=256 algo.batch_size=1024",
    "algo=reinforce env=cartpole": "algo.batch_size=64",
    "algo=alice_bob env=lightkey": "algo.batch_size=512",
    "algo=population env=rps algo.size=64": "algo.size=256",
}
GPU_PRESETS = ("preset=arena_gpu", "preset=standard_gpu")
PEER_GAMES = dict.fromkeys(("smax_3m", "smax_2s3z", "smax_27m_vs_30m", "mpe_spread"), "jaxmarl")
PEER_GAMES |= dict.fromkeys(("cartpole", "acrobot", "mountain_car"), "gymnax")
SHORT = ("games/arena", "games/smax_3m", "games/mpe_spread", "games/cartpole", "learners/algo=qmix env=smax_3m")


def our_jobs(arguments, on_cpu):
    short, repeats = arguments.short, arguments.repeats
    batches = arguments.batches or ([256] if short else [32, 256, 1024] if on_cpu else [1024, 16_384, 65_536])
    jobs = {"matrices": partial(processes.call, "speed.matrices", repeats=repeats)}
    for name in names_in(SCENARIOS):
        sizes = {"batches": batches, "repeats": repeats, "warm_steps": 256 if short else 2000}
        jobs[f"games/{name}"] = partial(processes.call, "speed.games", name=name, **sizes)
    pairs = [each for recipe, larger in LEARNERS.items() for each in (recipe, f"{recipe} {larger}")]
    for settings in pairs + ([] if on_cpu else [*GPU_PRESETS]):
        sizes = {"repeats": repeats, "warm_steps": 20_000 if short else 100_000}
        jobs[f"learners/{settings}"] = partial(processes.call, "speed.learners", settings=settings, **sizes)
    return jobs | {"commands/arena": commands.arena, "growth/qmix": commands.growth}


def peer_jobs(arguments):
    rounds, checkout = arguments.rounds, arguments.checkout and arguments.checkout.resolve()

    def python(peer):
        return processes.peer_python(peer, arguments.folder / "peers")

    def steps(name, peer):
        return races.steps(name, peer, python(peer), games=256, rounds=rounds)

    def training(title, settings, count, peer, module, *more):
        return races.training(title, settings, count, peer, (python(peer), f"peers.{module}", *more), rounds)

    jobs = {f"steps/{name}": partial(steps, name, peer) for name, peer in PEER_GAMES.items()}
    jobs["trainers/ppo"] = partial(training, "PPO on cartpole", races.EQUAL_PPO, races.PPO_STEPS, "rejax", "rejax_ppo")
    if checkout:
        ippo = "IPPO on mpe_spread", races.EQUAL_IPPO, races.IPPO_STEPS
        qmix = "QMIX on smax_3m", races.EQUAL_QMIX, races.QMIX_STEPS
        jobs["trainers/ippo"] = partial(training, *ippo, "jaxmarl", "jaxmarl_ippo", checkout)
        jobs["trainers/qmix"] = partial(training, *qmix, "jaxmarl", "jaxmarl_qmix", checkout)
        jobs["target/qmix"] = lambda: races.to_target((python("jaxmarl"), "peers.jaxmarl_qmix", checkout), rounds)
    return jobs


def chosen(jobs, patterns, parser):
    for pattern in patterns:
        if not any(_matches(name, pattern) for name in jobs):
            parser.error(f"No job is called {pattern}. --list shows them; races need --peers, and some --checkout.")
    wanted = [name for name in jobs if any(_matches(name, pattern) for pattern in ("matrices", *patterns))]
    return {name: jobs[name] for name in wanted} if patterns else jobs


def _matches(name, pattern):
    return fnmatch(name, pattern) or name.split("/")[0] == pattern


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, help="by default runs/throughput, or runs/throughput_short")
    parser.add_argument("--short", action="store_true", help="a few jobs, briefly")
    parser.add_argument("--only", nargs="+", default=[], metavar="JOB", help="names, sections or patterns with *")
    parser.add_argument("--list", action="store_true", help="print the jobs' names, and stop")
    parser.add_argument("--batches", nargs="+", type=int, help="numbers of games played at once")
    parser.add_argument("--repeats", type=int, default=5, help="of each timing")
    parser.add_argument("--peers", action="store_true", help="install JaxMARL, gymnax and rejax, and race them")
    parser.add_argument("--checkout", type=Path, help="of JaxMARL, whose trainers are not in its package")
    parser.add_argument("--rounds", type=int, default=3, help="of each race")
    arguments = parser.parse_args()
    if min(arguments.repeats, arguments.rounds, *(arguments.batches or ())) < 1:
        parser.error("--repeats, --rounds and --batches should be at least 1.")
    if arguments.checkout and not (arguments.checkout / "baselines/QLearning/qmix_rnn.py").is_file():
        parser.error(f"{arguments.checkout} is not a checkout of JaxMARL: it has no baselines/QLearning/qmix_rnn.py.")
    arguments.folder = arguments.folder or Path("runs/throughput" + "_short" * arguments.short)
    return parser, arguments


def main():
    parser, arguments = read_arguments()
    races_too = peer_jobs(arguments) if arguments.peers or arguments.checkout else {}
    short = (*SHORT, *(["steps/smax_3m", "steps/cartpole"] if races_too else [])) if arguments.short else ()
    jobs = chosen(our_jobs(arguments, processes.platform() == "cpu") | races_too, arguments.only or short, parser)
    if arguments.list:
        return print(*jobs, sep="\n")

    record, failed = arguments.folder / "throughput.json", []
    arguments.folder.mkdir(parents=True, exist_ok=True)
    results = json.loads(record.read_text()) if record.exists() else {}
    for name, job in jobs.items():
        method = [getattr(arguments, each) for each in ("short", "batches", "repeats", "rounds")]
        if results.get(name, {}).get("method") == method:
            continue
        print(name, flush=True)
        try:
            results[name] = measuring.stamp() | {"method": method, "rows": job()}
        except processes.Failed as error:
            failed.append(f"{name}: {error}")
            continue
        record.with_suffix(".new").write_text(json.dumps(results) + "\n")
        record.with_suffix(".new").replace(record)
    record.with_suffix(".md").write_text(report.tables(results))
    report.plot(results, record.with_suffix(".png"))
    print(report.tables({name: results[name] for name in jobs if name in results}))
    return "\n".join(failed) or None


if __name__ == "__main__":
    sys.exit(main())
