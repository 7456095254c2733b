# @package _global_
# Sutton and Barto, Example 6.6.
# Reference values come from independent implementations of the book's pseudocode.
defaults:
  - override /env: cliff_book
  - override /hparams: textbook

seeds: 1000

experiment:
  title: Example 6.6, cliff walking
  runs:
    - algo: [sarsa, q_learning]
  claims:
    - text: Sarsa's return in episodes 401 to 500
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: sarsa}
        curve: return
        between: [401, 500]
      expected: -26.9
      tolerance: 2
    - text: Q-learning's return in episodes 401 to 500
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: q_learning}
        curve: return
        between: [401, 500]
      expected: -50.1
      tolerance: 2
    - text: Q-learning's greedy path is the optimal one, along the edge
      measure:
        _target_: rlharness.analysis.measures.greedy_value
        run: {algo: q_learning}
      expected: -13
      tolerance: 0.01
    - text: Sarsa's is longer
      measure:
        _target_: rlharness.analysis.measures.greedy_value
        run: {algo: sarsa}
      below: -13
  figure:
    _target_: rlharness.render.curves.learning_curves
    centre: mean
    ylim: [-100, 0]
    title: ${experiment.title}
