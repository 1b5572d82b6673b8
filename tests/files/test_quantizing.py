"""Quantizing meets its budget with few layers in 16 bits, and fails only where it cannot."""

import re
from pathlib import Path

import numpy as np
import pytest
import tiny_onnx
from programs import json_of, tegula
from tiny_onnx import node

MODELS = Path(__file__).parent / "models"


def quantize(name, *options, status):
    np.save("samples.npy", np.random.default_rng(0).standard_normal((64, 4), np.float32))
    arguments = ["--quantize", "int8", "--calibration", "samples.npy", "-o", "q.tgl", *options]
    return tegula("compile", MODELS / f"{name}.onnx", *arguments, status=status).stderr


def rows_of(model, samples, *options):
    np.save("samples.npy", np.float32(samples))
    arguments = ["--quantize", "int8", "--calibration", "samples.npy", "-o", "q.tgl", *options]
    return {row["name"]: row for row in json_of("compile", model, *arguments)["quantization"]}


def error_on(x, expected):
    np.save("x.npy", np.float32(x))
    tegula("run", "q.tgl", "-i", "x.npy", "-o", "out")
    return np.linalg.norm(np.load("out/output_0.npy") - expected) / np.linalg.norm(expected)


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape)


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("second_output", "matmul3"),
        ("class_only", "argmax2"),
        ("large_offset", "add2"),
        ("scores_beside_boxes", "concat6"),
    ],
)
def test_an_error_is_seen_wherever_it_hides(name, output):
    note = quantize(name, "--max-error", "inf", status=0)
    assert float(re.search(rf"output '{output}' has an error of ([\d.]+)%", note)[1]) > 30
    assert float(re.search(r"has an error of ([\d.]+)%", quantize(name, status=0))[1]) <= 30


def test_a_ruined_model_is_written_only_once_its_error_is_accepted():
    Path("q.tgl").write_text("earlier")
    error = quantize("not_a_number", status=1)
    assert "first comes from layer 'div2'" in error and "--max-error inf" in error
    assert re.search(r"%  layer '\w+' \(MatMul\)", error)
    assert Path("q.tgl").read_text() == "earlier"
    quantize("not_a_number", "--max-error", "inf", status=0)


def test_only_the_tensor_with_outliers_gets_16_bits():
    """One row in each sample is 300 times the others, and then the rows are squashed."""
    gains = np.where(np.arange(32) == 0, 300, 1)[:, None]
    weights = {f"w{i}": normal(i, 16, 16) / 4 for i in range(3)}
    nodes = [
        node("MatMul", ["x", "w0"], "a"),
        node("Mul", ["a", "gains"], "b"),
        node("Tanh", ["b"], "c"),
    ]
    nodes += [
        node("MatMul", ["c", "w1"], "d"),
        node("Relu", ["d"], "e"),
        node("MatMul", ["e", "w2"], "y"),
    ]
    model = tiny_onnx.save("m.onnx", {"x": [32, 16]}, nodes, ["y"], weights | {"gains": gains})
    x = normal(5, 32, 16)
    expected = np.maximum(np.tanh(x @ weights["w0"] * gains) @ weights["w1"], 0) @ weights["w2"]

    rows_of(model, normal(4, 512, 16), "--max-error", "inf")
    assert error_on(x, expected) > 0.3
    rows = rows_of(model, normal(4, 512, 16), "--max-error", 15)
    assert error_on(x, expected) < 0.2
    assert rows["b"]["dtype"] == "int16" and "8 bits add" in rows["b"]["reason"]
    assert rows["y"]["dtype"] == "int8"


def test_channels_of_very_different_size_are_equalised():
    sizes = np.logspace(0, -2.5, 16)
    first, second = normal(0, 16, 16) * sizes, normal(1, 16, 16) / sizes[:, None]
    nodes = [
        node("MatMul", ["x", "a"], "h"),
        node("Relu", ["h"], "r"),
        node("MatMul", ["r", "b"], "y"),
    ]
    model = tiny_onnx.save("m.onnx", {"x": [32, 16]}, nodes, ["y"], {"a": first, "b": second})
    rows = rows_of(model, normal(2, 512, 16))
    assert {row["dtype"] for row in rows.values()} == {"int8"}
    x = normal(3, 32, 16)
    assert error_on(x, np.maximum(x @ first, 0) @ second) < 0.06


def test_samples_round_the_weights_better():
    """The inputs are nearly of rank 4, so most rounding errors can be made to cancel."""
    mixing, weights = normal(0, 4, 64), normal(1, 64, 64)
    samples = normal(2, 2048, 4) @ mixing + 0.05 * normal(3, 2048, 64)
    model = tiny_onnx.save(
        "m.onnx", {"x": [32, 64]}, [node("MatMul", ["x", "w"], "y")], ["y"], {"w": weights}
    )
    np.save("samples.npy", np.float32(samples[32:]))
    errors = []
    for options in ([], ["--calibration", "samples.npy"]):
        tegula("compile", model, "--quantize", "w4", *options, "-o", "q.tgl")
        errors.append(error_on(samples[:32], samples[:32] @ weights))
    assert errors[0] < 0.15 and errors[1] < errors[0] / 2


def test_a_layer_norm_is_in_integers_for_rows_of_any_size():
    gains, weights = np.logspace(0, 1.5, 32)[:, None], normal(0, 64, 64) / 8
    nodes = [
        node("LayerNormalization", ["x", "scale", "bias"], "n"),
        node("MatMul", ["n", "w"], "y"),
    ]
    scale, bias = np.where(np.arange(64) == 3, 40, 1), normal(1, 64)
    model = tiny_onnx.save(
        "m.onnx", {"x": [32, 64]}, nodes, ["y"], {"scale": scale, "bias": bias, "w": weights}
    )
    rows = rows_of(model, (normal(2, 16, 32, 64) * gains).reshape(-1, 64), "--max-error", 3)
    assert rows["n"]["dtype"] == "int16" and rows["y"]["dtype"] != "float32"
    x = normal(3, 32, 64) * gains
    standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
    assert error_on(x, (standard * scale + bias) @ weights) < 0.04


def test_a_layer_norm_stays_float_where_its_rows_differ_too_much():
    gains, weights = np.logspace(0, 6, 32)[:, None], normal(0, 64, 64) / 8
    nodes = [node("LayerNormalization", ["x", "scale"], "n"), node("MatMul", ["n", "w"], "y")]
    model = tiny_onnx.save(
        "m.onnx", {"x": [32, 64]}, nodes, ["y"], {"scale": np.ones(64), "w": weights}
    )
    rows = rows_of(model, (normal(2, 16, 32, 64) * gains).reshape(-1, 64))
    assert rows["n"]["dtype"] == "float32"
    x = normal(3, 32, 64) * gains
    assert error_on(x, (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) @ weights) < 0.04


def test_weights_that_layers_share_are_stored_once():
    nodes = [node("MatMul", [f"x{i}", "w"], f"x{i + 1}") for i in range(8)]
    weights = np.linalg.qr(normal(0, 256, 256))[0]
    model = tiny_onnx.save("m.onnx", {"x0": [8, 256]}, nodes, ["x8"], {"w": weights})
    rows_of(model, normal(1, 128, 256))
    assert Path("q.tgl").stat().st_size < 2 * weights.size


@pytest.mark.parametrize("masked", [-np.inf, -3e38, -1e4])
def test_a_masked_softmax_is_in_integers(masked):
    weights, mask = normal(0, 16, 16) / 4, np.triu(np.full((16, 16), masked), 1)
    nodes = [
        node("MatMul", ["x", "w"], "s"),
        node("Add", ["s", "mask"], "m"),
        node("Softmax", ["m"], "p"),
    ]
    nodes.append(node("MatMul", ["p", "w"], "y"))
    model = tiny_onnx.save("m.onnx", {"x": [16, 16]}, nodes, ["y"], {"w": weights, "mask": mask})
    assert "float32" not in {row["dtype"] for row in rows_of(model, normal(1, 256, 16)).values()}
    x = normal(2, 16, 16)
    shares = np.exp(x @ weights + mask)
    assert error_on(x, shares / shares.sum(1, keepdims=True) @ weights) < 0.08


def test_keep_float_takes_a_layer_or_a_module_and_names_a_mistake():
    nodes = [
        node("MatMul", ["x", "w"], "a", "/body/MatMul"),
        node("MatMul", ["a", "w"], "y", "/head/MatMul"),
    ]
    model = tiny_onnx.save("m.onnx", {"x": [4, 16]}, nodes, ["y"], {"w": normal(0, 16, 16)})
    for name in ("y", "head"):
        rows = rows_of(model, normal(1, 64, 16), "--keep-float", name)
        assert [(row["dtype"], row["reason"]) for row in rows.values()] == [
            ("int8", "within the budget"),
            ("float32", "asked for"),
        ]
    arguments = ["inspect", model, "--quantize", "w8", "--keep-float", "tail"]
    assert "'tail'" in tegula(*arguments, status=1).stderr


@pytest.mark.parametrize("name", ["sound_ranking", "sound_but_faint"])
def test_a_sound_model_passes_unless_the_limit_is_lowered(name):
    quantize(name, status=0)
    quantize(name, "--max-error", "0.01%", status=1)


def test_samples_of_zeros_are_refused():
    np.save("zeros.npy", np.zeros((16, 4), np.float32))
    arguments = [MODELS / "sound_ranking.onnx", "--quantize=int8", "--calibration=zeros.npy"]
    assert "only zeros" in tegula("inspect", *arguments, status=1).stderr
