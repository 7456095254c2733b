"""What Hydra calls: for a single run, for a whole sweep, and for one job of a sweep."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, ListConfig, OmegaConf

from rlharness.api.compose import Composer, plain_errors
from rlharness.api.settings import Settings
from rlharness.cli.failures import exit_with
from rlharness.errors import HarnessError
from rlharness.tracking.address import redacted
from rlharness.tracking.recorder import BackgroundRecorder

if TYPE_CHECKING:
    from rlharness.cli.search import Search

OUR_SWEEPER = "hydra_plugins.rlharness_sweeper.GridSweeper"


@dataclass
class Task:
    """The modules that do the work are imported late, so that a mistyped key is refused at once."""

    current: ClassVar[Task]

    command: str
    home: Path  # where the command was typed, which is what its paths are relative to
    tuning: bool
    recorder: BackgroundRecorder | None
    parent_id: str | None = None
    naming_keys: Sequence[str] = ()
    search: Search | None = None
    error: Exception | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Launchers pickle this to their workers, which open the store for themselves."""
        return Task, (self.command, self.home, self.tuning, None, self.parent_id, self.naming_keys)

    def __call__(self, config: DictConfig) -> float | None:
        hydra = HydraConfig.get()
        try:
            return self._run(config, hydra)
        except Exception as error:
            if hydra.mode == RunMode.MULTIRUN:
                raise
            self.error = error  # Hydra would print the overrides before it
            return None

    def _run(self, config: DictConfig, hydra: Any) -> float | None:
        composer, folder = _composer(hydra), Path(hydra.runtime.output_dir)
        overrides = as_typed(hydra.overrides.task)
        if str(self.home) not in sys.path:
            sys.path.append(str(self.home))
        with contextlib.chdir(self.home), _removed_if_empty(folder), plain_errors():
            keys = [composer.parse(override).key_or_group for override in overrides]
            typed = [key for key in keys if not composer.is_group(key)]
            settings = Settings.read(config, hydra.runtime.choices, typed)
            if hydra.mode == RunMode.MULTIRUN:
                from rlharness.cli.launching import run_launched

                return run_launched(self, settings, hydra, folder)
            if "experiment" in settings.values:
                from rlharness.cli.sweep import run_sweep

                run_sweep(self, overrides, composer, folder, None)
            else:
                settings.require_all_read()
                from rlharness.cli.single import run_single

                run_single(self, settings, folder)
        return None

    def sweep(self, overrides: list[str], sweeper: Any) -> None:
        """Called by our sweeper plug-in."""
        from rlharness.cli.sweep import run_sweep

        hydra = sweeper.config.hydra
        with _removed_if_empty(folder := self.home / hydra.sweep.dir):
            run_sweep(self, overrides, _composer(hydra), folder, sweeper)

    def conclude(self) -> None:
        if self.error:
            raise self.error
        if self.search:
            self.search.conclude()


class SweepHook(Callback):
    """Runs before any sweeper. It gives another's jobs, such as Optuna's, their parent run."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        try:
            _keep_password_out_of_files(config)
            if config.hydra.sweeper._target_ != OUR_SWEEPER:
                from rlharness.cli.search import Search

                Task.current.search = Search(Task.current, config, _composer(config.hydra))
        except HarnessError as error:  # Hydra would turn it into a warning, and go on
            exit_with(str(error))


def _keep_password_out_of_files(config: DictConfig) -> None:
    written = OmegaConf.to_yaml(OmegaConf.masked_copy(config, "tracking"))
    if "submitit" in config.hydra.launcher._target_ and redacted(written) != written:
        raise HarnessError(
            "This launcher would copy the password in the config to its files. "
            "Give that URI in MLFLOW_TRACKING_URI, or as tracking.uri= on the command line."
        )


def as_typed(overrides: ListConfig) -> list[str]:
    """Iterating over the list itself would resolve a ${...} in the wrong place."""
    return cast(list[str], OmegaConf.to_container(overrides))


def _composer(hydra: Any) -> Composer:
    search_path = [
        override for override in as_typed(hydra.overrides.hydra) if "hydra.searchpath" in override
    ]
    return Composer(GlobalHydra.instance().config_loader(), hydra.job.config_name, search_path)


@contextlib.contextmanager
def _removed_if_empty(folder: Path) -> Iterator[None]:
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            folder.rmdir()
