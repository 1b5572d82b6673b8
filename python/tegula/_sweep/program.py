"""Calls the `tegula` command that lies in this package.

Each call is a process of its own, so a point is just what `tegula profile` gives, and one that runs
out of memory takes no worker with it.
"""

import subprocess
from pathlib import Path

from .._errors import Error

PROGRAM = Path(__file__).parents[1] / "tegula"


class Refusal(Error):
    """The command said no, and would say it again."""


class WrongUsage(Refusal):
    """The command did not take its options."""


def _is_shortage(message: str) -> bool:
    """Of memory or disk, which says nothing about the model or the target."""
    return message.startswith("cannot write") or "out of memory" in message


def call(*arguments: str, folder: str | None = None) -> str:
    """Gives standard output."""
    done = subprocess.run(
        [PROGRAM, *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode == 0:
        return done.stdout
    if done.returncode < 0:
        raise Error(f"tegula was ended by signal {-done.returncode}")
    message = done.stderr.partition("error: ")[2].strip() or done.stderr.strip()
    if done.returncode == 2:
        raise WrongUsage(message.partition("\n")[0])
    is_passing = done.returncode != 1 or _is_shortage(message)
    raise (Error if is_passing else Refusal)(message)
