# Strehl and Littman (2008), An analysis of model-based interval estimation for Markov decision
# processes. No episode ends, so give a budget in steps.
_target_: rlharness.envs.classics.river_swim
length: 6
