"""Exported files give what their sources' runtimes gave, and say where they cannot."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tiny_onnx
from programs import DATA, DEMO, FLOAT_DEMO, json_of, shared_model, tegula

FLOAT_MODELS = ["classifier", "detector", "encoder", "segmenter", "recogniser", "normalized"]
# Each has a case in a type that TFLite computes in no ordinary operator, or with NaN.
NOT_EXACT = [
    "edges_casts",
    "edges_windows",
    "lstm",
    "quantize",
    "svdf",
    "topk_v2",
    "transpose_conv",
    "unidirectional_sequence_lstm",
    "div",
]
REFUSED = [
    "non_max_suppression_v4",
    "non_max_suppression_v5",
    "rfft2d",
    "scatter_nd",
    "tflite_detection_postprocess",
]


def in_order_of(like, array):
    return array if array.shape == like.shape else array.transpose(0, 3, 1, 2)


def results_of(model, folder):
    """For the golden inputs in that folder, which are NCHW."""
    wanted = json_of("inspect", model)["inputs"]
    paths = []
    for index, port in enumerate(wanted):
        array = np.load(folder / f"input_{index}.npy")
        paths.append(f"in{index}.npy")
        fits = list(array.shape) == port["shape"]
        np.save(paths[-1], array if fits else array.transpose(0, 2, 3, 1))
    tegula("run", model, "-i", *paths, "-o", "out")
    expected = [np.load(path) for path in sorted(folder.glob("output_*.npy"))]
    return [(in_order_of(e, np.load(f"out/output_{i}.npy")), e) for i, e in enumerate(expected)]


def operators_of(model):
    return [layer["op"] for layer in json_of("inspect", model)["layers"]]


@pytest.mark.parametrize("ending", ["tflite", "onnx"])
@pytest.mark.parametrize("name", FLOAT_MODELS)
def test_a_float_model_gives_onnx_runtimes_results(name, ending):
    folder = DATA / "onnx" / name
    assert json_of("export", folder / "model.onnx", "-o", f"m.{ending}")["inexact"] == []
    for got, wanted in results_of(f"m.{ending}", folder):
        np.testing.assert_allclose(got, wanted, atol=1e-4 * np.ptp(wanted))


@pytest.mark.parametrize("name", ["qdq", "qoperator"])
def test_a_quantized_onnx_model_keeps_its_bytes_as_onnx_and_says_what_tflite_changes(name):
    source = DATA / "onnx" / name / "model.onnx"
    assert {each["different"] for each in json_of("export", source, "-o", "m.onnx")["outputs"]} == {
        0
    }
    done = tegula("export", source, "-o", "m.tflite")
    assert "not exact: layer" in done.stderr and "rounds its integers in another way" in done.stderr
    assert "Read back, and run on 4 random inputs" in done.stdout


@pytest.mark.parametrize(
    "path",
    [p for p in sorted((DATA / "operators").glob("*.tflite")) if "." not in p.stem],
    ids=lambda path: path.stem,
)
def test_every_tflite_operator_comes_back_the_same(path):
    if path.stem in REFUSED:
        error = tegula("export", path, "-o", "m.tflite", status=1).stderr
        assert path.stem.lower() in error.lower() and "--outputs" in error
        assert not Path("m.tflite").exists()
        return
    report = json_of("export", path, "-o", "m.tflite")
    if path.stem not in NOT_EXACT:
        assert report["inexact"] == []
        assert max([each["error"] for each in report["outputs"]], default=0) < 2e-6


@pytest.mark.parametrize(
    "name",
    [
        "ds_cnn_int16",
        "mlperf_ic",
        "mlperf_kws",
        "mnist_lstm",
        "mobilenet_v1_uint8",
        "yolo_fastest_face",
    ],
)
def test_a_real_model_keeps_tensorflow_lites_bytes(name):
    folder = shared_model(name)
    tegula("export", folder / "model.tflite", "-o", "m.tflite")
    for got, wanted in results_of("m.tflite", folder / "case0"):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("scheme", ["int8", "int16", "dynamic", "w8", "w4"])
@pytest.mark.parametrize("name", ["classifier", "detector", "encoder", "segmenter"])
def test_what_the_quantizer_makes_is_exact_as_tflite_and_near_as_onnx(name, scheme):
    folder = DATA / "onnx" / name
    shutil.copytree(folder, "samples", ignore=shutil.ignore_patterns("model.*"))
    how = ["--quantize", scheme, "--calibration", "samples"]
    tegula("compile", folder / "model.onnx", *how, "-o", "m.tgl")
    report = json_of("export", "m.tgl", "-o", "m.tflite")
    assert report["inexact"] == [] and all(each["error"] < 1e-5 for each in report["outputs"])
    tegula("export", "m.tgl", "-o", "m.onnx")
    for model in ("m.tflite", "m.onnx"):
        for got, wanted in results_of(model, folder):
            share = 0.25 if scheme == "w4" else 0.08
            np.testing.assert_allclose(got, wanted, atol=share * np.ptp(wanted))


def test_a_cnn_becomes_nhwc_with_its_names_and_pixels():
    source = DATA / "onnx" / "classifier" / "model.onnx"
    np.save("samples.npy", np.load(source.with_name("input_0.npy")))
    how = ["--quantize", "int8", "--calibration", "samples.npy", "--mean", 100, "--std", 50]
    assert "is now NHWC" in tegula("export", source, *how, "-o", "m.tflite").stderr
    before, after = json_of("inspect", source), json_of("inspect", "m.tflite")
    assert "TRANSPOSE" not in operators_of("m.tflite")
    assert after["signature"] == "serving_default"
    assert (after["pixels"][0]["mean"], after["pixels"][0]["std"]) == ([100], [50])
    for side in ("inputs", "outputs"):
        assert [port["name"] for port in after[side]] == [port["name"] for port in before[side]]


def test_state_becomes_variables_or_ports():
    source = DATA / "awkward" / "running_sum.tflite"
    assert json_of("export", source, "-o", "m.tflite")["outputs"][0]["different"] == 0
    assert "ASSIGN_VARIABLE" in operators_of("m.tflite")
    report = json_of("export", source, "-o", "m.onnx")
    assert "ONNX has no state" in report["notes"][0] and report["outputs"][0]["different"] == 0
    assert len(json_of("inspect", "m.onnx")["inputs"]) == 2


def test_weights_stay_small_in_both_formats():
    weights = np.random.default_rng(0).standard_normal((256, 256))
    model = tiny_onnx.save(
        "f.onnx",
        {"x": [1, 256]},
        [tiny_onnx.node("MatMul", ["x", "w"], "y")],
        ["y"],
        {"w": weights},
    )
    for scheme, most_bytes_each in (("w8", 1.2), ("dynamic", 1.2), ("w4", 0.95)):
        for command, name in (("export", "m.tflite"), ("export", "m.onnx"), ("compile", "m.tgl")):
            tegula(command, model, "--quantize", scheme, "-o", name)
            assert Path(name).stat().st_size < most_bytes_each * weights.size, (scheme, name)


def test_mistakes_are_named_and_nothing_is_overwritten():
    assert ".tflite or .onnx" in tegula("export", DEMO, "-o", "m.bin", status=1).stderr
    shutil.copy(FLOAT_DEMO, "m.tflite")
    assert "its source" in tegula("export", "m.tflite", "-o", "m.tflite", status=1).stderr
    assert Path("m.tflite").read_bytes() == FLOAT_DEMO.read_bytes()
    free = DATA / "onnx" / "free_sizes" / "model.onnx"
    assert "--shape" in tegula("export", free, "-o", "m.onnx", status=1).stderr
