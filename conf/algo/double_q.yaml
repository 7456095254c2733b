_target_: rlharness.learners.double_q.DoubleQ
