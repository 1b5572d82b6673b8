"""Times the cpu backend beside LiteRT with XNNPACK, taking turns so that both meet the same noise.

Arguments are TFLite files, or folders that hold NAME/model.tflite.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

ROOT = Path(__file__).resolve().parents[1]
TEGULA = ROOT / "build" / "release" / "bin" / "tegula"
ROUNDS = 9
ROUND_SECONDS = 0.15
WARM_UP_SECONDS = 0.05


def find_models(arguments: list[str]) -> dict[str, Path]:
    real_models = ROOT.parent / "shared" / "models"
    default = real_models if real_models.is_dir() else ROOT / "demo" / "fashion_int8.tflite"
    models: dict[str, Path] = {}
    for path in [Path(argument) for argument in arguments] or [default]:
        if path.is_dir():
            models |= {file.parent.name: file for file in sorted(path.glob("*/model.tflite"))}
        else:
            models[path.parent.name if path.stem == "model" else path.stem] = path
    return models


def serialized(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def for_litert(path: Path) -> bytes:
    """LiteRT refuses a bias whose quantized dimension is not 0, as some old models have."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    biases = [t for t in model.subgraphs[0].tensors if t.quantization and np.size(t.shape) == 1]
    if not any(bias.quantization.quantizedDimension for bias in biases):
        return path.read_bytes()
    for bias in biases:
        bias.quantization.quantizedDimension = 0
    return serialized(model)


def empty_model() -> bytes:
    tensor, graph, model = schema.TensorT(), schema.SubGraphT(), schema.ModelT()
    tensor.name, tensor.shape, tensor.type = "x", [1], schema.TensorType.INT8
    graph.tensors, graph.inputs, graph.outputs, graph.operators = [tensor], [0], [0], []
    model.version, model.subgraphs, model.buffers = 3, [graph], [schema.BufferT()]
    return serialized(model)


def one_layer_model() -> bytes:
    """Requantizes one value."""
    model = schema.ModelT.InitFromPackedBuf(empty_model(), 0)
    graph, result, operator = model.subgraphs[0], schema.TensorT(), schema.OperatorT()
    result.name, result.shape, result.type = "y", [1], schema.TensorType.INT8
    graph.tensors.append(result)
    for scale, tensor in enumerate(graph.tensors, 1):
        tensor.quantization = schema.QuantizationParametersT()
        tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [0]
    operator.inputs, operator.outputs = [0], [1]
    graph.operators, graph.outputs = [operator], [1]
    model.operatorCodes = [schema.OperatorCodeT()]
    model.operatorCodes[0].builtinCode = schema.BuiltinOperator.QUANTIZE
    return serialized(model)


def litert_ms(model: bytes, threads: int, runs: int) -> float:
    # A new interpreter each round, so that its threads are gone while tegula runs.
    interpreter = Interpreter(model_content=model, num_threads=threads)
    interpreter.allocate_tensors()
    for details in interpreter.get_input_details():
        values = np.random.default_rng(0).integers(0, 256, details["shape"])
        interpreter.set_tensor(details["index"], values.astype(details["dtype"]))
    warm = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < warm:
        interpreter.invoke()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        interpreter.invoke()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def tegula_ms(path: Path, threads: int, runs: int) -> float:
    command = [str(TEGULA), "bench", str(path), f"--threads={threads}", f"--runs={runs}", "--json"]
    return float(json.loads(subprocess.check_output(command))["median_ms"])


def main() -> None:
    models = find_models(sys.argv[1:])
    for name, path in list(models.items()):
        if subprocess.run([TEGULA, "inspect", path], capture_output=True).returncode != 0:
            print(f"skipped {name}: tegula does not run it")
            del models[name]
    if not models:
        sys.exit("error: there is no model to time")
    # LiteRT is called from Python and tegula is not, so the cost of the call is taken off.
    call_ms = litert_ms(empty_model(), 1, 10_000)
    print(f"LiteRT's times exclude the {1000 * call_ms:.2f} us that calling an empty model takes.")

    for threads in (1, 2):
        print(
            f"\n| model, {threads} thread(s) | tegula ms | LiteRT ms | ratio |\n|---|--:|--:|--:|"
        )
        ratios = []
        for name, path in models.items():
            flatbuffer = for_litert(path)
            runs = max(10, int(1000 * ROUND_SECONDS / tegula_ms(path, threads, 10)))
            rounds = [
                (tegula_ms(path, threads, runs), litert_ms(flatbuffer, threads, runs) - call_ms)
                for _ in range(ROUNDS)
            ]
            ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
            ratios.append(theirs / ours)
            print(f"| {name} | {ours:.4f} | {theirs:.4f} | {ratios[-1]:.2f} |", flush=True)
        print(f"| geometric mean | | | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
