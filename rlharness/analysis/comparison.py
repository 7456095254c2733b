"""Ranks runs, and says which differences from the best are more than chance."""

import collections
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlharness.analysis.intervals import Interval, mean_interval, median_interval
from rlharness.analysis.scores import SCORES
from rlharness.analysis.summary import Summary
from rlharness.arrays import Array
from rlharness.errors import HarnessError, one_of

RISK = 0.05


@dataclass(frozen=True)
class Row:
    run: Summary
    label: str
    seeds: int
    median: Interval
    mean: Interval
    interquartile_mean: float
    difference: Interval | None  # this run less the best; None for the best itself
    beats_best: float | None  # the chance that a seed of this run beats a seed of the best
    verdict: str


@dataclass(frozen=True)
class Ranking:
    """Runs that may be ranked against each other, best first."""

    score: str
    rows: list[Row]
    varying: list[str]

    @property
    def first(self) -> Summary:
        return self.rows[0].run

    @property
    def leaders(self) -> list[Row]:
        """Each algorithm's best setting, and then the others in order."""
        best_of_algo = {row.run.params["algo"]: row for row in reversed(self.rows)}
        return sorted(self.rows, key=lambda row: best_of_algo[row.run.params["algo"]] is not row)

    @property
    def pairs(self) -> int:
        return math.comb(len(self.rows), 2)


def rank(runs: Sequence[Summary], score: str) -> list[Ranking]:
    """One ranking for each environment and budget, and for each γ if the score depends on it."""
    one_of("score", score, SCORES)
    if not runs:
        raise HarnessError("There are no runs to compare.")
    groups = collections.defaultdict(list)
    for run in runs:
        if score not in run.scores:
            needs = "checkpoints" if "greedy_value" in run.scores else "exact figures"
            raise HarnessError(
                f"score={score} needs {needs}, and the run of {run.params['algo']} on "
                f"{run.params['env']} has none."
            )
        gamma = run.params["gamma"] if SCORES[score].exact else None
        groups[run.env_digest, run.budget, gamma].append(run)
    return [_rank_group(group, score) for group in groups.values()]


def varying_keys(settings: Iterable[Mapping[str, Any]]) -> list[str]:
    """The keys that take more than one value among the runs that read them."""
    values = collections.defaultdict(set)
    for params in settings:
        for key, value in params.items():
            values[key].add(repr(value))
    return [key for key, seen in values.items() if len(seen) > 1]


def label(params: Mapping[str, Any], keys: Iterable[str]) -> str:
    words = [str(params[k]) if k == "algo" else f"{k}={params[k]}" for k in keys if k in params]
    return " ".join(words) or str(params["algo"])


def _rank_group(runs: list[Summary], score: str) -> Ranking:
    from scipy import stats  # a slow import, which single runs never need

    sign = SCORES[score].sign
    keys = varying_keys(run.params for run in runs)
    labels = [run.name or label(run.params, keys) for run in runs]
    repeats = collections.Counter(labels)
    labels = [
        text if repeats[text] == 1 else f"{text} ({(run.run_id or str(number + 1))[:8]})"
        for number, (text, run) in enumerate(zip(labels, runs, strict=True))
    ]
    samples = [run.scores[score] for run in runs]
    order = sorted(
        range(len(runs)), key=lambda i: (-sign * np.median(samples[i]), -sign * samples[i].mean())
    )
    best = samples[order[0]]
    # The data picked the best, so any pair might have been shown: the risk is shared among all.
    risk = RISK / max(1, math.comb(len(runs), 2))

    rows = []
    for i in order:
        sample, difference, beats_best = samples[i], None, None
        if i != order[0]:
            difference = _paired_difference(sample, best, risk)
            wins = stats.rankdata(sign * np.concatenate([sample, best]))[: len(sample)].sum()
            beats_best = float(wins - math.comb(len(sample) + 1, 2)) / (len(sample) * len(best))
        rows.append(
            Row(
                run=runs[i],
                label=labels[i],
                seeds=len(sample),
                median=median_interval(sample),
                mean=mean_interval(sample),
                interquartile_mean=float(stats.trim_mean(sample, 0.25)),
                difference=difference,
                beats_best=beats_best,
                verdict=_verdict(difference, sign) if len(runs) > 1 else "",
            )
        )
    return Ranking(score, rows, keys)


def _paired_difference(sample: Array, best: Array, risk: float) -> Interval:
    """The sign test's interval, pairing by repetition.

    Runs with the same `seed` share random streams and must be paired. For independent runs
    any pairing is as valid as another.
    """
    size = min(len(sample), len(best))
    return median_interval(sample[:size] - best[:size], risk)


def _verdict(difference: Interval | None, sign: int) -> str:
    if difference is None:
        return "best"
    if np.isnan(difference.low):
        return "too few seeds to tell"
    if difference.low <= 0 <= difference.high:
        return "no detectable difference"
    return "worse" if sign * difference.centre < 0 else "better seed by seed"
