"""Times the NPU tools beside their peers, each as a whole process.

The argument is an int8 TFLite model. Compiling it is timed beside Vela, and profiling it beside
one inference with TensorFlow Lite's reference kernels. Simulating its CONV_2D layers alone is timed
beside SCALE-Sim, which gets a systolic array with the MACs and the memory of npu1.
"""

import copy
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema
from tensorflow.lite.tools import flatbuffer_utils

ROOT = Path(__file__).resolve().parents[1]
TEGULA = ROOT / "build" / "release" / "bin" / "tegula"
PEERS = ROOT / "build" / "venv" / "npu-peers" / "bin"
ROUNDS = 5

SCALE_SIM_CONFIG = """
[general]
run_name = peer
[run_presets]
InterfaceBandwidth = CALC
UseRamulatorTrace = False
[architecture_presets]
ArrayHeight = 64
ArrayWidth = 64
IfmapSramSzkB = 1024
FilterSramSzkB = 1024
OfmapSramSzkB = 1024
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
Dataflow = ws
ReadRequestBuffer = 32
WriteRequestBuffer = 32
[layout]
IfmapCustomLayout = False
FilterCustomLayout = False
IfmapSRAMBankBandwidth = 10
IfmapSRAMBankNum = 10
IfmapSRAMBankPort = 2
FilterSRAMBankBandwidth = 10
FilterSRAMBankNum = 10
FilterSRAMBankPort = 2
[sparsity]
SparsitySupport = false
"""

# Traces are off, as they are in tegula.
SCALE_SIM_RUN = """
from scalesim.scale_sim import scalesim
scalesim(True, False, "array.cfg", "layers.csv", "layout.csv").run_scale(".")
"""


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def process(*command: str | Path) -> Callable[[], object]:
    def run() -> None:
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(f"error: {command[0]} failed:\n{result.stderr}")

    return run


def compare(job: str, ours: Callable[[], object], peer: Callable[[], object], rounds: int) -> None:
    our_times, peer_times = [seconds(ours)], []
    for _ in range(rounds):
        peer_times.append(seconds(peer))
        our_times.append(seconds(ours))
    mine, theirs = statistics.median(our_times), statistics.median(peer_times)
    print(f"| {job} | {mine:.3f} | {theirs:.3f} | {theirs / mine:.1f} |", flush=True)


def write_convolutions(path: Path) -> int:
    """The model's CONV_2D layers, unconnected, for both simulators."""
    model = flatbuffer_utils.read_model(str(path))
    graph = model.subgraphs[0]
    codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
    graph.operators = [
        op for op in graph.operators if codes[op.opcodeIndex] == schema.BuiltinOperator.CONV_2D
    ]
    graph.inputs, graph.outputs = [], [op.outputs[0] for op in graph.operators]
    rows = ["name,height,width,kernel height,kernel width,channels,filters,stride,"]
    for index, op in enumerate(graph.operators):
        graph.inputs.append(len(graph.tensors))
        graph.tensors.append(copy.copy(graph.tensors[op.inputs[0]]))
        op.inputs = [graph.inputs[-1], *op.inputs[1:]]
        filters, kernel_y, kernel_x, channels = graph.tensors[op.inputs[1]].shape
        _, height, width, _ = graph.tensors[op.outputs[0]].shape
        stride = op.builtinOptions.strideH
        # SCALE-Sim has no padding, so it gets the padded size.
        height, width = (height - 1) * stride + kernel_y, (width - 1) * stride + kernel_x
        rows.append(
            f"c{index},{height},{width},{kernel_y},{kernel_x},{channels},{filters},{stride},"
        )
    flatbuffer_utils.write_model(model, "layers.tflite")
    Path("layers.csv").write_text("\n".join(rows))
    Path("layout.csv").write_text("unused\n")
    Path("array.cfg").write_text(SCALE_SIM_CONFIG)
    return len(graph.operators)


def main() -> None:
    real_model = ROOT.parent / "shared" / "models" / "mobilenet_v2_int8" / "model.tflite"
    default = real_model if real_model.exists() else ROOT / "demo" / "fashion_int8.tflite"
    model = Path(sys.argv[1]).resolve() if sys.argv[1:] else default
    reference = tf.lite.Interpreter(
        str(model), experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF
    )
    reference.allocate_tensors()
    reference.invoke()
    tegula = partial(process, TEGULA)

    print("| task and peer | tegula s | peer s | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare(
            "profile; one reference inference", tegula("profile", model), reference.invoke, ROUNDS
        )
        ours = tegula("compile", model, "--backends=npu,cpu", "--output=model.tgl")
        compare("compile; Vela", ours, process(PEERS / "vela", model), ROUNDS)
        layers = write_convolutions(model)
        peer = process(PEERS / "python", "-c", SCALE_SIM_RUN)
        ours = tegula("profile", "layers.tflite", "--backends=npu")
        compare(f"simulate {layers} convolutions; SCALE-Sim", ours, peer, 1)


if __name__ == "__main__":
    main()
