"""Ctrl-C and SIGTERM.

The handler ends the process itself. An exception could be swallowed by a compiler's callback or
a launcher, and would wait for threads that are inside machine code.
"""

import contextlib
import os
import signal
from types import FrameType
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from rlharness.tracking.recorder import BackgroundRecorder

PATIENCE = 0.6  # seconds for the writer to mark runs KILLED; after that it goes on by itself
recorder: "BackgroundRecorder | None" = None


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)


def _stop(number: int, _: FrameType | None) -> None:
    for child in psutil.Process().children(recursive=True):  # a launcher's workers, or the UI
        if recorder is None or child.pid != recorder.process.pid:
            with contextlib.suppress(psutil.Error):
                child.kill()
    if recorder:
        recorder.close(PATIENCE)
    with contextlib.suppress(OSError):
        os.write(2, b"\nrlharness: stopped.\n")
    os._exit(128 + number)
