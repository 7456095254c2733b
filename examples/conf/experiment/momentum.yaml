# @package _global_
episodes: 300
score: return

experiment:
  title: Does momentum help on the cliff?
  runs:
    - {algo: q_learning, alpha: [0.1, 0.5]}
    - {algo: speedy, algo.momentum: [0.1, 0.3, 0.5]}
  claims:
    - text: At the same step size, momentum raises the early return, by
      measure:
        _target_: rlharness.analysis.measures.difference
        of:
          _target_: rlharness.analysis.measures.mean
          run: {algo.momentum: 0.5}
          curve: return
          between: [1, 100]
        less:
          _target_: rlharness.analysis.measures.mean
          run: {algo: q_learning, alpha: 0.1}
          curve: return
          between: [1, 100]
      above: 0
