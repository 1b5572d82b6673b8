"""Exports vision, audio and text models to ONNX, as people really export them.

Each is FOLDER/NAME/model.onnx, with its inputs and ONNX Runtime's outputs in case0/. A model that
is already there is kept.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from recipes import RECIPES


def make(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    feed = RECIPES[name]().write(folder / "model.onnx")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    inputs = {info.name: feed[info.name] for info in session.get_inputs()}
    (folder / "case0").mkdir()
    for kind, arrays in (("input", inputs.values()), ("output", session.run(None, inputs))):
        for index, array in enumerate(arrays):
            np.save(folder / "case0" / f"{kind}_{index}.npy", array)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=RECIPES, metavar="NAME")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        if (arguments.folder / name).exists():
            continue
        print(f"exporting {name}", flush=True)
        with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
            (folder := Path(scratch) / name).mkdir()
            make(name, folder)
            folder.rename(arguments.folder / name)


if __name__ == "__main__":
    main()
