_target_: rlharness.learners.dyna_q.DynaQ
planning_steps: ${planning_steps}
model: ${model}
