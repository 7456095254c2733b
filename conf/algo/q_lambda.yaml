_target_: rlharness.learners.q_lambda.QLambda
lam: ${lam}
traces: ${traces}
