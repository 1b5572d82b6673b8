"""Where the sources and the build are, and a way to run the build's programs."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEGULA_BUILD", ROOT / "build" / "release")).resolve()
DATA = ROOT / "tests" / "data"
FORMATS = DATA / "formats"
DEMO = ROOT / "demo" / "fashion_int8.tflite"

sys.path.append(str(ROOT / "tests" / "files"))
import tiny_onnx as tiny_onnx  # noqa: E402


def output_of(program, *arguments, status=0, **variables):
    """`program` is one of the build's, or else on the PATH."""
    path = f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [program, *map(str, arguments)],
        env=os.environ | variables | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=500,
    )
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout
