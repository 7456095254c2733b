_target_: rlharness.learners.exploration.Softmax
temperature: ${temperature}
