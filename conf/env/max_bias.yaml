# Sutton and Barto, Reinforcement Learning: An Introduction (2nd edition), Example 6.7.
_target_: rlharness.envs.classics.max_bias
arms: 10  # actions in state B, each ending with a normal reward
mean: -0.1
sd: 1
