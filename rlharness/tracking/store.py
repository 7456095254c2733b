"""The few things that we ask of MLflow, in plain data that can cross between processes."""

from __future__ import annotations

import functools
import os
import re
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rlharness.errors import HarnessError
from rlharness.tracking.address import Address, StoreError, configure_mlflow, redacted

if TYPE_CHECKING:
    from mlflow import MlflowClient

KIND, FORMAT, VERSION, COMMAND = (
    f"rlharness.{t}" for t in ("kind", "format", "version", "command")
)
JOB = "rlharness.job"  # the fingerprint by which a sweep resumes
COMPLETE = "rlharness.complete"  # the final status, written last but for the status itself
ERROR = "rlharness.error"
AUTOMATIC_NAME = "rlharness.name"
PARENT = "mlflow.parentRunId"
_ALWAYS_STORED = ("q.npy", "curves.npz", "summary.npz", "run.json", "config.yaml", "policy.png")

Point = tuple[str, float, int]  # a metric's name, value and step
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class StoredRun:
    id: str
    name: str
    status: str
    tags: dict[str, str]
    folder: Path | None  # of its artifacts, if they are on this machine

    @classmethod
    def of(cls, run: Any) -> StoredRun:
        location = urlsplit(run.info.artifact_uri)
        folder = Path(url2pathname(location.path)) if location.scheme in ("file", "") else None
        tags = {key: value for key, value in run.data.tags.items() if key != COMMAND}
        return cls(run.info.run_id, run.info.run_name, run.info.status, tags, folder)

    @property
    def has_lost_files(self) -> bool:
        return any(not (self.folder / name).exists() for name in _ALWAYS_STORED if self.folder)

    @property
    def given_name(self) -> str | None:
        return None if self.name == self.tags.get(AUTOMATIC_NAME) else self.name


def _reported(method: Callable[P, T]) -> Callable[P, T]:
    """Whatever MLflow, the database or the disk raises becomes one line, without the password."""

    @functools.wraps(method)
    def reporting(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return method(*arguments, **keywords)
        except HarnessError:
            raise
        except Exception as error:
            store: Any = arguments[0]
            reason = redacted(str(error).strip().partition("\n")[0])[:300]
            raise StoreError(f"The store at {store.address} failed: {reason}") from None

    return reporting


class Store:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.open_runs: dict[str, StoredRun] = {}  # by the key that the caller chose

    @functools.cached_property
    def client(self) -> MlflowClient:
        configure_mlflow()
        from rlharness.tracking.connect import client_for

        return client_for(self.address)

    @functools.cached_property
    def experiment_id(self) -> str:
        client = self.client
        from rlharness.tracking.connect import experiment_id

        return experiment_id(client, self.address)

    @_reported
    def open(self) -> str:
        """Returns the experiment's id, having created the store and the experiment if need be."""
        return self.experiment_id

    @_reported
    def begin(self, key: str, name: str, params: Mapping[str, Any], tags: dict[str, str]) -> str:
        run = StoredRun.of(self.client.create_run(self.experiment_id, tags=tags, run_name=name))
        self.open_runs[key] = run
        from mlflow.entities import Param

        entries = [Param(re.sub(r"[^\w.\- ]", "_", k), str(v)[:6000]) for k, v in params.items()]
        self.client.log_batch(run.id, params=entries, synchronous=True)
        return run.id

    @_reported
    def finish(
        self, key: str, folder: Path | None, points: Sequence[Point], error: str | None
    ) -> StoredRun:
        """The status comes last, so a run that says FINISHED has everything."""
        if (run := self.open_runs.get(key)) is None:
            raise StoreError(f"The store at {self.address} failed before the run could begin.")
        from mlflow.entities import Metric, RunTag

        if folder is not None:
            self.client.log_artifacts(run.id, str(folder))
        status, now = "FAILED" if error else "FINISHED", int(time.time() * 1000)
        tags = {COMPLETE: status} | ({ERROR: redacted(error)[:4000]} if error else {})
        metrics = [Metric(name, value, now, step) for name, value, step in points]
        self.client.log_batch(
            run.id, metrics, tags=[RunTag(*tag) for tag in tags.items()], synchronous=True
        )
        self.client.set_terminated(run.id, status)
        del self.open_runs[key]
        return replace(run, status=status, tags=run.tags | tags)

    @_reported
    def attach(self, run_id: str, files: Sequence[Path]) -> None:
        for file in files:
            self.client.log_artifact(run_id, str(file))

    @_reported
    def abandon(self) -> None:
        """Marks as KILLED what this command began and didn't finish, launchers' jobs included."""
        for run in list(self.open_runs.values()):
            self.close_children(run.id)
            self._close(run.id)
        self.open_runs.clear()

    @_reported
    def close_children(self, run_id: str) -> None:
        for child in list(self._search(f"tags.{PARENT} = '{run_id}' AND status = 'RUNNING'")):
            self._close(child.id)

    def _close(self, run_id: str) -> None:
        self.client.set_terminated(run_id, "KILLED")
        # Its writer may be alive, and have finished just before that. Then the tag is there.
        if status := self.client.get_run(run_id).data.tags.get(COMPLETE):
            self.client.set_terminated(run_id, status)

    @_reported
    def resume(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """The newest finished run of each fingerprint. Those left RUNNING are closed."""
        wanted = set(fingerprints)
        finished: dict[str, StoredRun] = {}
        shared = os.path.commonprefix(list(wanted))  # noqa: RUF071 (they aren't paths)
        for run in list(self._search(f"tags.{JOB} LIKE '{shared}%'")):
            if run.tags[JOB] not in wanted:
                continue
            if run.status == "RUNNING":
                self._close(run.id)
                run = StoredRun.of(self.client.get_run(run.id))
            if run.status == "FINISHED" and not run.has_lost_files:
                finished.setdefault(run.tags[JOB], run)
        return finished

    @_reported
    def search(self, filter_string: str) -> list[StoredRun]:
        """In this experiment, newest first."""
        return list(self._search(filter_string))

    @_reported
    def latest(self, filter_string: str) -> StoredRun | None:
        return next(self._search(filter_string, page=1), None)

    @_reported
    def find(self, prefix: str) -> StoredRun:
        """In any experiment, by a unique prefix of the id."""
        if not re.fullmatch("[0-9a-f]{1,32}", prefix := prefix.lower()):
            raise HarnessError(f"{prefix!r} is not a run id, or the start of one.")
        experiments = self._experiments()
        runs = self.client.search_runs(experiments, f"run_id LIKE '{prefix}%'", max_results=4)
        if len(runs) != 1:
            ids = ", ".join(run.info.run_id[:12] for run in runs)
            problem = f"Several runs' ids ({ids}) start" if runs else "No run's id starts"
            raise HarnessError(f"{problem} with {prefix} in {self.address}.")
        return StoredRun.of(runs[0])

    @_reported
    def by_ids(self, ids: Sequence[str]) -> list[StoredRun]:
        """Those that haven't been deleted, in the order given."""
        found: dict[str, StoredRun] = {}
        experiments = self._experiments()
        for first in range(0, len(ids), 50):
            listed = ", ".join(f"'{run_id}'" for run_id in ids[first : first + 50])
            runs = self.client.search_runs(experiments, f"run_id IN ({listed})")
            found |= {run.info.run_id: StoredRun.of(run) for run in runs}
        return [found[run_id] for run_id in ids if run_id in found]

    @_reported
    def read(self, run: StoredRun, name: str) -> bytes:
        if run.folder is not None:
            return (run.folder / name).read_bytes()
        with tempfile.TemporaryDirectory() as folder:
            return Path(self.client.download_artifacts(run.id, name, folder)).read_bytes()

    def _experiments(self) -> list[str]:
        return [found.experiment_id for found in self.client.search_experiments()]

    def _search(self, filter_string: str, page: int = 500) -> Iterator[StoredRun]:
        experiment, token = self.client.get_experiment_by_name(self.address.experiment), None
        while experiment is not None:
            ids = [experiment.experiment_id]
            runs = self.client.search_runs(ids, filter_string, max_results=page, page_token=token)
            yield from map(StoredRun.of, runs)
            if not (token := runs.token):
                return


def existing_store(address: Address) -> Store:
    """For reading, which must not create an empty store."""
    if address.database and not address.database.exists():
        raise HarnessError(f"There are no stored runs: {address} doesn't exist in this directory.")
    return Store(address)
