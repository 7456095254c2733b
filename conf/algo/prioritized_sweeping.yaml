_target_: rlharness.learners.prioritized_sweeping.PrioritizedSweeping
planning_steps: ${planning_steps}
model: ${model}
theta: ${theta}
