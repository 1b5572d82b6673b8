"""Calls the `tegula` command that lies in this package.

Each call is a process of its own, so a point is just what `tegula profile` gives, and one that runs
out of memory takes no worker with it.
"""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .._errors import Error

PROGRAM = Path(__file__).parents[1] / "tegula"

_POLL_SECONDS = 0.1
_ending = threading.Event()


class Refusal(Error):
    """The command said no, and would say it again."""


class WrongUsage(Refusal):
    """The command did not take its options."""


def _is_shortage(message: str) -> bool:
    """Of memory or disk, which says nothing about the model or the target."""
    return message.startswith("cannot write") or "out of memory" in message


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
        [PROGRAM, *arguments],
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
    message = done.stderr.partition("error: ")[2].strip() or done.stderr.strip()
    if done.returncode == 2:
        raise WrongUsage(message.partition("\n")[0])
    is_passing = done.returncode != 1 or _is_shortage(message)
    raise (Error if is_passing else Refusal)(message)
