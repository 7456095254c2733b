"""The figures by which runs can be ranked."""

from typing import NamedTuple


class Score(NamedTuple):
    by_episodes: str
    by_steps: str | None = None  # where the wording differs
    exact: bool = False  # it needs the exact figures, and so depends on γ
    sign: int = 1  # −1 where lower is better


SCORES = {
    "return": Score("mean return over the whole run", "reward collected over the whole run"),
    "late_return": Score(
        "mean return of the last {late} episodes", "reward collected in the last {late} steps"
    ),
    "greedy_value": Score("exact value of the greedy policy (gamma={gamma})", exact=True),
    "episodes_to_optimal": Score(
        "episodes until the greedy policy stays optimal (gamma={gamma}; never counts as {never})",
        "steps until the greedy policy stays optimal (gamma={gamma}; never counts as {never})",
        exact=True,
        sign=-1,
    ),
}
