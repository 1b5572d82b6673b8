"""Calls the `tegula` command that lies in this package.

Each call is a process of its own, so a point is just what `tegula profile` gives, and one that runs
out of memory takes no worker with it.
"""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .._errors import Error

PROGRAM = Path(__file__).parents[1] / "tegula"

# These say nothing about the model or the target.
_SHORTAGES = ("cannot_write", "out_of_memory")
_POLL_SECONDS = 0.1
_ending = threading.Event()


class Refusal(Error):
    """The command said no, and would say it again."""


class WrongUsage(Refusal):
    """The command did not take its options."""


@contextmanager
def ending_calls() -> Iterator[None]:
    """An exception that leaves this ends the calls of every thread, since the sweep is over."""
    try:
        yield
    except BaseException:
        _ending.set()
        raise


def _run(arguments: tuple[str, ...], folder: str | None) -> subprocess.CompletedProcess[str]:
    with subprocess.Popen(
        [PROGRAM, "--json-errors", *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            while not _ending.is_set():
                with suppress(subprocess.TimeoutExpired):
                    output, messages = process.communicate(timeout=_POLL_SECONDS)
                    return subprocess.CompletedProcess(arguments, process.wait(), output, messages)
            raise Error("the sweep has ended")
        finally:
            process.kill()


def call(*arguments: str, folder: str | None = None) -> str:
    """Gives standard output."""
    done = _run(arguments, folder)
    if done.returncode == 0:
        return done.stdout
    if done.returncode < 0:
        raise Error(f"tegula was ended by signal {-done.returncode}")
    try:
        error = json.loads(done.stdout)["error"]
    except ValueError:  # It had no memory left to say more.
        raise Error(done.stderr.strip()) from None
    if error["cause"] == "usage":
        raise WrongUsage(error["message"])
    raise (Error if error["cause"] in _SHORTAGES else Refusal)(error["message"])
