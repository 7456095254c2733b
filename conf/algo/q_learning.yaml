_target_: rlharness.learners.q_learning.QLearning
