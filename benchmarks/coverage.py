"""How often the 95% intervals of the late return hold the truth, at the default settings."""

import numpy as np

import rlharness
from rlharness.analysis.intervals import mean_interval, median_interval

TRIALS = 1000


def of_intervals():
    yield "Learner", "Median's interval", "Mean's interval"
    for algo in ("sarsa", "q_learning", "dyna_q", "nstep_sarsa"):
        late = np.array(
            [rlharness.run(algo=algo, seed=seed).late_return for seed in range(TRIALS)]
        ).T
        shares = []
        for interval, truth in (
            (median_interval(late), np.median(late)),
            (mean_interval(late), late.mean()),
        ):
            shares.append(((interval.low <= truth) & (truth <= interval.high)).mean())
        yield f"`{algo}`", *(f"{share:.1%}" for share in shares)
