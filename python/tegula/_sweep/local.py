"""Runs points on this machine. Each is a process of its own, so threads use every core."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from dask.system import CPU_COUNT

from . import program, worker
from .journal import Outcome
from .points import Endings, Point


def run(points: Sequence[Point], backends: str, jobs: int | None) -> Endings:
    jobs = jobs or CPU_COUNT
    waiting = deque((point, worker.RETRIES) for point in points)
    running: dict[Future[Outcome], tuple[Point, int]] = {}
    with ThreadPoolExecutor(jobs) as pool, program.ending_calls():
        while waiting or running:
            while waiting and len(running) < jobs:
                point, retries = waiting.popleft()
                future = pool.submit(worker.profile, point.model.package, point.target, backends)
                running[future] = point, retries
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                point, retries = running.pop(future)
                if future.exception() and retries > 0:
                    waiting.append((point, retries - 1))
                else:
                    yield point, future.exception() or future.result()
