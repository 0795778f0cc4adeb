# The five classic kitchens.
size: small
tasks:
  - {env: overcooked_cramped_room, steps: 4e6}
  - {env: overcooked_asymm_advantages, steps: 4e6}
  - {env: overcooked_coord_ring, steps: 4e6}
  - {env: overcooked_forced_coord, steps: 4e6}
  - {env: overcooked_counter_circuit, steps: 4e6}
