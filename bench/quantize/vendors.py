"""What other tools make of the files that tegula exports."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from cases import Feed
from numpy.typing import NDArray
from onnxruntime import quantization
from oracles import ROOT, run_apart

Outputs = list[list[NDArray[Any]]]

# Lists a file's operators, in Vela's own environment.
OPERATORS = """
import sys
from ethosu.vela.tflite import BuiltinOperator, Model
model = Model.Model.GetRootAs(open(sys.argv[1], "rb").read())
names = {code: name for name, code in vars(BuiltinOperator.BuiltinOperator).items()}
for i in range(model.Subgraphs(0).OperatorsLength()):
    code = model.OperatorCodes(model.Subgraphs(0).Operators(i).OpcodeIndex())
    print(names[max(code.BuiltinCode(), code.DeprecatedBuiltinCode())])
"""


def in_onnx_runtime(path: Path, feeds: list[Feed]) -> Outputs:
    options = onnxruntime.SessionOptions()
    # Otherwise it turns int8 into uint8, whose kernels saturate without VNNI.
    options.add_session_config_entry("session.qdqisint8allowed", "1")
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    return [session.run(None, feed) for feed in feeds]


def quantized_by_onnx_runtime(source: Path, feeds: list[Feed], path: Path) -> Path:
    class Reader:
        pending = iter(feeds)

        def get_next(self) -> Feed | None:
            return next(self.pending, None)

    onnx.save(onnx.load(source), path)  # Its weights may lie beside it.
    quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
    quantization.quantize_static(path, path, Reader(), per_channel=True)
    return path


def in_tflite(path: Path, feeds: list[Feed], expected: Outputs, with_xnnpack: bool) -> Outputs:
    """The file's maps are NHWC, and the results are turned back to the order of `expected`."""

    def as_input(array: NDArray[Any]) -> NDArray[Any]:
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        return np.ascontiguousarray(array.transpose(0, 2, 3, 1)) if array.ndim == 4 else array

    inputs = [[as_input(array) for array in feed.values()] for feed in feeds]
    runtime, kernels = ("litert", None) if with_xnnpack else ("tflite", True)
    return [
        [
            (own if own.shape == like.shape else own.transpose(0, 3, 1, 2)).astype(like.dtype)
            for own, like in zip(outputs, expected[0], strict=True)
        ]
        for outputs in run_apart(runtime, path.read_bytes(), inputs, kernels)
    ]


def left_on_cpu_by_vela(path: Path) -> list[str]:
    """The operators, for an Ethos-U55 with 128 multipliers."""
    with tempfile.TemporaryDirectory() as folder:
        tools = ROOT / "build" / "venv" / "vela" / "bin"
        options = ["--output-dir", folder, "--accelerator-config", "ethos-u55-128"]
        subprocess.run([tools / "vela", path, *options], capture_output=True, check=True)
        compiled = next(Path(folder).glob("*.tflite"))
        names = subprocess.check_output([tools / "python", "-c", OPERATORS, compiled], text=True)
    return [name for name in names.split() if name != "CUSTOM"]
