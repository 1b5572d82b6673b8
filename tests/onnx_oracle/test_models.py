"""Whole models: as floats, as ONNX Runtime quantizes them, and as tegula does."""

import models
import numpy as np
import onnx
import pytest
import tegula
from builder import assert_close, onnx_runtime, openvino_ir, quantize_statically
from command import backends_of, command, error_of, on_every_backend, quantize
from onnxruntime.quantization import QuantFormat, QuantType, quantize_dynamic

SUMS = ("Conv", "ConvTranspose", "Gemm")


def saved(fill, folder, seed=0):
    model, inputs = models.build(fill, seed)
    onnx.save(onnx.shape_inference.infer_shapes(model), folder / "float.onnx")
    return folder / "float.onnx", inputs


@pytest.mark.parametrize("fill", models.ALL)
def test_a_float_model_matches(fill, tmp_path):
    path, inputs = saved(fill, tmp_path)
    assert_close(
        tegula.InferenceSession(path).run(None, inputs), onnx_runtime(path).run(None, inputs)
    )


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize("fill", [*models.CNNS, models.encoder, models.opset_7])
def test_its_ir_matches(fill, half, tmp_path):
    path, inputs = saved(fill, tmp_path)
    expected = openvino_ir(path, tmp_path / "model.xml", half)(inputs)
    assert_close(tegula.InferenceSession(tmp_path / "model.xml").run(None, inputs), expected)


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("activations", [QuantType.QInt8, QuantType.QUInt8])
@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize("fill", [*models.CNNS, models.encoder])
def test_a_quantized_model_has_onnx_rounding_and_runs_on_the_npu(
    fill, form, activations, per_channel, tmp_path
):
    source, inputs = saved(fill, tmp_path)
    path = tmp_path / "int8.onnx"
    options = {"quant_format": form, "activation_type": activations, "per_channel": per_channel}
    quantize_statically(source, path, models.samples_like(inputs, 4), **options)
    # Float and integer sums part only at a tie, which later layers spread a little.
    for got, wanted in zip(
        on_every_backend(path, inputs), onnx_runtime(path).run(None, inputs), strict=True
    ):
        assert np.abs(got - wanted).mean() <= 0.002 * np.ptp(wanted)
    sums = SUMS if form == QuantFormat.QDQ else ("QLinearConv", "QLinearMatMul", "QGemm")
    assert backends_of(command("inspect", path, "--backends", "npu,cpu"), *sums) <= {"npu"}


@pytest.mark.parametrize("weights", [QuantType.QInt8, QuantType.QUInt8])
@pytest.mark.parametrize("fill", [models.classifier, models.encoder])
def test_dynamic_quantization_runs_on_the_host(fill, weights, tmp_path):
    source, inputs = saved(fill, tmp_path)
    path = tmp_path / "dynamic.onnx"
    quantize_dynamic(source, path, weight_type=weights)
    assert_close(
        tegula.InferenceSession(path).run(None, inputs), onnx_runtime(path).run(None, inputs), 1e-2
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fill", models.ALL)
def test_quantizing_stays_near_the_float_model(fill, seed, tmp_path):
    path, inputs = saved(fill, tmp_path, seed)
    samples = models.samples_like(inputs, 48)
    report = quantize(path, tmp_path / "int8.tgl", samples[:40])
    assert backends_of(report, *SUMS) <= {"npu"}
    on_every_backend(tmp_path / "int8.tgl", inputs)
    assert (
        error_of(tegula.InferenceSession(tmp_path / "int8.tgl"), onnx_runtime(path), samples[40:])
        < 0.1
    )
