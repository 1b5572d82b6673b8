"""Once a load has returned, nothing that happens to the files matters."""

import shutil

import numpy as np
import pytest
import tegula
from numpy.testing import assert_allclose, assert_array_equal
from packages import DATA, compiled


def overwrite(folder):
    """In place, as `cp` does."""
    for path in folder.iterdir():
        path.write_bytes(b"\x55" * path.stat().st_size)


@pytest.mark.parametrize("is_package", [False, True])
def test_a_model_or_a_package(demo, is_package, tmp_path):
    path = compiled(demo.path, tmp_path) if is_package else shutil.copy(demo.path, tmp_path)
    sessions = [tegula.InferenceSession(path, backends) for backends in ("cpu", "reference")]
    overwrite(tmp_path)
    for session in sessions:
        assert_array_equal(session.run(None, {0: demo.input})[0], demo.output)


@pytest.mark.parametrize("name", ["external/model.onnx", "classifier_ir/model.xml"])
def test_weights_beside_the_model(name, tmp_path):
    source = DATA / "onnx" / name
    shutil.copytree(source.parent, tmp_path, dirs_exist_ok=True)
    session = tegula.InferenceSession(tmp_path / source.name, "reference")
    given, expected = (np.load(tmp_path / f"{side}_0.npy") for side in ("input", "output"))
    overwrite(tmp_path)
    assert_allclose(session.run(None, {0: given})[0], expected, 0, 1e-4 * np.ptp(expected))


def test_weights_that_another_size_needs_again(tmp_path):
    source = DATA / "onnx" / "classifier_ir"
    shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    given, expected = (np.load(tmp_path / f"{side}_0.npy") for side in ("input", "output"))
    shape = ",".join(map(str, given.shape[1:]))
    text = (source / "model.xml").read_text()
    free = text.replace(f'shape="{len(given)},{shape}"', f'shape="?,{shape}"', 1)
    assert free != text
    (tmp_path / "model.xml").write_text(free)
    session = tegula.InferenceSession(tmp_path / "model.xml", shapes=[(2, *given.shape[1:])])
    shutil.rmtree(tmp_path)
    (result,) = session.run(None, {0: given[:1].repeat(3, 0)})
    assert_allclose(result, expected[:1].repeat(3, 0), 0, 1e-4 * np.ptp(expected))
