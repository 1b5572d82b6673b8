"""A TFLite model's signatures, and the names that they give its inputs and outputs."""

import numpy as np
import pytest
import tegula
from numpy.testing import assert_allclose, assert_array_equal
from packages import DATA, command, compiled

TWO = DATA / "signatures" / "tflite_two_signatures"
NAMED = DATA / "signatures" / "signature_names"
WITH_DEFAULT = DATA / "awkward" / "signatures.tflite"


def names(tensors):
    return [each["name"] if isinstance(each, dict) else each.name for each in tensors]


def test_with_no_default_one_must_be_chosen(tmp_path):
    model = TWO / "model.tflite"
    given, expected = (np.load(TWO / "case0" / f"{side}_0.npy") for side in ("input", "output"))
    with pytest.raises(tegula.ArgumentError, match=r"'classify', 'encode'.* with `signature`"):
        tegula.InferenceSession(model)
    with pytest.raises(tegula.ArgumentError, match="no signature 'other', only 'classify'"):
        tegula.InferenceSession(model, signature="other")
    package = compiled(model, tmp_path, "--signature", "encode")
    for path, signature in ((model, "encode"), (package, "encode"), (package, None)):
        session = tegula.InferenceSession(path, signature=signature)
        assert_allclose(session.run(None, {0: given})[0], expected, 1e-6)
        assert session.model.signature == "encode"
        assert session.model.signatures == ["classify", "encode"]
    with pytest.raises(tegula.ArgumentError, match="does not hold signature 'classify'"):
        tegula.InferenceSession(package, signature="classify")


def test_the_default_need_not_be_first_and_may_name_a_tensor_twice():
    session = tegula.InferenceSession(WITH_DEFAULT)
    assert names(session.get_outputs()) == ["y", "again", "echo"]
    assert_array_equal(session.run(None, {"x": [2, 3]}), [[4, 9], [4, 9], [2, 3]])
    negating = tegula.InferenceSession(WITH_DEFAULT, signature="negate")
    assert_array_equal(negating.run(["y"], {"x": [2, 3]}), [[-2, -3]])
    shown = command("inspect", WITH_DEFAULT)
    assert (shown["signature"], shown["signatures"]) == (
        "serving_default",
        ["negate", "serving_default"],
    )


def test_a_model_with_no_signatures_refuses_one():
    for model in (DATA / "onnx" / "ties" / "model.onnx", DATA / "awkward" / "turning.tflite"):
        with pytest.raises(tegula.ArgumentError, match="no signatures"):
            tegula.InferenceSession(model, signature="encode")


def test_the_signatures_names_are_shown_and_the_tensors_still_answer():
    model, inputs = NAMED / "model.tflite", sorted((NAMED / "case0").glob("input_*"))
    session, shown = tegula.InferenceSession(model), command("inspect", model)
    assert names(session.get_inputs()) == names(shown["inputs"]) == ["b", "a"]
    ran = command("run", model, "-i", *inputs)
    for outputs in (session.get_outputs(), shown["outputs"], ran["outputs"]):
        assert names(outputs) == ["zeta", "mid", "alpha"]
    expected = [np.load(path) for path in sorted((NAMED / "case0").glob("output_*"))]
    for key in ("name", "tensor"):
        feed = {t[key]: np.load(path) for t, path in zip(shown["inputs"], inputs, strict=True)}
        assert_allclose(session.run([t[key] for t in shown["outputs"]], feed), expected, 1e-6)
