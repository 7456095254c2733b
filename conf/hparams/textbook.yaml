# @package _global_
# The settings of Sutton and Barto's Example 6.6.
alpha: 0.5
gamma: 1
epsilon: 0.1
episodes: 500
