"""Models whose data decides sizes or branches. The expected arrays are their own runtimes'."""

import concurrent.futures

import numpy as np
import pytest
import tegula
from numpy.testing import assert_allclose
from packages import DATA, command, compiled

FOLDERS = [*(DATA / "staged").iterdir(), *(DATA / "onnx" / "staged").iterdir()]
REFUSED_ONCE = DATA.parents[2] / "shared" / "cases" / "refused"
DOUBLING = DATA / "staged" / "doubling_until_large" / "model.tflite"
each_model = pytest.mark.parametrize("folder", sorted(FOLDERS), ids=lambda path: path.name)


def model_in(folder):
    return next(path for path in folder.glob("model.*") if path.suffix != ".bin")


def arrays(case, side):
    return [np.load(path) for path in sorted(case.glob(f"{side}_*.npy"))]


def assert_outputs(actual, case):
    for got, wanted in zip(actual, arrays(case, "output"), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        is_float = wanted.dtype.kind == "f"
        assert_allclose(got, wanted, 1e-5 * is_float, 1e-5 * is_float)


def check(session, folder):
    cases = sorted(folder.glob("case*"))
    assert cases
    for case in 2 * cases:
        assert_outputs(session.run(None, dict(enumerate(arrays(case, "input")))), case)


@pytest.mark.parametrize("backends", ["cpu", "reference", "npu,cpu", "mcu,cpu", "opencl,cpu"])
@each_model
def test_each_run_gets_its_own_sizes(folder, backends):
    check(tegula.InferenceSession(model_in(folder), backends), folder)


@each_model
def test_a_package_runs_as_its_source(folder, tmp_path):
    check(tegula.InferenceSession(compiled(model_in(folder), tmp_path)), folder)


@each_model
def test_the_command_line_needs_no_option(folder, tmp_path):
    inputs = ("-i", *sorted(folder.glob("case0/input_*.npy")))
    command("run", model_in(folder), *inputs, "-o", tmp_path / "out")
    assert_outputs(arrays(tmp_path / "out", "output"), folder / "case0")
    if folder.name != "unique":  # It has no layer for a backend.
        assert command("verify", model_in(folder), *inputs)["matches"]
    assert command("profile", model_in(folder), *inputs)["layers"]


@each_model
def test_threads_share_a_session(folder):
    session = tegula.InferenceSession(model_in(folder))
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: check(session, folder), range(8)))


def test_a_loop_that_never_ends_is_stopped():
    session = tegula.InferenceSession(DOUBLING)
    with pytest.raises(tegula.Error, match="time"):
        session.run(None, {0: np.float32([0])}, timeout=0.05)
    check(session, DOUBLING.parent)


def test_a_loop_that_never_ends_meets_its_limit():
    with pytest.raises(tegula.Error, match=r"1,?000,?000"):
        tegula.InferenceSession(DOUBLING).run(None, {0: np.float32([0])})


@pytest.mark.skipif(not REFUSED_ONCE.exists(), reason="the shared cases are absent")
def test_the_shared_cases_run_as_they_are():
    for folder in filter(lambda path: path.is_dir(), REFUSED_ONCE.iterdir()):
        check(tegula.InferenceSession(model_in(folder)), folder)
