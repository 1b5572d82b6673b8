"""Exported ONNX files in ONNX Runtime, and seeded random graphs there and back."""

import numpy as np
import onnx
import pytest
import tegula
from builder import Builder, assert_close, onnx_runtime, quantize_statically
from composed_cases import CASES, built, expected_of


def outputs_of(path, feed):
    """A TFLite file has maps as NHWC."""
    session = tegula.InferenceSession(path)
    ports = session.get_inputs()
    arrays = [feed[port.name] for port in ports]
    fitted = [
        a if list(a.shape) == p.shape else a.transpose(0, 2, 3, 1)
        for a, p in zip(arrays, ports, strict=True)
    ]
    return session.run(None, dict(enumerate(fitted)))


def in_order_of(expected, actual):
    return [
        a if a.shape == e.shape else a.transpose(0, 3, 1, 2)
        for a, e in zip(actual, expected, strict=True)
    ]


@pytest.mark.parametrize("op", CASES)
def test_an_operator_keeps_its_results_or_is_refused_by_name(op, tmp_path):
    for seed in range(3):
        model, inputs = built(op, seed)
        try:
            report = tegula.export(model.SerializeToString(), tmp_path / "m.onnx")
        except tegula.Error as error:
            assert any(
                why in str(error) for why in ("cannot be written as ONNX", "depend", "shape")
            )
            continue
        onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
        session = onnx_runtime(tmp_path / "m.onnx")
        results = session.run(None, {port.name: inputs[port.name] for port in session.get_inputs()})
        if not report["inexact"]:
            assert_close(results, expected_of(op, model, inputs))


def random_graph(seed):
    b = Builder(seed=seed)
    choose = b.random.choice
    maps, channels, size = [b.input(1, 3, 18, 18)], 3, 18
    for step in range(8):
        x, kind = maps[-1], 0 if step == 0 else b.random.integers(9)
        if kind < 3:
            width, stride = int(choose([4, 8, 12])), int(choose([1, 1, 2]))
            kernel = (int(choose([1, 3, 5])),) * 2
            groups = channels if kind == 2 else 1
            width = channels if kind == 2 else width
            x = b.conv(x, channels, width, kernel, strides=[stride] * 2, group=groups)
            function = choose(
                ["Relu", "HardSwish", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "swish"]
            )
            x = b.Mul(x, b.Sigmoid(x)) if function == "swish" else getattr(b, function)(x)
            maps, channels, size = [], width, (size + stride - 1) // stride
        elif kind == 3:
            x = getattr(b, choose(["Add", "Sub", "Mul"]))(b.conv(x, channels, channels), maps[0])
        elif kind == 4:
            x = b.Mul(x, b.Sigmoid(b.conv(b.GlobalAveragePool(x), channels, channels, (1, 1))))
        elif kind == 5:
            x = b.conv(b.Concat(x, b.conv(x, channels, 4), axis=1), channels + 4, channels)
        elif kind == 6:
            x = getattr(b, choose(["MaxPool", "AveragePool"]))(x, kernel_shape=[3, 3], pads=[1] * 4)
        elif kind == 7 and size < 12:
            x = b.Resize(x, "", np.float32([1, 1, 2, 2]), mode=choose(["nearest", "linear"]))
            maps, size = [], 2 * size
        else:
            x = b.batch_norm(x, channels)
        maps.append(x)
    model = b.model(maps[-1], b.dense(b.Flatten(maps[-1]), channels * size * size, 5))
    samples = [{"x0": b.weights(1, 3, 18, 18)} for _ in range(16)]
    return onnx.shape_inference.infer_shapes(model), samples


def error_of(actual, expected):
    return max(
        np.linalg.norm(a - e) / np.linalg.norm(e) for a, e in zip(actual, expected, strict=True)
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_random_graph_comes_back_the_same(seed, tmp_path):
    model, samples = random_graph(seed)
    onnx.save(model, source := tmp_path / "source.onnx")
    feed = samples[0]
    expected = onnx_runtime(source).run(None, feed)
    tegula.export(source, tmp_path / "float.onnx")
    assert_close(onnx_runtime(tmp_path / "float.onnx").run(None, feed), expected)
    tegula.export(source, tmp_path / "float.tflite")
    assert_close(in_order_of(expected, outputs_of(tmp_path / "float.tflite", feed)), expected)

    options = {"quantize": "int16" if seed % 4 == 0 else "int8", "calibration": samples}
    tegula.compile(source, package := tmp_path / "own.tgl", **options)
    own = outputs_of(package, feed)
    assert tegula.export(package, tmp_path / "own.tflite")["inexact"] == []
    assert_close(in_order_of(own, outputs_of(tmp_path / "own.tflite", feed)), own, 0)
    tegula.export(package, tmp_path / "own.onnx")
    onnx.checker.check_model(tmp_path / "own.onnx", full_check=True)
    as_qdq = onnx_runtime(tmp_path / "own.onnx", optimises=True).run(None, feed)
    assert error_of(as_qdq, expected) < 2 * error_of(own, expected) + 0.01

    quantize_statically(source, peer := tmp_path / "peer.onnx", samples, per_channel=True)
    tegula.export(peer, tmp_path / "again.onnx")
    assert_close(outputs_of(tmp_path / "again.onnx", feed), outputs_of(peer, feed), 1e-6)
