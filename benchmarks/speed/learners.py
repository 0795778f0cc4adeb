"""A learner as `train` compiles it, on one device: its speed, and where the time goes."""

import statistics

from jaxmarl.runs import command_line, composing, config, devices
from jaxmarl.runs.program import MAX_CHUNK, Program
from speed import kernels, timing


def compiled(settings):
    """The program, a function that runs one iteration and returns its steps, and the seconds of compiling."""
    mesh = devices.mesh_of(devices.start(1))
    began, chosen = timing.clock(), composing.compose(command_line.parse(settings.split(), (), config.SECTIONS))
    program = Program(chosen.learner(devices.AXIS), mesh, [0], small=chosen.algorithm.is_small)
    seconds, iteration = timing.clock() - began, 0
    program.start()

    def work(count=1):
        nonlocal iteration
        before = program.steps
        program.advance(iteration, count)
        iteration += count
        return program.steps - before

    return program, work, seconds


def measure(settings, repeats, warm_steps):
    """`warm_steps` come first, in which replay begins and the games change from how they started."""
    program, work, compile_seconds = compiled(settings)
    while program.steps < warm_steps:
        work()
    began, _ = timing.clock(), work()
    together = max(1, min(MAX_CHUNK, int(0.1 / (timing.clock() - began))))  # as the runner groups quick iterations
    figures = {"work": settings, "rate": timing.rates(lambda: work(together), repeats, least_seconds=0.5)}
    figures |= {"compile_seconds": compile_seconds, "megabytes": timing.peak_megabytes()}

    before = program.steps
    traced = kernels.trace(program.compiled, work)
    flops_in_a_step = sum(kernel.flops for kernel in traced) / (program.steps - before)
    figures |= {"gigaflops": statistics.median(figures["rate"]) * flops_in_a_step / 1e9, **kernels.shares(traced)}
    costliest = [{"seconds": each.seconds, "origin": each.origin[-100:], "shape": each.shape} for each in traced[:5]]
    return [figures | {"_costliest_kernels": costliest}]


if __name__ == "__main__":
    timing.serve(measure)
