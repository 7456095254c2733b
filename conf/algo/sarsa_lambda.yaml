_target_: rlharness.learners.sarsa_lambda.SarsaLambda
lam: ${lam}
traces: ${traces}
