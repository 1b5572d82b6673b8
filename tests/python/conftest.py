import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tegula

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"


def command(*arguments):
    """What the command line prints as JSON."""
    program = Path(tegula.__file__).parent / "tegula"
    return json.loads(subprocess.check_output([program, *map(str, arguments), "--json"]))


def compiled(model, folder, *options):
    command("compile", model, "-o", folder / "model.tgl", *options)
    return folder / "model.tgl"


@pytest.fixture
def demo():
    """The demo model, an input, and the output that TensorFlow Lite gives it."""
    path = DATA / "operators" / "demo.bin"
    golden = np.fromfile(path, np.int8)
    return SimpleNamespace(
        root=ROOT,
        path=ROOT / "demo" / "fashion_int8.tflite",
        golden_path=path,
        input=golden[:-10].reshape(1, 28, 28, 1),
        output=golden[-10:].reshape(1, 10),
    )
