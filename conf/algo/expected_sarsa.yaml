_target_: rlharness.learners.expected_sarsa.ExpectedSarsa
