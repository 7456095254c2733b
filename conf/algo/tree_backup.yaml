_target_: rlharness.learners.tree_backup.TreeBackup
n: ${n}
