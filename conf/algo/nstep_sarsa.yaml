_target_: rlharness.learners.nstep_sarsa.NStepSarsa
n: ${n}
