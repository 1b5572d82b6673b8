"""Exported TFLite files in TensorFlow Lite itself. TEGULA_SWEEP=N gives N times as many cases."""

import keras_models
import numpy as np
import pytest
import tegula
from coverage_table import BROKEN_IN_TFLITE, COVERED, WITHOUT_REFERENCE_KERNEL
from oracles import ROOT, run_apart
from random_models import Recipe, example_of
from test_live_oracle import CASES, SIZES, difference

# They choose boxes, write to computed places, or compute with complex numbers.
REFUSED = {
    "NON_MAX_SUPPRESSION_V4",
    "NON_MAX_SUPPRESSION_V5",
    "RFFT2D",
    "SCATTER_ND",
    "TFLite_Detection_PostProcess",
}


def run_in_tegula(model, feeds, **options):
    session = tegula.InferenceSession(model, **options)
    return [session.run(None, dict(enumerate(feed))) for feed in feeds]


def assert_same(actual, expected, is_exact=False):
    for got, wanted in zip(actual, expected, strict=True):
        for index, pair in enumerate(zip(got, wanted, strict=True)):
            assert (text := difference(*pair, is_exact)) is None, f"output {index} {text}"


@pytest.mark.parametrize(("operator", "kind"), sorted(set(COVERED["tflite"]) - BROKEN_IN_TFLITE))
def test_an_operator_keeps_its_results(operator, kind, tmp_path):
    recipes = [
        Recipe(operator, kind, 500_000 + i, SIZES[i % len(SIZES)]) for i in range(CASES // 2)
    ]
    example = example_of(recipes, "tflite")
    path = tmp_path / "model.tflite"
    if operator in REFUSED or (operator, kind) == ("BATCH_MATMUL", "hybrid"):
        with pytest.raises(tegula.Error, match=f"cannot be written as TFLite(.|\n)*{operator}"):
            tegula.export(example.flatbuffer, path)
        return
    report = tegula.export(example.flatbuffer, path)
    is_reference = operator not in WITHOUT_REFERENCE_KERNEL
    theirs = run_apart("tflite", path.read_bytes(), example.feeds, is_reference)
    assert_same(run_in_tegula(path, example.feeds), theirs)
    if not report["inexact"]:
        assert_same(theirs, example.expected)


@pytest.mark.parametrize("scheme", ["int8", "int16", "dynamic", "w8", "w4"])
@pytest.mark.parametrize(
    "name", [n for n, (_, kinds) in keras_models.MODELS.items() if "float32" in kinds]
)
def test_a_quantized_model_gives_tensorflow_lites_results(name, scheme, tmp_path):
    flatbuffer, feeds = keras_models.converted(name, "float32")
    options = {"quantize": scheme, "calibration": [dict(enumerate(feed)) for feed in feeds]}
    options["max_error"] = "inf"
    path = tmp_path / "model.tflite"
    assert tegula.export(flatbuffer, path, **options)["inexact"] == []
    report = tegula.compile(flatbuffer, tmp_path / "model.tgl", **options)
    is_exact = all(row["dtype"].startswith("int") for row in report["quantization"])
    theirs = run_apart("tflite", path.read_bytes(), feeds)
    assert_same(run_in_tegula(tmp_path / "model.tgl", feeds), theirs, is_exact)


@pytest.mark.parametrize(
    "path",
    sorted(ROOT.parent.glob("shared/models/*/model.tflite")),
    ids=lambda path: path.parent.name,
)
def test_a_real_model_keeps_its_results(path, tmp_path):
    count = len(list(path.parent.glob("case0/input_*.npy")))
    feeds = [[np.load(path.parent / "case0" / f"input_{i}.npy") for i in range(count)]]
    tegula.export(path, tmp_path / "model.tflite")
    expected = [[np.load(each) for each in sorted(path.parent.glob("case0/output_*.npy"))]]
    assert_same(run_apart("tflite", (tmp_path / "model.tflite").read_bytes(), feeds), expected)
