_target_: rlharness.learners.dyna_q_plus.DynaQPlus
planning_steps: ${planning_steps}
model: ${model}
kappa: ${kappa}
