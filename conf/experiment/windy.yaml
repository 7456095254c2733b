# @package _global_
# Sutton and Barto, Example 6.5.
# Reference values come from independent implementations of the book's pseudocode.
defaults:
  - override /env: windy
  - override /hparams: textbook

steps: 8000
seeds: 1000
score: greedy_value  # every step pays the same, so reward tells nothing here

experiment:
  title: Example 6.5, the windy gridworld
  runs:
    - algo: sarsa
  claims:
    - text: Episodes that Sarsa finishes in 8,000 steps
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {algo: sarsa}
        curve: episodes_finished
        between: [8000, 8000]
      expected: 160.1
      tolerance: 3
  figure:
    _target_: rlharness.render.curves.learning_curves
    curve: episodes_finished
    centre: mean
    title: ${experiment.title}
