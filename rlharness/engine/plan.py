"""What to train, and the arrays that training fills."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rlharness.arrays import Array
from rlharness.engine.budget import Budget
from rlharness.engine.loop import Trial
from rlharness.engine.machine import available_memory
from rlharness.engine.world import World
from rlharness.envs.mdp import MDP
from rlharness.envs.stepped import Environment
from rlharness.errors import HarnessError
from rlharness.learners.exploration import Exploration
from rlharness.learners.learner import Learner, Problem
from rlharness.learners.schedules import Schedule

MAX_STEPPED_OUTCOMES = 2**21  # what a planning model can hold where the true count is unknown


@dataclass(frozen=True)
class Training:
    """Seed first. Curves have a point for each episode, or for each of the budget's marks."""

    q: Array  # (seeds, states, actions)
    rewards: Array  # by episode its return; by step, the total so far
    counts: Array  # by episode its length; by step, the episodes finished so far
    truncations: Array  # by episode whether it was cut off; by step, how many were so far


@dataclass(frozen=True)
class Plan:
    env: Environment
    learner: Learner
    policy: Exploration
    alpha: Schedule
    gamma: float
    q_init: float
    budget: Budget
    seed: int
    seeds: int
    workers: int = 1
    interpreted: bool = False

    @property
    def result_bytes(self) -> int:
        point = sum(np.dtype(dtype).itemsize for dtype in self.budget.curve_types)
        return self.seeds * (8 * math.prod(self.env.q_shape) + point * self.budget.points)

    def check_memory(self, working_bytes: int = 0) -> None:
        # The margin is for summaries, which work on parts of the result.
        needed, free = 1.25 * self.result_bytes + working_bytes, available_memory()
        if needed > free:
            raise HarnessError(
                f"seeds={self.seeds} with {self.budget.unit}={self.budget.size} on "
                f"{self.env.states:,} states needs {needed / 1e9:,.1f} GB of memory, and "
                f"{free / 1e9:,.1f} GB is free. Ask for fewer seeds or {self.budget.unit}."
            )

    def first_trial(self, table: Callable[[Array], Array] = np.asarray) -> Trial:
        """A trial before its first step, of which each seed gets a copy."""
        learner, alpha, policy = copy.deepcopy((self.learner, self.alpha, self.policy))
        q = table(np.where(self.env.available, self.q_init, -np.inf))
        learner.attach(Problem(q, self.gamma, alpha, policy, self.budget.size, self._outcomes))
        learner.setup()
        if learner.q is not q:
            raise HarnessError("setup() replaced self.q. Change it in place: self.q[:] = ...")
        trial = Trial(learner, self.budget)
        if isinstance(self.env, MDP):
            trial.world = World(self.env)
        return trial

    @cached_property
    def _outcomes(self) -> int:
        if isinstance(self.env, MDP):
            return sum(len(phase.reward) for phase in self.env.phases)
        return min(2 * self.env.states**2 * self.env.actions, MAX_STEPPED_OUTCOMES)
