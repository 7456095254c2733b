"""One MLflow run, from its beginning to its last artifact."""

import shutil
import uuid
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from rlharness import __version__
from rlharness.analysis.run import Run
from rlharness.analysis.summary import Summary
from rlharness.render.policy import env_name
from rlharness.tracking import format, store
from rlharness.tracking.address import StoreError
from rlharness.tracking.metrics import metric_points
from rlharness.tracking.recorder import Recorder
from rlharness.tracking.store import Store, StoredRun


def common_tags(kind: str, command: str) -> dict[str, str]:
    return {
        store.KIND: kind,
        store.VERSION: __version__,
        store.FORMAT: str(format.VERSION),
        store.COMMAND: command[:4000],
    }


def automatic_name(params: dict[str, Any]) -> str:
    return f"{params['algo']} on {env_name(params)}"


class Recording:
    """The artifacts are gathered in a folder under `workplace`."""

    def __init__(
        self,
        recorder: Recorder,
        workplace: Path,
        params: Mapping[str, Any],
        tags: dict[str, str],
        name: str,
        given_name: str | None = None,
    ) -> None:
        self.recorder, self.key = recorder, uuid.uuid4().hex
        self.folder = workplace / f"staging-{self.key}"
        name = name[:240]
        self._opening = (given_name or name, params, tags | {store.AUTOMATIC_NAME: name})
        self.begun: Future[str] | None = None
        self.stored: Future[StoredRun] | None = None

    def begin(self) -> Future[str]:
        self.begun = self.begun or self.recorder.submit(Store.begin, self.key, *self._opening)
        return self.begun

    def finish(self, run: Run, with_curve: bool = False) -> None:
        self.begin()
        summary = Summary.of(run)
        try:
            format.write_run(run, summary, self.folder)
            if with_curve:
                (self.folder / "learning_curve.png").write_bytes(curve_picture(summary))
        except OSError as error:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise StoreError(
                f"Can't write the results to {self.folder.parent}: {error.strerror}."
            ) from None
        points = metric_points(run, summary)
        self.stored = self.recorder.submit(Store.finish, self.key, self.folder, points, None)

    def fail(self, error: str) -> None:
        if self.begun and not self.stored:
            self.stored = self.recorder.submit(Store.finish, self.key, None, [], error)

    def wait(self, keep_at: Path | None = None) -> StoredRun:
        """If the store has failed, the results move to `keep_at`."""
        assert self.stored is not None
        try:
            self.begin().result()
            return self.stored.result()
        except StoreError as error:
            if keep_at is None or not self.folder.exists():
                raise
            keep_at.parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(keep_at, ignore_errors=True)
            shutil.move(self.folder, keep_at)
            raise StoreError(
                f"{error}\nThe results are kept in {keep_at.parent}, "
                "and the same command records them."
            ) from None
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)


def curve_picture(summary: Summary) -> bytes:
    from rlharness.render import charts, curves  # Matplotlib is a slow import

    name = summary.params["algo"]
    return charts.encode(
        curves.draw_curves([(name, summary)], automatic_name(summary.params)), "png"
    )
