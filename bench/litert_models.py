"""TFLite models for the benchmarks that have LiteRT as their peer."""

import statistics
import time
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

ROOT = Path(__file__).resolve().parents[1]
TEGULA = ROOT / "build" / "release" / "bin" / "tegula"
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
    """Relabels Circle, and mends what LiteRT refuses: a bias whose quantized dimension is not 0."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    if path.suffix == ".circle":
        model.version = 3
        return serialized(model)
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
