"""`rlharness.solve`."""

from typing import Any

from rlharness.analysis.run import NO_TABLE
from rlharness.api.keywords import settings_from
from rlharness.api.parts import build_env
from rlharness.api.settings import Settings
from rlharness.envs.mdp import MDP
from rlharness.errors import HarnessError, number
from rlharness.exact import optimal


def solve(*overrides: str, **keys: Any) -> optimal.Solution:
    """The optimal values and policy or, where `epsilon` is given, the best ε-greedy ones."""
    if not isinstance(keys.get("algo", ""), str):
        raise HarnessError("solve doesn't read algo.")
    return solve_settings(settings_from(overrides, keys))


def solve_settings(settings: Settings) -> optimal.Solution:
    settings.require_only("solve", ("env", "gamma", "epsilon", "hparams"))
    gamma = number("gamma", settings.values["gamma"], 0, 1)
    epsilon = (
        number("epsilon", settings.values["epsilon"], 0, 1) if "epsilon" in settings.typed else 0
    )
    if not isinstance(env := build_env(settings), MDP):
        raise HarnessError(NO_TABLE)
    return optimal.solve(env, gamma, epsilon)
