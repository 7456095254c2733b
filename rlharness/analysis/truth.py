"""Learned tables measured against the exact optimum."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rlharness.arrays import Array
from rlharness.envs.mdp import MDP
from rlharness.exact import greedy
from rlharness.exact.optimal import Solution, best_return, solve

NO_REGRET = 1e-9

# The jobs of a sweep mostly share these.
optimum = functools.lru_cache(maxsize=4)(solve)
best_possible_return = functools.lru_cache(maxsize=4)(best_return)


@dataclass(frozen=True)
class Exact:
    """What each seed's final greedy policy truly achieves from the start, discounted by γ."""

    optimum: Array
    value: Array
    regret: Array
    optimal: Array
    loops: Array  # it may never end
    falls: Array  # it may end in a trap
    goal_chance: Array
    failed: Array  # it may loop or fall, and the optimal policy never does

    @property
    def reaches_goal(self) -> Array:
        return ~(self.loops | self.falls)


@dataclass(frozen=True)
class Checkpoints:
    """True learning curves, shaped (seeds, checkpoints)."""

    times: Array  # in episodes, or in steps where the budget is
    regret: Array
    optimal: Array
    q_error: Array  # the root mean square of Q − Q*, over the pairs that can be visited

    @property
    def time_to_optimal(self) -> Array:
        """The first checkpoint from which a seed stays optimal, or inf if it ends otherwise."""
        stays = np.logical_and.accumulate(self.optimal[:, ::-1], axis=1).sum(axis=1)
        return np.asarray(np.append(self.times, np.inf)[len(self.times) - stays])


def checkpoint_times(count: int, budget: int) -> list[int]:
    """Closer together early on, where learning is fastest: the gaps grow evenly."""
    count = min(count, budget)
    position = np.arange(1, count + 1)
    return [int(t) for t in position + np.round((budget - count) * (position / max(count, 1)) ** 2)]


def phase_at(mdp: MDP, steps: Array) -> Array:
    """Which map the last of that many steps was taken on."""
    return np.zeros_like(steps) if mdp.change_step is None else 1 * (steps > mdp.change_step)


def _solutions(mdp: MDP, gamma: float, phases: Array) -> Iterator[tuple[Solution, Array]]:
    best = optimum(mdp, gamma)
    for phase, solution in enumerate((best, best.later)):
        if solution and (chosen := phases == phase).any():
            yield solution, chosen


def _judge(best: Solution, policies: Array, horizon: int) -> tuple[Array, Array, Array]:
    value, endless = greedy.values(best.env, policies, best.gamma, horizon)
    regret = best.start_value - value
    # Where values are in the thousands, rounding alone comes near the threshold.
    optimal = (regret < max(NO_REGRET, 1e-12 * abs(best.start_value))) & ~endless
    return value, np.where(optimal, 0.0, np.maximum(regret, 0.0)), optimal


def exact_figures(mdp: MDP, q: Array, steps: Array, gamma: float, horizon: int) -> Exact:
    policies, seeds = greedy.greedy_policies(q), len(q)
    optima, value, regret, goal_chance = np.zeros((4, seeds))
    optimal, loops, falls, failed = np.zeros((4, seeds), dtype=bool)
    for best, rows in _solutions(mdp, gamma, phase_at(mdp, steps)):
        optima[rows] = best.start_value
        value[rows], regret[rows], optimal[rows] = _judge(best, policies[rows], horizon)
        ideal = np.packbits(best.policy.reshape(-1, 1) == np.arange(mdp.actions))
        fates = greedy.fates(best.env, np.vstack([policies[rows], ideal]), horizon)
        loops[rows], falls[rows], goal_chance[rows] = (column[:-1] for column in fates)
        failed[rows] = (loops[rows] & ~fates.loops[-1]) | (falls[rows] & ~fates.falls[-1])
    return Exact(optima, value, regret, optimal, loops, falls, goal_chance, failed & ~optimal)


class CheckpointRecorder:
    """Keeps each greedy policy as bits during training, and values them all at the end."""

    def __init__(self, mdp: MDP, gamma: float, times: list[int], seeds: int) -> None:
        self.mdp, self.gamma, self.times = mdp, gamma, times
        optimum(mdp, gamma)  # now, not in several threads at once
        shape = (seeds, len(times))
        self.policies = np.zeros((*shape, -(-mdp.available.size // 8)), np.uint8)
        self.phases = np.zeros(shape, np.int8)
        self.q_error = np.zeros(shape)

    def look(self, position: int, seeds: range, q: Array, steps: Array) -> None:
        at = (slice(seeds.start, seeds.stop), position)
        self.policies[at] = greedy.greedy_policies(q)
        self.phases[at] = phase_at(self.mdp, steps)
        for best, rows in _solutions(self.mdp, self.gamma, self.phases[at]):
            pairs, ideal = _comparable_pairs(best)
            errors = q.reshape(len(q), -1)[rows].take(pairs, axis=1) - ideal
            with np.errstate(over="ignore"):
                self.q_error[at][rows] = np.sqrt(np.square(errors).mean(axis=1))

    def finish(self, horizon: int) -> Checkpoints:
        regret, optimal = np.zeros(self.phases.shape), np.zeros(self.phases.shape, dtype=bool)
        for best, chosen in _solutions(self.mdp, self.gamma, self.phases):
            _, regret[chosen], optimal[chosen] = _judge(best, self.policies[chosen], horizon)
        return Checkpoints(np.array(self.times), regret, optimal, self.q_error)


@functools.lru_cache(maxsize=4)
def _comparable_pairs(best: Solution) -> tuple[Array, Array]:
    ideal = best.q.reshape(best.env.available.shape)
    pairs = np.flatnonzero(np.isfinite(ideal) & best.env.visitable[:, None])
    return pairs, ideal.ravel()[pairs]
