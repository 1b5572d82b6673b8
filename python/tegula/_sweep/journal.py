"""The outcomes so far, in a file that an interruption cannot spoil."""

import json
from pathlib import Path
from typing import Any, TypeAlias

from .._errors import Error

Outcome: TypeAlias = dict[str, Any]

_HEADER = b'{"tegula_sweep": 1}'
_FIGURES = {"total", "cores", "cores_used", "on_chip_bytes", "host_layers"}


class Journal:
    """One line of JSON for each point, only ever appended."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.outcomes: dict[str, Outcome] = {}
        lines = path.read_bytes().splitlines() if path.exists() else []
        if lines and lines[0] != _HEADER:
            raise Error(f"{path}: it does not hold a sweep's results; give --results another name")
        for line in lines[1:]:
            self._read(line)
        self._append(b"" if lines else _HEADER)

    def add(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        # The line break comes first, so that it also ends a line which was cut short.
        self._append(b"\n" + json.dumps([key, outcome]).encode())

    def _append(self, text: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(text)

    def _read(self, line: bytes) -> None:
        try:
            key, outcome = json.loads(line)
            if "error" in outcome or outcome.keys() >= _FIGURES:
                self.outcomes[key] = outcome
        except (ValueError, TypeError, AttributeError):
            return  # Its point runs again.
