# The layers that Hydra finds. Defaults live in the dataclasses, beneath all of these.
defaults:
  - optional algo: null
  - optional recipe: null
  - optional large: null
  - _self_
