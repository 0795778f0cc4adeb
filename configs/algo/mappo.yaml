defaults: [ppo, _self_]
name: mappo
central_critic: true
