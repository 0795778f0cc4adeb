defaults: [maddpg, _self_]
name: ddpg
