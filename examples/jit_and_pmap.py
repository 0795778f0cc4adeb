"""The learner's pure `step`, without the runner: under your own `jit`, and under your own `pmap`."""

import jax
import jax.numpy as jnp

import jaxmarl
from jaxmarl.learners import ppo

jax.config.update("jax_num_cpu_devices", 2)  # so that a laptop has devices to map over

env = jaxmarl.make("arena", max_drones=4)
network = {"agent_width": 16, "item_width": 16, "heads": 2}
config = ppo.Config(games=8, rollout_steps=16, minibatch=128, network=network)  # totals over all devices
start_key, train_key = jax.random.split(jax.random.key(0))

learner = ppo.make(env, config)
shared, local = jax.jit(learner.init)(start_key)
step = jax.jit(learner.step)
for iteration in range(3):
    shared, local, metrics = step(shared, local, train_key, iteration)
print(f"jit:  {int(shared.steps)} steps, entropy {metrics['entropy'].value:.3f}")

# With an axis name, each device derives its own keys, and gradients and statistics are averaged over the axis.
learner = ppo.make(env, config, axis_name="devices")
devices = jnp.arange(jax.local_device_count())
shared, local = jax.pmap(lambda _: learner.init(start_key), "devices")(devices)
step = jax.pmap(learner.step, "devices", in_axes=(0, 0, None, None))
for iteration in range(3):
    shared, local, metrics = step(shared, local, train_key, iteration)

replicas = jax.device_get(shared)
agree = all((leaf == leaf[0]).all() for leaf in jax.tree.leaves(replicas))
shared, metrics = jax.tree.map(lambda leaf: leaf[0], (replicas, jax.device_get(metrics)))
print(f"pmap: {int(shared.steps)} steps, entropy {metrics['entropy'].value:.3f}, replicas agree: {agree}")
