"""A free first axis is a batch only where its rows are proved independent."""

import tarfile

import numpy as np
import pytest
import tegula
from numpy.testing import assert_allclose, assert_array_equal
from packages import DATA, compiled

MIXING = sorted((DATA / "free_rows").glob("*/model.*"))
BACKENDS = ["cpu", "reference", "mcu,cpu", "npu,cpu", "opencl,cpu"]


def case_of(model):
    return (np.load(model.parent / "case0" / f"{side}_0.npy") for side in ("input", "output"))


@pytest.mark.parametrize("backends", BACKENDS)
@pytest.mark.parametrize("model", MIXING, ids=lambda path: path.parent.name)
def test_a_source_whose_rows_interact_is_compiled_for_the_arrays(model, backends):
    given, expected = case_of(model)
    for options in ({}, {"max_batch": 64}):
        session = tegula.InferenceSession(model, backends, **options)
        # Both models look only backward, so fewer steps give the start of the same result.
        for steps in (len(given), 1, 2, len(given)):
            assert_allclose(session.run(None, {0: given[:steps]})[0], expected[:steps], 0, 1e-5)


@pytest.mark.parametrize("model", MIXING, ids=lambda path: path.parent.name)
def test_what_can_only_repeat_refuses_rows_that_interact(model, tmp_path):
    given, expected = case_of(model)
    package = compiled(model, tmp_path)
    assert_allclose(tegula.InferenceSession(package).run(None, {0: given})[0], expected, 0, 1e-5)
    package = compiled(model, tmp_path, "--backends", "mcu")
    with pytest.raises(tegula.ArgumentError, match="compile the source model again, with `shapes`"):
        tegula.InferenceSession(package).run(None, {0: given})
    for each in (model, package):
        with pytest.raises(tegula.ArgumentError, match="cannot take a larger batch"):
            tegula.Context(tegula.Model(each), max_batch=2)
    package = compiled(model, tmp_path, "--shape", "x".join(map(str, given.shape)))
    assert_allclose(tegula.InferenceSession(package).run(None, {0: given})[0], expected, 0, 1e-5)


def test_a_package_with_a_proof_repeats_also_when_compiled_again(tmp_path):
    package = compiled(DATA / "awkward" / "flattening.tflite", tmp_path)
    given = np.arange(18, dtype=np.float32).reshape(3, 2, 3)
    for options in ((), ("--backends", "mcu")):
        session = tegula.InferenceSession(compiled(package, tmp_path, *options))
        assert_array_equal(session.run(None, {0: given})[0], given.reshape(3, 6))


def test_a_stored_package_with_no_proof_does_not_repeat():
    with tarfile.open(DATA / "formats" / "packages_0.1.0.tar.xz") as archive:
        session = tegula.InferenceSession(archive.extractfile("onnx_free_sizes.tgl").read())
    feed = {t.name: np.zeros((2, *t.shape[1:]), t.dtype) for t in session.get_inputs()}
    with pytest.raises(tegula.ArgumentError, match="holds no proof"):
        session.run(None, feed)


def test_more_sizes_than_are_kept_compiled():
    model = DATA / "free_rows" / "tflite_free_cumsum" / "model.tflite"
    session = tegula.InferenceSession(model)
    shape = session.get_inputs()[0].shape[1:]
    for rows in [*range(1, 140), 2, 3]:
        given = np.arange(rows * np.prod(shape, dtype=int), dtype=np.float32).reshape(rows, *shape)
        assert_array_equal(session.run(None, {0: given})[0], given.cumsum(0))
