"""Numbers the members of Gymnasium's discrete spaces, in row-major order."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from rlharness.errors import HarnessError


def size_of(space: spaces.Space[Any], role: str) -> int:
    return math.prod(len(axis) for axis in axes_of(space, role))


def members(space: spaces.Space[Any]) -> list[Any]:
    return [
        _assemble(space, iter(digits)) for digits in itertools.product(*axes_of(space, "action"))
    ]


def numbering(space: spaces.Space[Any]) -> Callable[[Any], int]:
    """A function from an observation to its number, which refuses one outside the space."""
    axes = axes_of(space, "observation")

    def number(observation: Any) -> int:
        total = 0
        try:
            for digit, axis in zip(_digits(space, observation), axes, strict=True):
                total = total * len(axis) + axis.index(digit)
        except (ValueError, TypeError, KeyError):
            raise HarnessError(
                f"The environment returned {observation!r}, which is outside its space, {space}."
            ) from None
        return total

    class Numbers(dict[Any, int]):
        def __missing__(self, observation: Any) -> int:
            return self.setdefault(observation, number(observation))

    known = Numbers()

    def remembered(observation: Any) -> int:
        try:
            return known[observation]
        except TypeError:  # arrays, lists and dicts can't be keys
            return number(observation)

    return remembered


def axes_of(space: spaces.Space[Any], role: str) -> list[range]:
    match space:
        case spaces.Discrete():
            return [range(int(space.start), int(space.start + space.n))]
        case spaces.MultiDiscrete():
            ends = zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True)
            return [range(start, start + count) for start, count in ends]
        case spaces.MultiBinary():
            return [range(2)] * math.prod(space.shape)
        case spaces.Tuple() | spaces.Dict():
            parts = space.values() if isinstance(space, spaces.Dict) else space
            return [axis for part in parts for axis in axes_of(part, role)]
    raise HarnessError(
        f"The {role} space is a {type(space).__name__}, which is continuous or unbounded. A table "
        "needs Discrete, MultiDiscrete or MultiBinary spaces, alone or in a Tuple or Dict."
    )


def _digits(space: spaces.Space[Any], value: Any) -> list[int]:
    match space:
        case spaces.Tuple():
            return [d for part, v in zip(space, value, strict=True) for d in _digits(part, v)]
        case spaces.Dict():
            return [d for key, part in space.items() for d in _digits(part, value[key])]
    return list(np.asarray(value).ravel().tolist())


def _assemble(space: spaces.Space[Any], digits: Any) -> Any:
    match space:
        case spaces.Discrete():
            return next(digits)
        case spaces.Tuple():
            return tuple(_assemble(part, digits) for part in space)
        case spaces.Dict():
            return {key: _assemble(part, digits) for key, part in space.items()}
    shape = space.shape or ()
    return np.fromiter(digits, space.dtype, math.prod(shape)).reshape(shape)
