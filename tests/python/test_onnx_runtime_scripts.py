"""What scripts for ONNX Runtime call."""

import os

import numpy as np
import pytest
import tegula as ort
from numpy.testing import assert_array_equal
from packages import DATA

SUM = DATA / "onnx" / "free_sizes" / "model.onnx"
X = np.float32([[1, 2, 3]])


def test_options_and_providers_go_by_position_or_keyword():
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.add_session_config_entry("session.use_env_allocators", "1")
    providers = ort.get_available_providers()
    for session in (
        ort.InferenceSession(SUM, options, providers),
        ort.InferenceSession(SUM, None, None),
        ort.InferenceSession(SUM, sess_options=options, providers=[(providers[0], {})]),
    ):
        assert session.get_providers() == ["CPUExecutionProvider"]
        assert_array_equal(session.run(None, {"x0": X, "x1": X}, ort.RunOptions())[0], 2 * X)


def test_a_provider_that_is_missing_is_named():
    with pytest.warns(UserWarning, match="'CUDAExecutionProvider' is not available"):
        ort.InferenceSession(SUM, providers=["CUDAExecutionProvider", "CPUExecutionProvider"])


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core gets no second thread")
def test_the_threads_are_started(demo):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    before = set(os.listdir("/proc/self/task"))
    session = ort.InferenceSession(demo.path, options)
    assert_array_equal(session.run(None, {0: demo.input})[0], demo.output)
    assert len(set(os.listdir("/proc/self/task")) - before) == 1


def test_a_binding_follows_its_values():
    session = ort.InferenceSession(SUM)
    name = session.get_outputs()[0].name
    first = ort.OrtValue.ortvalue_from_numpy(X.copy())
    binding = session.io_binding()
    binding.bind_ortvalue_input("x0", first)
    binding.bind_cpu_input("x1", X)
    binding.bind_output(name)
    session.run_with_iobinding(binding)
    assert_array_equal(binding.copy_outputs_to_cpu()[0], 2 * X)

    result = ort.OrtValue.ortvalue_from_shape_and_type([1, 3], np.float32)
    binding.bind_ortvalue_output(name, result)
    first.update_inplace(10 * X)
    session.run_with_iobinding(binding)
    assert_array_equal(result.numpy(), 11 * X)
    (again,) = session.run_with_ort_values([name], {"x0": result, "x1": first})
    assert (again.shape(), again.data_type()) == ([1, 3], "tensor(float)")
    assert_array_equal(again.numpy(), 21 * X)

    binding.bind_ortvalue_output(name, ort.OrtValue.ortvalue_from_numpy(np.zeros((2, 3), "f")))
    with pytest.raises(ort.ArgumentError, match=r"is float32 \(2, 3\), not float32 \(1, 3\)"):
        session.run_with_iobinding(binding)
