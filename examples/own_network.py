"""Networks of your own, for `train`:

python -m jaxmarl.train algo=ppo env=cartpole algo.module=examples.own_network:Gated algo.module_args.width=16
python -m jaxmarl.train algo=ppo env=arena_tiny algo.module=examples.own_network:Fleet
"""

import flax.linen as nn
import jax.numpy as jnp


class Gated(nn.Module):
    """For players who see a vector: [rows, features] to [rows, width]. The learner's own layers come after it."""

    width: int = 32

    @nn.compact
    def __call__(self, features):
        return nn.Dense(self.width)(features) * nn.sigmoid(nn.Dense(self.width)(features))


class Fleet(nn.Module):
    """For CodeCraft, the whole actor and critic. Each drone reads its own row, and a summary of every list."""

    actions: int  # filled in by the learner
    width: int = 32

    @nn.compact
    def __call__(self, agents, world):
        def embed(rows):  # features come raw, from 0 to thousands
            return nn.relu(nn.Dense(self.width)(jnp.sign(rows) * jnp.log1p(jnp.abs(rows)) / 4))

        def summary(entities):
            return jnp.max(embed(entities["rows"]) * entities["present"][..., None], axis=1)

        lists = [summary(agents[name]) for name in ("allies", "enemies", "minerals")]
        scene = nn.relu(nn.Dense(self.width)(jnp.concatenate([embed(agents["globals"]), *lists], axis=-1)))
        drones = nn.relu(nn.Dense(self.width)(embed(agents["allies"]["rows"]) + scene[:, None]))
        value = nn.Dense(1)(jnp.concatenate([scene, summary(world["enemies"])], axis=-1))
        return nn.Dense(self.actions)(drones), value[:, 0]  # [rows, drones, actions] and [rows]
