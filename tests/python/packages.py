"""Test data, and packages made of it by the command line."""

import json
import subprocess
import sys
from pathlib import Path

import tegula

DATA = Path(__file__).parents[1] / "data"

sys.path.append(str(DATA.with_name("files")))
import tiny_onnx as tiny_onnx  # noqa: E402


def command(*arguments):
    """What the command line prints as JSON."""
    program = Path(tegula.__file__).parent / "tegula"
    return json.loads(subprocess.check_output([program, *map(str, arguments), "--json"]))


def compiled(model, folder, *options):
    command("compile", model, "-o", folder / "model.tgl", *options)
    return folder / "model.tgl"
