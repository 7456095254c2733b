"""The process behind `BackgroundRecorder`."""

import contextlib
import gc
import importlib
import os
import queue
import signal
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any

from rlharness.errors import HarnessError
from rlharness.tracking.address import configure_mlflow
from rlharness.tracking.store import Store

_CLOSED = None


def serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a scheduler signals every process of a job
    connection = Connection(sys.stdin.fileno())
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    writing = threading.Event()

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                requests.put(connection.recv())
        if not writing.is_set():
            os._exit(0)
        requests.put(_CLOSED)

    threading.Thread(target=listen, daemon=True).start()
    gc.disable()  # collecting during imports frees nothing, and takes a fifth of their time
    configure_mlflow()
    importlib.import_module("rlharness.tracking.connect")
    store = Store(requests.get())
    while (request := requests.get()) is not _CLOSED:
        method, arguments, keywords = request
        try:
            store.open()
            if not writing.is_set():
                writing.set()
                gc.freeze()
                gc.enable()
            reply = method(store, *arguments, **keywords)
        except HarnessError as error:
            reply = error
        with contextlib.suppress(OSError):
            connection.send(reply)
    with contextlib.suppress(HarnessError):
        store.abandon()
    os._exit(0)  # tearing MLflow down would only keep the user waiting
