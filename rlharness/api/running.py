"""`rlharness.run`."""

from pathlib import Path
from typing import Any

from rlharness.api.job import build_job
from rlharness.api.keywords import settings_from
from rlharness.api.result import Result
from rlharness.errors import HarnessError


def run(*overrides: str, **keys: Any) -> Result:
    """Trains one learner on many seeds, with the command line's keys.

    `algo` may be a subclass of `Learner`, and `env` an `MDP` or a Gymnasium environment.
    Checkpoints are taken only if `checkpoints` is given, and nothing is stored unless a
    `tracking` key is.
    """
    settings = settings_from(overrides, keys)
    if "experiment" in settings.values:
        name = settings.choices["experiment"]
        raise HarnessError(
            f"That experiment is a sweep. Use the command: rlharness experiment={name}"
        )
    if not {"checkpoints", "checkpoint_seeds", "score"}.intersection(settings.typed):
        settings.values["checkpoints"] = 0
    job = build_job(settings)
    settings.require_all_read()
    result = job.run()
    if any(key.startswith("tracking") for key in settings.typed):
        address = settings.address(Path.cwd())
        result.store(address.given_uri, address.given_experiment, settings.given_name)
    return result
