# @package _global_
# Sutton and Barto, Example 6.7. An episode has two steps if it goes left, and otherwise one, so
# the share going left is the length less 1.
# Reference values come from independent implementations of the book's pseudocode.
defaults:
  - override /env: max_bias
  - override /hparams: textbook

alpha: 0.1
episodes: 300
steps: null
seeds: 10000

experiment:
  title: Example 6.7, maximization bias
  runs:
    - algo: [q_learning, double_q]
  claims:
    - text: Q-learning going left in episode 21
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: q_learning}
        curve: length
        between: [21, 21]
        less: 1
      expected: 0.94
      tolerance: 0.03
    - text: Q-learning going left in episode 100
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: q_learning}
        curve: length
        between: [100, 100]
        less: 1
      expected: 0.46
      tolerance: 0.03
    - text: Q-learning going left in episode 300
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: q_learning}
        curve: length
        between: [300, 300]
        less: 1
      expected: 0.12
      tolerance: 0.03
    - text: Double Q going left in episode 1
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: double_q}
        curve: length
        between: [1, 1]
        less: 1
      expected: 0.5
      tolerance: 0.03
    - text: Double Q going left in episode 100
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: double_q}
        curve: length
        between: [100, 100]
        less: 1
      expected: 0.094
      tolerance: 0.03
    - text: Double Q going left in episode 300
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: double_q}
        curve: length
        between: [300, 300]
        less: 1
      expected: 0.069
      tolerance: 0.03
  figure:
    _target_: rlharness.render.curves.learning_curves
    curve: length
    centre: mean
    less: 1
    ylabel: Share of seeds going left
    ylim: [0, 1]
    title: ${experiment.title}
