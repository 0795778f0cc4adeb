# Policy gradients from whole episodes, for one player. See docs/reinforce.md.
name: reinforce
