# The layout of Sutton, Precup and Singh (1999), Between MDPs and semi-MDPs, Artificial
# Intelligence 112, with the goal in the east hallway. Unlike theirs, moves don't slip by default.
defaults:
  - grid
  - _self_

map: |
  #############
  #S....#.....#
  #.....#.....#
  #...........#
  #.....#.....#
  #.....#.....#
  ##.####.....#
  #.....###G###
  #.....#.....#
  #.....#.....#
  #...........#
  #.....#.....#
  #############
step_reward: 0
goal_reward: 1
