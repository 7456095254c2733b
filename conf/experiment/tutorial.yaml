# @package _global_
# The claims of lansinuote's Simple_Reinforcement_Learning, on its own cliff and settings.
# Reference values come from independent implementations of the book's pseudocode.
seeds: 500
checkpoint_seeds: 500
checkpoints: [20, 40, 60, 80, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000, 1250, 1500]

experiment:
  title: The tutorial's four learners on the cliff
  runs:
    - algo: [sarsa, nstep_sarsa, q_learning, dyna_q]
  claims:
    - text: Sarsa's late return beats Q-learning's, by
      measure:
        _target_: rlharness.analysis.measures.difference
        of:
          _target_: rlharness.analysis.measures.mean
          run: {algo: sarsa}
          curve: return
          between: [1401, 1500]
        less:
          _target_: rlharness.analysis.measures.mean
          run: {algo: q_learning}
          curve: return
          between: [1401, 1500]
      expected: 13.6
      tolerance: 1.5
    - text: Yet its greedy path is longer (its value less Q-learning's)
      measure:
        _target_: rlharness.analysis.measures.difference
        of:
          _target_: rlharness.analysis.measures.greedy_value
          run: {algo: sarsa}
        less:
          _target_: rlharness.analysis.measures.greedy_value
          run: {algo: q_learning}
      below: 0
    - text: Most Q-learning seeds end optimal
      measure:
        _target_: rlharness.analysis.measures.share_optimal
        run: {algo: q_learning}
      expected: 0.97
      tolerance: 0.06
    - text: Most Dyna-Q seeds are optimal by episode 60
      measure:
        _target_: rlharness.analysis.measures.share_optimal
        run: {algo: dyna_q}
        at: 60
      expected: 0.63
      tolerance: 0.12
    - text: Dyna-Q needs under a fifth of Q-learning's episodes
      measure:
        _target_: rlharness.analysis.measures.ratio
        of:
          _target_: rlharness.analysis.measures.time_to_regret
          run: {algo: dyna_q}
        to:
          _target_: rlharness.analysis.measures.time_to_regret
          run: {algo: q_learning}
      below: 0.2
  figure:
    _target_: rlharness.render.curves.learning_curves
    title: ${experiment.title}
