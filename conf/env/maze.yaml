# Sutton and Barto, Reinforcement Learning: An Introduction (2nd edition), Figure 8.2.
defaults:
  - grid
  - _self_

map: |
  .......#G
  ..#....#.
  S.#....#.
  ..#......
  .....#...
  .........
step_reward: 0
goal_reward: 1
