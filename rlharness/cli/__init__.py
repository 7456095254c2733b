"""The command line: Hydra's entry, the verbs, and sweeps."""
