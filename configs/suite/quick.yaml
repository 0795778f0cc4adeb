# Three small tasks, which take a few seconds a run.
evaluations: 10
size: small
tasks:
  - {env: smax_3m, steps: 2e5}
  - {env: lbf_8x8_2p_2f_coop, steps: 5e5}
  - {env: mpe_speaker_listener, steps: 3e5}
