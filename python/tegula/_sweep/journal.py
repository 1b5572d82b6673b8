"""The outcomes so far, in a file that an interruption cannot spoil."""

import codecs
import json
from pathlib import Path
from typing import Any, TypeAlias

from .._errors import Error
from .files import writing

Outcome: TypeAlias = dict[str, Any]

_HEADER = b'{"tegula_sweep": 1}'
_FIGURES = {"total", "cores", "cores_used", "on_chip_bytes", "host_layers"}


class Journal:
    """One line of JSON for each point, only ever appended."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.outcomes: dict[str, Outcome] = {}
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8) if path.exists() else b""
        lines = content.strip().splitlines()
        if lines and lines[0].rstrip() != _HEADER:
            raise Error(f"{path}: it does not hold a sweep's results; give --results another name")
        for line in lines[1:]:
            self._read(line)
        self._append(b"" if lines else _HEADER)

    def add(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        # The line break comes first, so that it also ends a line which was cut short.
        self._append(b"\n" + json.dumps([key, outcome]).encode())

    def _append(self, text: bytes) -> None:
        is_new = not self.path.exists()
        with writing(self.path), self.path.open("ab", buffering=0) as file:
            size = file.tell() if self.path.is_file() else None
            try:
                while text:
                    text = text[file.write(text) :]
            except OSError:
                if is_new:
                    self.path.unlink()
                elif size is not None:
                    file.truncate(size)
                raise

    def _read(self, line: bytes) -> None:
        try:
            key, outcome = json.loads(line)
            if "error" in outcome or outcome.keys() >= _FIGURES:
                self.outcomes[key] = outcome
        except (ValueError, TypeError, AttributeError):
            return  # Its point runs again.
