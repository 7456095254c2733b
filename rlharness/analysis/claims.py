"""An experiment's claims, and whether the runs bear them out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rlharness.analysis.run import Run
from rlharness.errors import HarnessError, number

Selector = Mapping[str, Any]


class NotMeasured(HarnessError):
    """The command line changed the experiment so that a claim has nothing to measure."""


class Runs:
    """An experiment's runs. Call it with the settings that single one out."""

    def __init__(self, runs: Sequence[tuple[Selector, Callable[[], Run]]]) -> None:
        self._runs = runs

    def __call__(self, wanted: Selector) -> Run:
        found = [load for params, load in self._runs if wanted.items() <= params.items()]
        if len(found) != 1:
            settings = " ".join(f"{key}={value}" for key, value in wanted.items())
            raise NotMeasured(f"{len(found)} runs have {settings}")
        return found[0]()


@dataclass(frozen=True)
class Verdict:
    claim: str
    expected: str
    measured: float | None
    word: str


@dataclass(frozen=True)
class Claim:
    """Gives `expected` and `tolerance`, or for a claim about order, `above` or `below`."""

    text: str
    measure: Callable[[Runs], float]
    expected: float | None = None
    tolerance: float | None = None
    above: float | None = None
    below: float | None = None

    def __post_init__(self) -> None:
        names = ("expected", "tolerance", "above", "below")
        given = [name for name in names if getattr(self, name) is not None]
        if given not in (["expected", "tolerance"], ["above"], ["below"]):
            raise HarnessError(
                f"The claim {self.text!r} needs expected and tolerance, or above, or below."
            )
        for name in given:
            number(f"{name} of the claim {self.text!r}", getattr(self, name))

    def judge(self, runs: Runs) -> Verdict:
        holds: Callable[[float], bool]
        if (above := self.above) is not None:
            expected, holds = f"above {above:g}", lambda value: value > above
        elif (below := self.below) is not None:
            expected, holds = f"below {below:g}", lambda value: value < below
        else:
            centre, reach = self.expected or 0, self.tolerance or 0
            expected, holds = f"{centre:g} ± {reach:g}", lambda value: abs(value - centre) <= reach
        try:
            measured = float(self.measure(runs))
        except HarnessError as reason:
            return Verdict(self.text, expected, None, f"not measured: {reason}")
        return Verdict(self.text, expected, measured, "agrees" if holds(measured) else "differs")
