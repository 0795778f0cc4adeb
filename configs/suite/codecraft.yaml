# CodeCraft's two small duels, and the arena.
size: small
tasks:
  - {env: arena_tiny, steps: 2e6}
  - {env: arena_tiny_2v2, steps: 2e6}
  - {env: arena, steps: 6e6}
