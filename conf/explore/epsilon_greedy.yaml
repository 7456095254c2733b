_target_: rlharness.learners.exploration.EpsilonGreedy
epsilon: ${epsilon}
