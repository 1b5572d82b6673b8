"""The programs under test, and the files that tests share."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TEGULA_BUILD", ROOT / "build" / "release"))
DEMO = ROOT / "demo" / "fashion_int8.tflite"
FLOAT_DEMO = ROOT / "demo" / "fashion_float.tflite"
DATA = ROOT / "tests" / "data"

# Each means something in HTML, a spreadsheet, JSON, a path or a plot's label.
AWKWARD_NAMES = [
    "<script>",
    "=1+1",
    "</script><img src=x onerror=document.title='run'>",
    "<!--<script>",
    '@"a",b\\',
    "../../up",
    "$x^$ @DATA@ é",
]


def command(program, *arguments):
    return [str(part) for part in (BUILD / "bin" / program, *arguments)]


def run(program, *arguments, status=0):
    done = subprocess.run(command(program, *arguments), capture_output=True, text=True, timeout=500)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    assert ("error: " in done.stderr) == (status != 0), done.stderr
    return done


def tegula(*arguments, status=0):
    return run("tegula", *arguments, status=status)


def json_of(*arguments, status=0):
    return json.loads(tegula(*arguments, "--json", status=status).stdout)


def shared_model(name):
    folder = ROOT.parent / "shared" / "models" / name
    if not folder.is_dir():
        pytest.skip("../shared is absent")
    return folder
