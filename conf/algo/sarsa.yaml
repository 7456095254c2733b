_target_: rlharness.learners.sarsa.Sarsa
