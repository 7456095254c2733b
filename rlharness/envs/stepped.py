"""An environment that offers only Gymnasium's `reset` and `step`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from rlharness.arrays import Array
from rlharness.envs.mdp import MDP


class Outside(NamedTuple):
    """How to step the real thing."""

    fresh_copy: Callable[[], Any]
    state_of: Callable[[Any], int]
    action_values: Sequence[Any]


@dataclass(frozen=True, eq=False)
class SteppedEnv:
    """Without a table there are no exact answers, and Python has to take every step."""

    axes: Sequence[Sequence[int]]  # the first value and the length of each part of an observation
    action_names: Sequence[str]
    step_limit: int | None
    digest: str
    outside: Outside | None = None  # a stored run knows the rest alone

    cells = None

    @property
    def states(self) -> int:
        return math.prod(length for _, length in self.axes)

    @property
    def actions(self) -> int:
        return len(self.action_names)

    @property
    def q_shape(self) -> tuple[int, ...]:
        return self.states, self.actions

    @cached_property
    def available(self) -> Array:
        return np.ones(self.q_shape, dtype=bool)

    def name_of(self, state: int) -> str:
        firsts, lengths = zip(*self.axes, strict=True)
        parts = np.add(firsts, np.unravel_index(state, lengths)).tolist()
        return str(parts[0] if len(parts) == 1 else tuple(parts))


Environment: TypeAlias = MDP | SteppedEnv
