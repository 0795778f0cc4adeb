"""A training loop of your own around `ppo.update`, with your own network and rollout."""

import flax.linen as nn
import jax
import jax.numpy as jnp

import jaxmarl
from jaxmarl.learners import ppo

GAMES, STEPS = 128, 200
env, config = jaxmarl.make("cartpole", max_steps=STEPS), ppo.Config(lr=3e-3, minibatch=3200, clip_value=False)


class ActorCritic(nn.Module):
    @nn.compact
    def __call__(self, obs):  # to logits [B, actions] and values [B]
        actor, critic = (nn.tanh(nn.Dense(32)(obs.agents)) for _ in range(2))
        return nn.Dense(env.spec.actions)(actor), nn.Dense(1)(critic)[..., 0]


def play(params, key):
    """One game, as a `ppo.Batch` of [STEPS, 1 player, ...]. Steps after its end have no weight."""

    def step(carry, key):
        (state, obs, over), (action_key, step_key) = carry, jax.random.split(key)
        logits, value = ActorCritic().apply(params, obs)
        action = jax.random.categorical(action_key, logits)
        state, timestep = env.step(state, action, step_key)
        noted = obs, action, nn.log_softmax(logits)[0, action], value, timestep.reward * ~over, ~over[None]
        return (state, timestep.obs, over | timestep.ended), noted

    keys = jax.random.split(key, STEPS + 1)
    obs, action, log_prob, value, reward, counts = jax.lax.scan(step, (*env.reset(keys[0]), False), keys[1:])[1]
    target = jax.lax.scan(lambda later, now: (now + 0.97 * later,) * 2, jnp.zeros(1), reward / 20, reverse=True)[1]
    return ppo.Batch(obs, action, log_prob, value, target - value, target, weight=1.0 * counts), reward.sum()


@jax.jit
def iterate(params, optimizer, key):
    play_key, update_key = jax.random.split(key)
    batch, returns = jax.vmap(play, (None, 0))(params, jax.random.split(play_key, GAMES))
    batch = jax.tree.map(lambda leaf: leaf.reshape(GAMES * STEPS, *leaf.shape[3:]), batch)
    params, optimizer, _ = ppo.update(params, optimizer, ActorCritic().apply, batch, update_key, config)
    return params, optimizer, returns.mean()


params = ActorCritic().init(jax.random.key(0), env.reset(jax.random.key(0))[1])
optimizer = ppo.init_optimizer(params, config)
for iteration in range(21):
    params, optimizer, mean_return = iterate(params, optimizer, jax.random.key(iteration + 1))
    if iteration % 5 == 0:
        print(f"iteration {iteration}: a mean return of {mean_return:.0f}")
