# @package _global_
# Sutton and Barto, Figure 6.3, the first 100 episodes. The book ran 50,000 seeds, and its values
# are read off the figure, to about ± 2.
defaults:
  - override /env: cliff_book
  - override /hparams: textbook

episodes: 100
steps: null
seeds: 1000
score: return
exact: false

experiment:
  title: Figure 6.3, interim performance
  runs:
    - algo: [sarsa, q_learning, expected_sarsa]
      alpha: [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55,
              0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1]
  claims:
    - text: Sarsa at alpha 0.1
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: sarsa, alpha: 0.1}
        curve: return
        between: [1, 100]
      expected: -140
      tolerance: 2
    - text: Sarsa at alpha 0.5
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: sarsa, alpha: 0.5}
        curve: return
        between: [1, 100]
      expected: -71
      tolerance: 2
    - text: Sarsa at alpha 1
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: sarsa, alpha: 1}
        curve: return
        between: [1, 100]
      expected: -72
      tolerance: 2
    - text: Q-learning at alpha 0.1
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: q_learning, alpha: 0.1}
        curve: return
        between: [1, 100]
      expected: -150
      tolerance: 2
    - text: Q-learning at alpha 0.5
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: q_learning, alpha: 0.5}
        curve: return
        between: [1, 100]
      expected: -81
      tolerance: 2
    - text: Q-learning at alpha 1
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: q_learning, alpha: 1}
        curve: return
        between: [1, 100]
      expected: -75
      tolerance: 2
    - text: Expected Sarsa at alpha 0.1
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: expected_sarsa, alpha: 0.1}
        curve: return
        between: [1, 100]
      expected: -134
      tolerance: 2
    - text: Expected Sarsa at alpha 0.5
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: expected_sarsa, alpha: 0.5}
        curve: return
        between: [1, 100]
      expected: -56
      tolerance: 2
    - text: Expected Sarsa at alpha 1
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: expected_sarsa, alpha: 1}
        curve: return
        between: [1, 100]
      expected: -44
      tolerance: 2
  figure:
    _target_: rlharness.render.sensitivity.sensitivity
    key: alpha
    centre: mean
    title: ${experiment.title}
