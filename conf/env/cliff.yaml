# The cliff of lansinuote's Simple_Reinforcement_Learning: four starts, and a fall ends the episode.
defaults:
  - grid
  - _self_

map: |
  S...........
  S...........
  S...........
  SXXXXXXXXXXG
