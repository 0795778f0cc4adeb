"""Load a policy and play one game: python examples/play_a_saved_policy.py [runs/a]"""

import sys

import jax

import jaxmarl

policy = jaxmarl.load(sys.argv[1] if len(sys.argv) > 1 else "champion")
env, step = policy.env, jax.jit(policy.env.step)

state, obs = jax.jit(env.reset)(jax.random.key(0))
memory = policy.initial_carry(())
for time in range(env.spec.max_steps):
    action_key, step_key = jax.random.split(jax.random.fold_in(jax.random.key(1), time))
    memory, action = policy.act(memory, obs, action_key)
    state, timestep = step(state, action, step_key)
    obs = timestep.obs
    if timestep.ended:
        break
print(f"After {time + 1} steps:", *(f"{name} {values}" for name, values in timestep.info.items()), sep="\n")
