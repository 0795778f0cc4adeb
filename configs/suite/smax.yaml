# All fourteen SMAX maps.
size: small
tasks:
  - {env: smax_3m, steps: 3e6}
  - {env: smax_8m, steps: 1.5e6}
  - {env: smax_25m, steps: 3e5}
  - {env: smax_2s3z, steps: 1e6}
  - {env: smax_3s5z, steps: 1e6}
  - {env: smax_3s_vs_5z, steps: 1.5e6}
  - {env: smax_6h_vs_8z, steps: 1e6}
  - {env: smax_3s5z_vs_3s6z, steps: 2e6}
  - {env: smax_5m_vs_6m, steps: 6e6}
  - {env: smax_10m_vs_11m, steps: 3e6}
  - {env: smax_27m_vs_30m, steps: 4e5}
  - {env: smax_smacv2_5_units, steps: 3e6}
  - {env: smax_smacv2_10_units, steps: 1.5e6}
  - {env: smax_smacv2_20_units, steps: 7e5}
