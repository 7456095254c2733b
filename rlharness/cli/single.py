"""A single run: train, print, store."""

import contextlib
import os
import shlex
import shutil
from pathlib import Path

from rlharness.api.job import build_job
from rlharness.api.settings import Settings
from rlharness.cli.progress import progress_bar
from rlharness.cli.recorded_job import RecordedJob
from rlharness.cli.task import Task
from rlharness.render.text import run_text
from rlharness.tracking.address import Address, redacted
from rlharness.tracking.store import Store

COPIED = ("policy.png", "policy.txt", "learning_curve.png", "config.yaml")
LARGE = 10**9  # bytes


def run_single(task: Task, settings: Settings, folder: Path) -> None:
    job, recorder = build_job(settings), task.recorder
    settings.require_all_read()
    assert recorder is not None
    recorder.connect(address := settings.address(task.home))
    if address.database is None:  # a server that is down is named before the training, not after
        recorder.call(Store.open)
    announce_size(job.plan.result_bytes)

    recorded = RecordedJob(job, recorder, folder, task.command)
    try:
        with progress_bar("Training") as progress:
            result = recorded.train(progress)
    except Exception:
        if recorded.recording.stored:
            recorded.wait()
        raise
    with contextlib.suppress(BrokenPipeError):  # `| head` is no reason to lose the run
        print(run_text(result))
    recorded.recording.finish(result, with_curve=True)
    for name in COPIED:
        shutil.copy(recorded.recording.folder / name, folder)
    print(
        f"\nStored as run {recorded.wait().id} in {address}; pictures in {os.path.relpath(folder)}"
    )
    print(browsing_hint(address))


def announce_size(size: int) -> None:
    if size > LARGE:
        print(f"This will store up to {size / 1e9:,.1f} GB.")


def browsing_hint(address: Address) -> str:
    keys = {"tracking.uri": address.given_uri, "tracking.experiment": address.given_experiment}
    words = [shlex.quote(f"{key}={redacted(value)}") for key, value in keys.items() if value]
    return " ".join(["Browse with: python -m rlharness ui", *words])
