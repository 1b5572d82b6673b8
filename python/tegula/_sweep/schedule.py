"""Runs the points that are missing, here or on a cluster, and keeps each outcome as it comes."""

import sys
from collections.abc import Sequence
from contextlib import closing

from tqdm import tqdm

from .journal import Journal, Outcome
from .points import Point


def run(
    points: Sequence[Point],
    backends: str,
    journal: Journal,
    scheduler: str | None,
    jobs: int | None,
) -> dict[str, Outcome]:
    """Gives the points that were lost, which the journal omits."""
    unique = {point.key: point for point in points}
    wanted = [point for key, point in unique.items() if key not in journal.outcomes]
    kept = len(unique) - len(wanted)
    if kept > 0:
        print(f"note: {kept} of {len(unique)} points come from {journal.path}", file=sys.stderr)
    lost: dict[str, Outcome] = {}
    if not wanted:
        return lost
    # Both are slow to import.
    if scheduler is None:
        from . import local

        endings = local.run(wanted, backends, jobs)
    else:
        from . import cluster

        endings = cluster.run(wanted, backends, scheduler)
    # A log is not redrawn, so it gets few updates.
    pause = 0.1 if sys.stderr.isatty() else 10
    with (
        closing(endings),
        tqdm(total=len(unique), initial=kept, unit="point", mininterval=pause) as progress,
    ):
        for point, ending in endings:
            if isinstance(ending, BaseException):
                lost[point.key] = {"error": f"it did not finish: {ending}"}
            else:
                journal.add(point.key, ending)
            progress.update()
    return lost
