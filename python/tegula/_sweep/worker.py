"""What runs on a worker, which may share no disk with the client."""

import json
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


def profile(package: bytes, target: dict[str, Any], backends: str) -> dict[str, Any]:
    """Gives the outcome of one point. It raises only where another try might go better."""
    with tempfile.TemporaryDirectory(prefix="tegula-sweep-") as folder:
        Path(folder, _PACKAGE).write_bytes(package)
        Path(folder, _TARGET).write_text(json.dumps(target))
        options = ("--backends", backends, "--target", _TARGET, "--json")
        try:
            resolved = json.loads(call("targets", _TARGET, "--json", folder=folder))
            report = json.loads(call("profile", _PACKAGE, *options, folder=folder))
        except Refusal as refusal:
            return {
                "error": str(refusal).removeprefix(f"{_PACKAGE}: ").removeprefix(f"{_TARGET}: ")
            }
    memory_tiles = resolved["columns"] * resolved["memory_tile_rows"]
    on_host = [row for row in report["layers"] if not row["emulated"] and "explanation" in row]
    outcome = {
        "total": report["total"],
        "cores": report["cores"],
        "cores_used": report["cores_used"],
        "on_chip_bytes": report["cores"] * resolved["local_memory_bytes"]
        + memory_tiles * resolved["memory_tile_bytes"],
        "host_layers": len(on_host),
    }
    refused = [row for row in on_host if "reason" in row]
    if refused:
        outcome["fallback"] = f"layer '{refused[0]['name']}' is refused by {refused[0]['reason']}"
    return outcome
