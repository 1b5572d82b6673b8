"""Writes tests/data/onnx: a folder for each model, with its inputs and the oracle's outputs."""

import shutil
import tempfile
from pathlib import Path

import composed_cases
import corners
import dynamic_cases
import models
import numpy as np
import onnx
from builder import Builder, onnx_runtime, openvino_ir, quantize_statically
from onnx import helper
from onnxruntime.quantization import QuantFormat, QuantType, quantize_dynamic

DATA = Path(__file__).parents[1] / "data" / "onnx"


def folder_for(name):
    (DATA / name).mkdir(parents=True)
    return DATA / name


def record(folder, inputs, outputs=None):
    if outputs is None:
        outputs = onnx_runtime(folder / "model.onnx").run(None, inputs)
    for prefix, arrays in (("input", inputs.values()), ("output", outputs)):
        for i, array in enumerate(arrays):
            np.save(folder / f"{prefix}_{i}.npy", array)


def save(name, model, inputs, **options):
    folder = folder_for(name)
    onnx.save(model, folder / "model.onnx", **options)
    record(folder, inputs)


def save_staged(name, op):
    """One model, with the inputs of the seeds that fit it."""
    folder = folder_for(f"staged/{name}")
    model, first = composed_cases.built(op, seed=1)
    onnx.save(model, folder / "model.onnx")
    feeds = [composed_cases.built(op, seed)[1] for seed in range(1, 5)]
    for number, feed in enumerate(feeds):
        if all(feed[key].shape == first[key].shape for key in first):
            record(
                folder_for(f"staged/{name}/case{number}"), feed, onnx_runtime(model).run(None, feed)
            )


def ties(b):
    """Every scale is a power of two, so about half of all results lie midway between two steps."""

    def rounded(x, scale):
        return b.DequantizeLinear(b.QuantizeLinear(x, scale, np.uint8(131)), scale, np.uint8(131))

    name = b.input(1, 4, 6, 6)
    b.inputs[name] = np.round(b.inputs[name] * 8) / 8
    x = rounded(name, 0.25)
    weights = b.DequantizeLinear(b.random.integers(-2, 3, (4, 4, 1, 1), np.int8), 1.0)
    y = rounded(b.Clip(b.Conv(x, weights), -3.0, 6.0), 0.5)
    total, product = rounded(b.Add(x, y), 0.5), rounded(b.Mul(x, y), 0.25)
    pooled = rounded(b.AveragePool(total, kernel_shape=[2, 2], strides=[2, 2]), 0.25)
    mean = rounded(b.ReduceMean(b.Slice(product, [0], [2], [3]), [3]), 0.25)
    return [total, product, pooled, mean, rounded(b.MatMul(x, y), 0.25)]


def fragile(b):
    """The third layer takes a small difference of two large channels, which 8 bits cannot."""
    x = b.conv(b.input(1, 2, 8, 8), 2, 2)
    x = b.Conv(x, np.float32([[1, 0], [1, 0.002]]).reshape(2, 2, 1, 1))
    return [b.Conv(b.Conv(x, np.float32([[1, -1]]).reshape(1, 2, 1, 1)), b.weights(2, 1, 3, 3))]


def partly_quantized(b):
    """Only what a convolution reads is quantized, as training for TensorRT leaves it."""
    x = b.input(1, 3, 8, 8)
    for channels in (3, 4):
        x = b.DequantizeLinear(b.QuantizeLinear(x, 0.05, np.int8(0)), 0.05, np.int8(0))
        weights = b.DequantizeLinear(
            b.random.integers(-127, 128, (4, channels, 3, 3), np.int8), 0.002
        )
        x = b.Relu(b.batch_norm(b.Conv(x, weights), 4))
    return [x]


def normalized():
    """Normalisations and attention, of which some can be done whole and some cannot."""
    b = Builder(opset=23)

    def layer_norm(x, *row, **options):
        return b.LayerNormalization(x, b.weights(*row), b.weights(*row), axis=-len(row), **options)

    x = b.RMSNormalization(layer_norm(b.input(2, 5, 36), 36), b.weights(36))
    mask = b.weights(5, 5)
    x = b.Attention(x, b.Neg(x), b.Abs(x), mask, q_num_heads=3, kv_num_heads=3, softcap=5.0)
    y, mean = layer_norm(x, 36, outputs=2)
    return b.model(layer_norm(y, 5, 36), mean, b.Relu(layer_norm(y, 36))), b.inputs


def encoded():
    """Weights in float16, in bfloat16, and in 4 bits with a scale for each block."""
    b = Builder()

    def stored(kind, values):
        b.constants.append(helper.make_tensor(f"c{len(b.constants)}", kind, values.shape, values))
        return b.constants[-1].name

    types = onnx.TensorProto
    x = b.input(3, 72)
    for kind in (types.FLOAT16, types.BFLOAT16):
        x = b.MatMul(x, b.Cast(stored(kind, b.weights(72, 72, spread=0.1)), to=types.FLOAT))
    for kind, low in ((types.INT4, -8), (types.UINT4, 0)):
        steps, zeros = (b.random.integers(low, low + 16, (n, 288), np.int8) for n in (72, 3))
        scales = b.weights(3, 288, spread=0.02)
        weights = b.DequantizeLinear(
            stored(kind, steps), scales, stored(kind, zeros), axis=0, block_size=32
        )
        x = b.Slice(b.MatMul(x, weights), [0], [72], [1])
    return b.model(x), b.inputs


def with_function():
    """The slope comes from the call."""
    inner = helper.make_node("LeakyRelu", ["a"], ["b"])
    inner.attribute.append(onnx.AttributeProto(name="alpha", ref_attr_name="slope", type=1))
    b = Builder()
    model = b.model(b.Leak(b.Leak(b.input(2, 3), domain="own", slope=0.5), domain="own", slope=3.0))
    model.functions.append(
        helper.make_function("own", "Leak", ["a"], ["b"], [inner], model.opset_import, ["slope"])
    )
    model.opset_import.append(helper.make_opsetid("own", 1))
    return model, b.inputs


def with_free_sizes():
    b = Builder()
    model = b.model(b.Add(b.input(3, 5), b.input(3, 5)))
    for port in model.graph.input:
        for size, symbol in zip(port.type.tensor_type.shape.dim, ("batch", "length"), strict=True):
            size.dim_param = symbol
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    return model, b.inputs


def with_all_of_a_source():
    """Metadata, a branch on the data, and weights large enough to lie in a file of their own."""
    b = Builder()
    x = b.dense(b.input(2, 8), 8, 8)
    sides = {
        f"{side}_branch": dynamic_cases.body([(op, [x], [side])], [], [side])
        for side, op in (("then", "Neg"), ("else", "Exp"))
    }
    model = b.model(b.If(b.Less(b.ReduceSum(x), 0.0), **sides))
    helper.set_model_props(model, {"task": "none"})
    return model, b.inputs


def with_bfloat16():
    b = Builder()
    model = b.model(b.Cast(b.input(3), to=onnx.TensorProto.BFLOAT16))
    onnx.save(onnx.shape_inference.infer_shapes(model), folder_for("bfloat16") / "model.onnx")


def awkward():
    folder = folder_for("refused")
    b = Builder()
    x = b.Relu(b.input(2, 3))
    onnx.save(
        b.model(b.Det(x), b.Tanh(x, novelty=1), b.Mine(x, domain="com.example")),
        folder / "operators.onnx",
    )
    b = Builder()
    onnx.save(
        b.model(b.Reshape(b.input(2, 3), b.input(2, dtype=np.int64))),
        folder / "computed_shape.onnx",
    )
    b = Builder()
    onnx.save(b.model(b.LayerNormalization(b.input(2, 3))), folder / "no_scale.onnx")
    b = Builder(opset=24)
    x = b.input(1, 2, 3, 4)
    onnx.save(b.model(b.Attention(x, x, x, b.weights(3, 1))), folder / "one_column.onnx")
    model, _ = composed_cases.built("com.microsoft.DynamicQuantizeLSTM", seed=0)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.int32([4, 2]), "lengths"))
    model.graph.node[0].input[4] = "lengths"
    onnx.save(model, folder / "uneven_lengths.onnx")


def main(scratch):
    shutil.rmtree(DATA, ignore_errors=True)
    for fill in [*models.ALL, ties, fragile, partly_quantized]:
        save(fill.__name__, *models.build(fill))
    save("normalized", *normalized())
    save("encoded", *encoded())
    save("function", *with_function())
    save("free_sizes", *with_free_sizes())
    apart = {"save_as_external_data": True, "location": "weights.data", "size_threshold": 64}
    save("external", *models.build(models.classifier), **apart)
    save("kept_source", *with_all_of_a_source(), **apart)
    with_bfloat16()
    awkward()

    for corner in corners.ALL:
        save(f"corners/{corner.__name__}", *corner())

    for fill, op in {fill: op for op, fill in composed_cases.CASES.items()}.items():
        if op in composed_cases.IN_STAGES:
            save_staged(fill.__name__, op)
            continue
        model, inputs = composed_cases.built(op, seed=1)
        folder = folder_for(f"composed/{fill.__name__}")
        onnx.save(model, folder / "model.onnx")
        record(folder, inputs, composed_cases.expected_of(op, model, inputs))

    for fill in models.CNNS:
        model, inputs = models.build(fill)
        source = scratch / "float.onnx"
        onnx.save(onnx.shape_inference.infer_shapes(model), source)
        folder = folder_for(f"{fill.__name__}_ir")
        record(folder, inputs, openvino_ir(source, folder / "model.xml", half=True)(inputs))
        if fill is not models.detector:
            continue
        for name, form, activations in (
            ("qdq", QuantFormat.QDQ, QuantType.QInt8),
            ("qoperator", QuantFormat.QOperator, QuantType.QUInt8),
        ):
            folder = folder_for(name)
            quantize_statically(
                source,
                folder / "model.onnx",
                [inputs],
                quant_format=form,
                activation_type=activations,
                per_channel=True,
            )
            record(folder, inputs)
        folder = folder_for("dynamic")
        quantize_dynamic(source, folder / "model.onnx", weight_type=QuantType.QUInt8)
        record(folder, inputs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
