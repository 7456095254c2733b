# @package _global_
# Sutton and Barto, Example 8.3. The book leaves out its settings, so the claim is the order alone.
defaults:
  - override /env: shortcut_maze

alpha: 1
gamma: 0.95
planning_steps: 50
kappa: 0.001
model: last
steps: 6000
seeds: 500
score: return

experiment:
  title: Example 8.3, the shortcut maze
  runs:
    - algo: [dyna_q, dyna_q_plus]
  claims:
    - text: Dyna-Q+ collects more reward than Dyna-Q, by
      measure:
        _target_: rlharness.analysis.measures.difference
        of:
          _target_: rlharness.analysis.measures.mean
          run: {algo: dyna_q_plus}
          curve: reward_collected
          between: [6000, 6000]
        less:
          _target_: rlharness.analysis.measures.mean
          run: {algo: dyna_q}
          curve: reward_collected
          between: [6000, 6000]
      above: 0
  figure:
    _target_: rlharness.render.curves.learning_curves
    centre: mean
    title: ${experiment.title}
