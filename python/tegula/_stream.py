"""The order of requests to a model with state."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

from ._errors import Error

# It takes its turn and runs, and gives what is to be called once the next turn may start.
Request: TypeAlias = Callable[[], Callable[[], object]]


class Stream:
    """Gives one caller at a time the state, and queued requests their turns in the order sent."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None
        self._worker = ThreadPoolExecutor(1, "tegula request", self._mark_worker)
        self._worker_id: int | None = None
        self._last_queued: threading.Event | None = None
        self._queueing = threading.Lock()

    def queue(self, request: Request) -> None:
        has_run = threading.Event()

        def serve() -> None:
            try:
                report = request()
            finally:
                has_run.set()
            report()

        with self._queueing:
            self._worker.submit(serve)
            self._last_queued = has_run

    def take_turn(self) -> None:
        """After all that is queued. The queue's own thread goes first, since all wait for it."""
        caller, last = threading.get_ident(), self._last_queued
        if caller == self._holder:
            raise Error("a signal handler cannot use a model with state in the middle of its run")
        if last is not None and caller != self._worker_id:
            last.wait()
        self._lock.acquire()
        self._holder = caller

    def end_turn(self) -> None:
        self._holder = None
        self._lock.release()

    def _mark_worker(self) -> None:
        self._worker_id = threading.get_ident()
