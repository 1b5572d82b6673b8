from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def demo():
    """The demo model, an input, and the output that TensorFlow Lite gives it."""
    path = ROOT / "tests" / "data" / "operators" / "demo.bin"
    golden = np.fromfile(path, np.int8)
    return SimpleNamespace(
        root=ROOT,
        path=ROOT / "demo" / "fashion_int8.tflite",
        golden_path=path,
        input=golden[:-10].reshape(1, 28, 28, 1),
        output=golden[-10:].reshape(1, 10),
    )
