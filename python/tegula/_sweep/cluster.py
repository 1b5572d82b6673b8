"""Hands points to Dask, and keeps each outcome as it comes."""

import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from dask import delayed
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, as_completed
from tqdm import tqdm

from .._errors import Error
from . import worker
from .journal import Journal, Outcome
from .points import Point

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 15
_RETRIES = 2


def _local_cluster(jobs: int | None) -> LocalCluster:
    # Each point is a process of its own, so threads are enough to use every core.
    return LocalCluster(
        n_workers=1,
        threads_per_worker=jobs or CPU_COUNT,
        processes=False,
        protocol="tcp://",
        host=_LOOPBACK,
        dashboard_address=f"{_LOOPBACK}:0",
        worker_dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=None,
        silence_logs=logging.CRITICAL,
    )


def _check_versions(client: Client, address: str) -> None:
    remedy = f"install tegula {worker.version()} on the scheduler and every worker"
    try:
        versions = {address: client.run_on_scheduler(worker.version), **client.run(worker.version)}
    except ImportError as error:
        raise Error(f"{address}: the cluster cannot import tegula ({error}); {remedy}") from error
    for where, version in versions.items():
        if version != worker.version():
            raise Error(f"{where} has tegula {version}; {remedy}")
    if len(versions) == 1:
        print(f"note: {address} has no workers yet; waiting for some", file=sys.stderr)


@contextmanager
def _connected(scheduler: str | None, jobs: int | None) -> Iterator[Client]:
    with ExitStack() as stack:
        if scheduler is None:
            yield stack.enter_context(Client(stack.enter_context(_local_cluster(jobs))))
            return
        try:
            client = stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise Error(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
        _check_versions(client, scheduler)
        yield client


def _submit(client: Client, points: Sequence[Point], backends: str) -> dict[Any, Point]:
    # A package is a task and not scattered data, so the scheduler can send it again if the workers
    # that hold it are lost.
    packages = {point.model.name: point.model.package for point in points}
    sent = {name: delayed(package, traverse=False) for name, package in packages.items()}
    tasks = [delayed(worker.profile)(sent[p.model.name], p.target, backends) for p in points]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = client.compute(tasks, retries=_RETRIES, optimize_graph=False)
    return dict(zip(futures, points, strict=True))


def run(
    points: Sequence[Point],
    backends: str,
    journal: Journal,
    scheduler: str | None,
    jobs: int | None,
) -> dict[str, Outcome]:
    """Runs the points that the journal lacks. Gives those that were lost, which it omits."""
    unique = {point.key: point for point in points}
    wanted = [point for key, point in unique.items() if key not in journal.outcomes]
    kept = len(unique) - len(wanted)
    if kept > 0:
        print(f"note: {kept} of {len(unique)} points come from {journal.path}", file=sys.stderr)
    lost: dict[str, Outcome] = {}
    if not wanted:
        return lost
    # A log is not redrawn, so it gets few updates.
    pause = 0.1 if sys.stderr.isatty() else 10
    with (
        _connected(scheduler, jobs) as client,
        tqdm(total=len(unique), initial=kept, unit="point", mininterval=pause) as progress,
    ):
        pending = _submit(client, wanted, backends)
        for future in as_completed(list(pending)):
            key = pending.pop(future).key
            try:
                outcome = future.result()
            except CancelledError as error:
                raise Error("the scheduler has gone; the same command resumes the sweep") from error
            except Exception as error:
                lost[key] = {"error": f"it did not finish: {error}"}
            else:
                journal.add(key, outcome)
            progress.update()
    return lost
