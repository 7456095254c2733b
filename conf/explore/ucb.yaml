_target_: rlharness.learners.exploration.UCB
c: ${c}
