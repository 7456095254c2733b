_target_: hydra_plugins.rlharness_sweeper.GridSweeper
max_batch_size: null
params: null
