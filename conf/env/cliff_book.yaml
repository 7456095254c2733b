# Sutton and Barto, Reinforcement Learning: An Introduction (2nd edition), Example 6.6.
defaults:
  - grid
  - _self_

map: |
  ............
  ............
  ............
  SXXXXXXXXXXG
trap: restart
