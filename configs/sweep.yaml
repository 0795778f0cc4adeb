# What Hydra's launcher sees of a sweep: the number of each job. The runs' own settings are in their folders.
defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

job: 0

hydra:
  output_subdir: null
  job: {name: jaxmarl}
  sweep:
    dir: ${oc.env:JAXMARL_LAUNCHER_DIR}
    subdir: .
