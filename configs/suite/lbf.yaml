# The seven published tasks of Level-Based Foraging.
size: small
tasks:
  - {env: lbf_8x8_2p_2f_coop, steps: 4e6}
  - {env: lbf_2s_8x8_2p_2f_coop, steps: 4e6}
  - {env: lbf_10x10_3p_3f, steps: 4e6}
  - {env: lbf_2s_10x10_3p_3f, steps: 4e6}
  - {env: lbf_15x15_3p_5f, steps: 4e6}
  - {env: lbf_15x15_4p_3f, steps: 4e6}
  - {env: lbf_15x15_4p_5f, steps: 4e6}
