"""Quantizing fails where it would ruin a model, and only there."""

import re
from pathlib import Path

import numpy as np
import pytest
from programs import tegula

MODELS = Path(__file__).parent / "models"


def quantize(name, *options, status):
    np.save("samples.npy", np.random.default_rng(0).standard_normal((64, 4), np.float32))
    arguments = ["--quantize", "int8", "--calibration", "samples.npy", "-o", "q.tgl", *options]
    return tegula("compile", MODELS / f"{name}.onnx", *arguments, status=status).stderr


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("second_output", "matmul3"),
        ("class_only", "argmax2"),
        ("large_offset", "add2"),
        ("scores_beside_boxes", "concat6"),
        ("not_a_number", "div2"),
    ],
)
def test_a_ruined_model_is_written_only_once_its_error_is_accepted(name, output):
    Path("q.tgl").write_text("earlier")
    error = quantize(name, status=1)
    assert f"output '{output}'" in error and re.search(r"%  layer '\w+' \(MatMul\)", error)
    assert Path("q.tgl").read_text() == "earlier"
    accepted = re.search(r"--max-error (\w+)", error)[1]
    quantize(name, "--max-error", min(float(accepted) - 1, 1e6), status=1)
    quantize(name, "--max-error", accepted, status=0)
    tegula("inspect", "q.tgl")


def test_the_layer_that_first_gives_nan_is_named():
    assert "first comes from layer 'div2'" in quantize("not_a_number", status=1)


@pytest.mark.parametrize("name", ["sound_ranking", "sound_but_faint"])
def test_a_sound_model_passes_unless_the_limit_is_lowered(name):
    quantize(name, status=0)
    quantize(name, "--max-error", "0.01%", status=1)


def test_samples_of_zeros_are_refused():
    np.save("zeros.npy", np.zeros((16, 4), np.float32))
    arguments = [MODELS / "sound_ranking.onnx", "--quantize=int8", "--calibration=zeros.npy"]
    assert "only zeros" in tegula("inspect", *arguments, status=1).stderr
