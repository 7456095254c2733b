# rlharness -m hydra/launcher=slurm hydra.launcher.partition=...; see docs/sweeps.md.
defaults:
  - submitit_slurm

cpus_per_task: 2
mem_gb: 2
timeout_min: 60
array_parallelism: 64
