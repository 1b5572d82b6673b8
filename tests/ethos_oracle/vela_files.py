"""Runs Vela, Arm's compiler, and tegula, and reads the programs in the files that they write."""

import json
import os
import subprocess
import sys
from pathlib import Path

from ethosu.vela.tflite.Model import Model

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEGULA_BUILD", ROOT / "build" / "release"))
MODELS = ROOT.parent / "shared" / "models"
CHIPS = [f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)] + ["ethos-u65-256", "ethos-u65-512"]
INTEGER_MODELS = [
    "deeplab_v3",
    "ds_cnn_int16",
    "mlperf_ad",
    "mlperf_ic",
    "mlperf_kws",
    "mlperf_sww",
    "mlperf_vww",
    "mnist_lstm",
    "mobilenet_v1_uint8",
    "mobilenet_v2_int8",
    "mobilenet_v2_torch_int8",
    "person_detect",
    "rnnoise",
    "ssd_mobilenet_v3",
    "yolo_fastest_face",
]


def output_of(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stdout[-1000:] + done.stderr[-1000:])
    return done.stdout


def tegula(*arguments):
    return json.loads(output_of(BUILD / "bin" / "tegula", *arguments, "--json"))


def vela(model, chip, folder, *options):
    program = Path(sys.executable).with_name("vela")
    output_of(program, model, "--accelerator-config", chip, "--output-dir", folder, *options)
    return Path(folder) / f"{model.stem}_vela.tflite"


def programs_in(path):
    """The payload and the constants of each `ethos-u` operator."""
    model = Model.GetRootAsModel(Path(path).read_bytes(), 0)
    graph = model.Subgraphs(0)

    def content(tensor):
        buffer = model.Buffers(graph.Tensors(tensor).Buffer())
        return buffer.DataAsNumpy().tobytes() if buffer.DataLength() else b""

    for op in map(graph.Operators, range(graph.OperatorsLength())):
        if model.OperatorCodes(op.OpcodeIndex()).CustomCode() == b"ethos-u":
            yield content(op.Inputs(0)), content(op.Inputs(1))
