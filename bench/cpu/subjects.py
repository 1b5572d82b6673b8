"""The models to time, with their inputs."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tegula
from litert_models import ROOT, for_litert

SUFFIXES = (".tflite", ".circle", ".onnx")


EIGHT_BIT = "8-bit"
FLOAT = "float"
OTHER = "other"


@dataclass
class Subject:
    name: str
    model: Path
    for_peers: Path
    inputs: Path
    kind: str
    macs: int


def default_suites(zoo: Path) -> dict[str, dict[str, Path]]:
    real_models = ROOT.parent / "shared" / "models"
    small = [real_models] if real_models.is_dir() else sorted(ROOT.glob("demo/*.tflite"))
    return {"zoo": named([zoo]), "edge": named(small)}


def named(paths: list[Path]) -> dict[str, Path]:
    files = [
        file
        for path in paths
        for file in (sorted(path.glob("*/model.*")) if path.is_dir() else [path])
        if file.suffix in SUFFIXES
    ]
    return {file.parent.name if file.stem == "model" else file.stem: file for file in files}


def kind_of(model: Path, session: tegula.InferenceSession, operators: set[str]) -> str:
    """By what the layers with weights compute in. Recurrent 8-bit models are not convolutional."""
    types = {tensor.dtype.name for tensor in session.get_inputs()}
    in_bytes = types <= {"int8", "uint8"} and model.suffix != ".onnx"
    if in_bytes or any("QuantizeLinear" in name or name == "QUANTIZE" for name in operators):
        recurs = any("LSTM" in name for name in operators) or {"TANH", "LOGISTIC"} <= operators
        return OTHER if recurs else EIGHT_BIT
    return OTHER if "int16" in types else FLOAT


def subject(name: str, model: Path, scratch: Path) -> Subject:
    session = tegula.InferenceSession(model)
    random, feed = np.random.default_rng(0), {}
    for i, tensor in enumerate(session.get_inputs()):
        shape = [size if isinstance(size, int) and size > 0 else 1 for size in tensor.shape]
        if (real := model.with_name("case0") / f"input_{i}.npy").exists():
            feed[tensor.name] = np.load(real)
        elif tensor.dtype.name in ("int32", "int64"):
            feed[tensor.name] = np.ones(shape, tensor.dtype)
        else:
            top = 1 if tensor.dtype.kind == "f" else 127
            feed[tensor.name] = random.uniform(0, top, shape).astype(tensor.dtype)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    np.savez(folder / "inputs.npz", **feed)
    for_peers = model
    if model.suffix != ".onnx":
        for_peers = folder / "model.tflite"
        for_peers.write_bytes(for_litert(model))
    layers = session.profile(feed)["layers"]
    kind = kind_of(model, session, {layer["op"] for layer in layers})
    macs = sum(layer["macs"] for layer in layers)
    return Subject(name, model, for_peers, folder / "inputs.npz", kind, macs)
