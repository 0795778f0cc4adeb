# PPO with a critic that sees the whole world. See docs/ppo.md.
defaults: [ppo, _self_]
name: mappo
