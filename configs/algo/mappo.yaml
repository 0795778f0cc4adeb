defaults: [ppo, _self_]
name: mappo
