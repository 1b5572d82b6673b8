"""Compiles the demo with Vela, into tests/data/ethos. TensorFlow Lite's golden holds for each."""

import shutil
import tempfile

from vela_files import ROOT, vela

GOALS = {"ethos-u55-32": "Size", "ethos-u55-128": "Performance", "ethos-u65-512": "Performance"}

if __name__ == "__main__":
    for chip, goal in GOALS.items():
        with tempfile.TemporaryDirectory() as folder:
            made = vela(ROOT / "demo" / "fashion_int8.tflite", chip, folder, "--optimise", goal)
            shutil.copy(made, ROOT / "tests" / "data" / "ethos" / f"demo_{chip}.tflite")
