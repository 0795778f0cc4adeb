# The layers that Hydra composes, later ones winning. Defaults live in the dataclasses, beneath all of these.
defaults:
  - algo: ???
  - optional recipe: null
  - _self_
