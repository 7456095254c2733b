# env=gym env.id=FrozenLake-v1 +env.kwargs.is_slippery=false
_target_: rlharness.envs.gym.make
id: ???
kwargs: {}
