"""rlharness's sweeper. Hydra loads plug-ins only from this namespace package.

Every Hydra program on the machine imports this file, so the work is in `rlharness.cli.sweep`.
"""

from collections.abc import Mapping
from typing import Any

from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper


class GridSweeper(Sweeper):
    """Takes the same settings as Hydra's basic sweeper."""

    def __init__(self, max_batch_size: int | None, params: Mapping[str, Any] | None) -> None:
        self.max_batch_size = max_batch_size
        self.params = [f"{key}={values}" for key, values in (params or {}).items()]

    def setup(self, *, hydra_context: Any, task_function: Any, config: Any) -> None:
        self.hydra_context, self.task, self.config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> None:
        self.task.sweep([*self.params, *arguments], self)

    def make_launcher(self) -> Launcher:
        return Plugins.instance().instantiate_launcher(self.hydra_context, self.task, self.config)
