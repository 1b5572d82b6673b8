"""Runs one model in several runtimes, which take turns so that all meet the same noise."""

import json
import signal
import statistics
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

TURN_SECONDS = 0.06


@dataclass
class Entry:
    runtime: str
    model: Path
    threads: int
    inputs: Path
    load_seconds: float = 0
    peak_bytes: int = 0
    turns: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return statistics.median(self.turns)

    def times(self, other: "Entry") -> float:
        """How many times as long it takes. Turns of one round have met much the same noise."""
        return statistics.median(a / b for a, b in zip(self.turns, other.turns, strict=True))


def reply(process: "subprocess.Popen[str]") -> str:
    """A process is paused between its turns, or its idle threads would spin beside the next."""
    assert process.stdout is not None
    line = process.stdout.readline()
    process.send_signal(signal.SIGSTOP)
    return line


def race(entries: list[Entry], rounds: int) -> list[Entry]:
    """Gives the entries whose runtime can run their model."""
    with ExitStack() as stack:
        running = []
        for entry in entries:
            arguments = [entry.runtime, entry.model, entry.threads, entry.inputs]
            process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("runtimes.py"), *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if entry.runtime == "tegula" else subprocess.DEVNULL,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            if line := reply(process):
                entry.load_seconds, entry.peak_bytes = json.loads(line)
                running.append((entry, process))
        for _ in range(rounds):
            for entry, process in running:
                process.send_signal(signal.SIGCONT)
                print(TURN_SECONDS, file=process.stdin, flush=True)
                entry.turns.append(float(reply(process)))
        return [entry for entry, _ in running]
