"""Calls to a `Store`, made here or in a second process.

Importing MLflow takes longer than everything else that a default run does. In a process of its
own it overlaps with training, and in a sweep each job's storing overlaps with the next job.
"""

import collections
import contextlib
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.connection import Connection
from typing import Any, Concatenate, ParamSpec, TypeVar

from rlharness.errors import HarnessError
from rlharness.tracking.address import Address, StoreError
from rlharness.tracking.store import Store

_WRITER = "rlharness.tracking.writer"
P = ParamSpec("P")
T = TypeVar("T")


class Recorder:
    """Makes each call at once, in this process."""

    def __init__(self, store: Store) -> None:
        self.store, self.address = store, store.address

    def submit(
        self, method: Callable[Concatenate[Store, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(method(self.store, *arguments, **keywords))
        except HarnessError as error:
            future.set_exception(error)
        return future

    def call(
        self, method: Callable[Concatenate[Store, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        return self.submit(method, *arguments, **keywords).result()


class BackgroundRecorder(Recorder):
    """Makes the calls in order in a writer process, which starts before the address is known.

    However this process ends, the writer sees the connection close, marks the unfinished runs
    KILLED and exits. It has a session of its own, so that Ctrl-C doesn't cut that short.
    """

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        program = f"import sys; sys.path[:] = {sys.path!r}; from {_WRITER} import serve; serve()"
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", program],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._connection = Connection(self._socket.dup().detach())
        self._unanswered: collections.deque[Future[Any]] = collections.deque()
        self._in_order = threading.Lock()
        threading.Thread(target=self._receive, daemon=True).start()

    def connect(self, address: Address) -> None:
        self.address = address
        with contextlib.suppress(OSError):  # the first call will report it
            self._connection.send(address)

    def submit(
        self, method: Callable[Concatenate[Store, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> Future[T]:
        future: Future[T] = Future()
        try:
            with self._in_order:
                self._unanswered.append(future)
                self._connection.send((method, arguments, keywords))
        except OSError:
            self._fail_unanswered()
        return future

    def close(self, patience: float) -> None:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self._socket.shutdown(socket.SHUT_WR)
            self.process.wait(patience)

    def _receive(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                reply, future = self._connection.recv(), self._unanswered.popleft()
                (future.set_exception if isinstance(reply, Exception) else future.set_result)(reply)
        self._fail_unanswered()

    def _fail_unanswered(self) -> None:
        with self._in_order:
            while self._unanswered:
                error = StoreError("The process that writes to the store has died.")
                self._unanswered.popleft().set_exception(error)
