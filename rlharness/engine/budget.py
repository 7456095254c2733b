"""How long each seed trains."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rlharness.arrays import Array

MARKS = 1000  # points on a curve by step, so that its memory doesn't grow with the budget


@dataclass(frozen=True)
class Budget:
    unit: Literal["episodes", "steps"]
    size: int
    max_steps: int  # in one episode

    @property
    def points(self) -> int:
        return self.size if self.unit == "episodes" else min(self.size, MARKS)

    @property
    def marks(self) -> Array:
        """The episode or step, counted from 1, at which each point of a curve is taken."""
        if self.points == self.size:
            return np.arange(1, self.size + 1)
        return np.arange(1, MARKS + 1) * self.size // MARKS

    @property
    def curve_types(self) -> tuple[type, type, type]:
        """Of rewards, counts and truncations. By episode these are most of a result's memory."""
        if self.unit == "episodes":
            return np.float64, np.int32, np.bool_
        return np.float64, np.int64, np.int64

    def empty_curves(self, *seeds: int) -> list[Array]:
        return [np.zeros((*seeds, self.points), dtype) for dtype in self.curve_types]
