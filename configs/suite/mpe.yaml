# The three cooperative particle tasks.
size: small
tasks:
  - {env: mpe_spread, steps: 2e6}
  - {env: mpe_speaker_listener, steps: 2e6}
  - {env: mpe_reference, steps: 2e6}
