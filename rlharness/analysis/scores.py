"""The figures by which runs can be ranked."""

from typing import NamedTuple


class Score(NamedTuple):
    by_episodes: str
    by_steps: str | None = None  # where the wording differs
    exact: bool = False  # it needs the exact figures, and so depends on γ
    sign: int = 1  # −1 where lower is better


_UNTIL_OPTIMAL = (
    "until the greedy policy stays optimal "
    "(gamma={gamma}; {looks:,} checkpoints; never counts as {never:,})"
)
SCORES = {
    "return": Score("mean return over the whole run", "reward collected over the whole run"),
    "late_return": Score(
        "mean return of the last {late:,} episodes", "reward collected in the last {late:,} steps"
    ),
    "greedy_value": Score("exact value of the greedy policy (gamma={gamma})", exact=True),
    "episodes_to_optimal": Score(
        f"episodes {_UNTIL_OPTIMAL}",
        f"steps {_UNTIL_OPTIMAL}",
        exact=True,
        sign=-1,
    ),
}
