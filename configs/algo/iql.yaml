# Independent Q-learning for one team. See docs/qmix.md.
defaults: [qmix, _self_]
name: iql
