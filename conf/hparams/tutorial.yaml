# @package _global_
# The settings of the tutorial that the default cliff comes from.
alpha: 0.1
gamma: 0.9
epsilon: 0.1
episodes: 1500
