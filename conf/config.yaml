# Later entries win, and the command line beats them all.
defaults:
  - _self_
  - algo: q_learning
  - env: cliff
  - explore: epsilon_greedy
  - hparams: tutorial
  - experiment: null
  - override hydra/sweeper: rlharness
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# alpha, gamma, epsilon and episodes come from hparams. `rlharness --help` explains every key.
steps: null
max_steps: null
q_init: 0

# Each is read only by the learners and explorations whose files name it.
n: 5
planning_steps: 20
lam: 0.9
traces: replacing
model: counts
kappa: 0.001
theta: 0.0001
temperature: 1
c: 2

seeds: 30
seed: 0

exact: null
checkpoints: 20
checkpoint_seeds: 100
score: late_return

workers: null
interpreted: false
resume: true
tracking:
  uri: null
  experiment: null
  name: null

hydra:
  job:
    name: rlharness
  output_subdir: null
  callbacks:
    rlharness:
      _target_: rlharness.cli.task.SweepHook
  run:
    dir: outputs/runs/${now:%Y-%m-%d_%H-%M-%S}_${unique:}
  sweep:
    dir: outputs/sweeps/${now:%Y-%m-%d_%H-%M-%S}_${unique:}
