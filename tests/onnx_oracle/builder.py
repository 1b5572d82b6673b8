"""Writes small ONNX models, and runs the oracles on them."""

import importlib
import sys
from functools import cache

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization


class Builder:
    """`b.Conv(x, weights, strides=[2, 2])` adds a node. Arrays and lists become constants."""

    def __init__(self, opset=21, seed=0):
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.nodes, self.constants, self.inputs = [], [], {}

    def input(self, *shape, dtype=np.float32, high=2):
        name = f"x{len(self.inputs)}"
        is_float = dtype == np.float32
        self.inputs[name] = (
            self.weights(*shape) if is_float else self.random.integers(0, high, shape, dtype)
        )
        return name

    def weights(self, *shape, spread=1.0):
        return (self.random.standard_normal(shape) * spread).astype(np.float32)

    def name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            names = [
                f"{op.lower()}{len(self.nodes)}" + (f"_{i}" if i else "") for i in range(outputs)
            ]
            self.nodes.append(
                helper.make_node(op, list(map(self.name_of, inputs)), names, **attributes)
            )
            return names if outputs > 1 else names[0]

        return add

    def conv(self, x, inputs, outputs, kernel=(3, 3), **attributes):
        depth = inputs // attributes.get("group", 1)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [size // 2 for size in kernel] * 2)
        weights = self.weights(outputs, depth, *kernel, spread=(depth * np.prod(kernel)) ** -0.5)
        return self.Conv(x, weights, self.weights(outputs, spread=0.1), **attributes)

    def batch_norm(self, x, channels):
        positive = [self.random.uniform(0.5, 1.5, channels) for _ in range(2)]
        return self.BatchNormalization(
            x, positive[0], self.weights(channels), self.weights(channels), positive[1]
        )

    def dense(self, x, inputs, outputs):
        return self.Add(
            self.MatMul(x, self.weights(inputs, outputs, spread=inputs**-0.5)),
            self.weights(outputs),
        )

    def model(self, *outputs):
        """It has no shapes but those of its inputs, and no types for its outputs."""
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in self.inputs.items()
        ]
        results = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", ports, results, self.constants)
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10
        )


def onnx_runtime(model, optimises=False):
    """Unless it optimises, a QDQ model is computed in float, as ONNX defines it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.x64quantprecision", "1")  # No saturating products.
    if not optimises:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options)


def openvino():
    sys.modules["openvino_telemetry"] = None  # Otherwise it reports each use to its makers.
    return importlib.import_module("openvino")


@cache
def openvino_core():
    return openvino().Core()


def openvino_ir(source, path, half=False):
    """Saves an ONNX file or OpenVINO's own model, and gives a function that runs it in float32."""
    core = openvino_core()
    model = source if isinstance(source, openvino().Model) else core.read_model(str(source))
    openvino().save_model(model, str(path), compress_to_fp16=half)
    compiled = core.compile_model(
        str(path), "CPU", {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    )
    return lambda inputs: list(compiled(inputs).to_tuple())


def quantize_statically(source, path, samples, **options):
    class Reader(quantization.CalibrationDataReader):
        rest = iter(samples)

        def get_next(self):
            return next(self.rest, None)

    # Without VNNI, ONNX Runtime's products of uint8 and full int8 weights saturate.
    options["reduce_range"] = options.get("quant_format") == quantization.QuantFormat.QOperator
    quantization.quantize_static(str(source), str(path), Reader(), **options)


def assert_close(actual, expected, share=1e-4):
    """Integers are equal, and floats within that share of each output's range."""
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(
                got, wanted, 1e-5, share * (np.ptp(wanted) if wanted.size else 0) + 1e-6
            )
        else:
            np.testing.assert_array_equal(got, wanted)
