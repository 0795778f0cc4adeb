# The three warehouses that papers report on most.
size: small
tasks:
  - {env: rware_tiny_2ag, steps: 8e6}
  - {env: rware_tiny_4ag, steps: 8e6}
  - {env: rware_small_4ag, steps: 8e6}
