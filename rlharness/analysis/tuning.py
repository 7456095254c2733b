"""Picks each algorithm's best setting from a sweep."""

from collections.abc import Iterator
from typing import NamedTuple

from rlharness.analysis.comparison import Ranking, Row

# Nothing lies beyond these, so a winner on one of them hides nothing better.
_NATURAL_ENDS = {
    "alpha": (1,),
    "gamma": (0, 1),
    "epsilon": (0, 1),
    "lam": (0, 1),
    "n": (1,),
    "planning_steps": (0,),
    "kappa": (0,),
    "theta": (0,),
    "c": (0,),
}


class Winner(NamedTuple):
    row: Row
    edges: list[str]  # how it lies on the edge of its grid


def winners(ranking: Ranking) -> Iterator[Winner]:
    for algo in dict.fromkeys(row.run.params["algo"] for row in ranking.rows):
        rows = [row for row in ranking.rows if row.run.params["algo"] == algo]
        yield Winner(rows[0], list(_edges(rows, ranking.varying)))


def _edges(rows: list[Row], keys: list[str]) -> Iterator[str]:
    for key in keys:
        best = rows[0].run.params.get(key)
        tried = {v for row in rows if isinstance(v := row.run.params.get(key), int | float)}
        if key == "seed" or len(tried) < 2 or best in _NATURAL_ENDS.get(key, ()):
            continue
        if best in (min(tried), max(tried)):
            yield f"{key}={best} is the {'lowest' if best == min(tried) else 'highest'} tried"
