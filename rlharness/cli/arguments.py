"""Prepares the command line for Hydra's parser."""

import re

from rlharness.analysis.scores import SCORES
from rlharness.api.compose import quoted
from rlharness.api.groups import GROUPS

# With one of these, Hydra prints something and runs nothing.
INFORMATION = (
    "--hydra-help",
    "--version",
    "-c",
    "--cfg",
    "-i",
    "--info",
    "-sc",
    "--shell-completion",
)
_TAKES_VALUE = (
    "-cd",
    "--config-dir",
    "-cp",
    "--config-path",
    "-cn",
    "--config-name",
    "-p",
    "--package",
)


def for_hydra(arguments: list[str], tuning: bool) -> list[str]:
    flags, overrides = _separated(arguments)
    # The + that other Hydra apps need before an experiment does no harm.
    overrides = [quoted(re.sub(r"^\+experiment=", "experiment=", text)) for text in overrides]
    if any(flag.partition("=")[0] in INFORMATION for flag in flags):
        return [*overrides, *flags]
    given = dict(override.lstrip("+").partition("=")[::2] for override in overrides)
    if tuning or given.keys() & {"hydra/launcher", "hydra/sweeper"}:
        flags.append("--multirun")
    # Optuna minimises unless told otherwise, which for most scores would find the worst.
    if given.get("hydra/sweeper") == "optuna" and "hydra.sweeper.direction" not in given:
        lower = given.get("score") in SCORES and SCORES[given["score"]].sign < 0
        overrides.append(f"hydra.sweeper.direction={'minimize' if lower else 'maximize'}")
    return [*map(lenient, overrides), *flags]


def _separated(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Hydra's parser refuses a flag that stands between two overrides."""
    flags: list[str] = []
    overrides: list[str] = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        is_value = previous in _TAKES_VALUE or (previous in INFORMATION and "=" not in argument)
        (flags if argument.startswith("-") or is_value else overrides).append(argument)
    return flags, overrides


def lenient(override: str) -> str:
    """Lets any key through Hydra. We refuse those that no job reads, with a better message."""
    match = re.match(r"(\+*)([\w.]+)=", override)
    if not match or match[2] in GROUPS or match[2].startswith("hydra"):
        return override
    may_add_a_group = match[1] and "." not in match[2]
    return override if may_add_a_group else f"++{override.lstrip('+')}"
