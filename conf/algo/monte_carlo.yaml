_target_: rlharness.learners.monte_carlo.MonteCarlo
