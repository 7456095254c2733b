# @package _global_
# Sutton and Barto, Figure 8.2.
# Reference values come from independent implementations of the book's pseudocode.
defaults:
  - override /env: maze

gamma: 0.95
episodes: 50
steps: null
seeds: 1000
score: greedy_value

experiment:
  title: Figure 8.2, the Dyna maze
  runs:
    - {algo: dyna_q, planning_steps: [0, 5, 50]}
  claims:
    - text: Steps in episode 10 with 0 planning steps
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {planning_steps: 0}
        curve: length
        between: [10, 10]
      expected: 130.5
      tolerance: 15
    - text: Steps in episode 50 with 0 planning steps
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {planning_steps: 0}
        curve: length
        between: [50, 50]
      expected: 17.74
      tolerance: 1
    - text: Steps in episode 3 with 5 planning steps
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {planning_steps: 5}
        curve: length
        between: [3, 3]
      expected: 63
      tolerance: 12
    - text: Steps in episode 10 with 5 planning steps
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {planning_steps: 5}
        curve: length
        between: [10, 10]
      expected: 17
      tolerance: 1
    - text: Steps in episode 3 with 50 planning steps
      measure:
        _target_: rlharness.analysis.measures.mean
        run: {planning_steps: 50}
        curve: length
        between: [3, 3]
      expected: 17.51
      tolerance: 1
  figure:
    _target_: rlharness.render.curves.learning_curves
    curve: length
    centre: mean
    ylim: [0, 800]
    title: ${experiment.title}
