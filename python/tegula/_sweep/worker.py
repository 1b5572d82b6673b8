"""What runs on a worker, which may share no disk with the client."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

from .. import __version__
from .program import Refusal, call

RETRIES = 2

_PACKAGE = "model.tgl"
_TARGET = "target.json"


def version() -> str:
    return __version__


def is_fixed(name: object) -> bool:
    """Whether that names a chip that has no target file, and so no keys to vary."""
    return isinstance(name, str) and re.fullmatch(r"ethos-[\w-]+", name) is not None


def _on_chip_bytes(target: dict[str, Any], cores: int) -> int:
    if "on_chip_bytes" in target:
        return int(target["on_chip_bytes"])
    memory_tiles = target["columns"] * target["memory_tile_rows"]
    return int(cores * target["local_memory_bytes"] + memory_tiles * target["memory_tile_bytes"])


def profile(package: bytes, target: dict[str, Any], backends: str) -> dict[str, Any]:
    """Gives the outcome of one point. It raises only where another try might go better."""
    with tempfile.TemporaryDirectory(prefix="tegula-sweep-") as folder:
        Path(folder, _PACKAGE).write_bytes(package)
        Path(folder, _TARGET).write_text(json.dumps(target))
        name = target["base"] if is_fixed(target.get("base")) else _TARGET
        options = ["--backends", backends, "--target", name, "--json"]
        if "arena_limit" in target:
            options += ["--arena-limit", str(target["arena_limit"])]
        try:
            resolved = json.loads(call("targets", name, "--json", folder=folder))
            report = json.loads(call("profile", _PACKAGE, *options, folder=folder))
        except Refusal as refusal:
            return {
                "error": str(refusal).removeprefix(f"{_PACKAGE}: ").removeprefix(f"{_TARGET}: ")
            }
    on_host = [row for row in report["layers"] if not row["emulated"] and "explanation" in row]
    outcome = {
        "total": report["total"],
        "cores": report["cores"],
        "cores_used": report["cores_used"],
        "on_chip_bytes": _on_chip_bytes(resolved, report["cores"]),
        "host_layers": len(on_host),
    }
    refused = [row for row in on_host if "reason" in row]
    if refused:
        outcome["fallback"] = f"layer '{refused[0]['name']}' is refused by {refused[0]['reason']}"
    return outcome
