"""Runs points on a Dask cluster."""

import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any

from dask import delayed
from distributed import Client, as_completed

from .._errors import Error
from . import worker
from .points import Endings, Point

_CONNECT_SECONDS = 15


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


def _connect(scheduler: str) -> Client:
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error


def _submit(client: Client, points: Sequence[Point], backends: str) -> dict[Any, Point]:
    # A package is a task and not scattered data, so the scheduler can send it again if the workers
    # that hold it are lost.
    packages = {point.model.name: point.model.package for point in points}
    sent = {name: delayed(package, traverse=False) for name, package in packages.items()}
    tasks = [delayed(worker.profile)(sent[p.model.name], p.target, backends) for p in points]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        futures = client.compute(tasks, retries=worker.RETRIES, optimize_graph=False)
    return dict(zip(futures, points, strict=True))


def run(points: Sequence[Point], backends: str, scheduler: str) -> Endings:
    with _connect(scheduler) as client:
        _check_versions(client, scheduler)
        pending = _submit(client, points, backends)
        for future in as_completed(list(pending)):
            try:
                ending = future.result()
            except CancelledError as error:
                raise Error("the scheduler has gone; the same command resumes the sweep") from error
            except Exception as error:
                ending = error
            yield pending.pop(future), ending
