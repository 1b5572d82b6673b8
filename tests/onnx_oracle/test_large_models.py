"""Weights are held once, and may be larger than 2 GiB."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
import tegula
from builder import Builder, assert_close, onnx_runtime
from onnx import external_data_helper, numpy_helper

WIDTH = 2048
LAYER_BYTES = 4 * WIDTH * WIDTH
PEAK = """
import re, sys, numpy as np, tegula
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
before = peak()
session = tegula.InferenceSession(sys.argv[1])
for rows in range(1, int(sys.argv[2]) + 1):
    session.run(None, {0: np.ones((rows, 2048), np.float32)})
print(peak() - before)
"""


def deep_model(folder, layers, mixes_rows=False):
    """Written a layer at a time, each with other weights. Its batch is free."""
    b = Builder()
    x = b.input(2, WIDTH)
    first = b.weights(WIDTH, WIDTH, spread=WIDTH**-0.5)
    with open(folder / "weights.data", "wb") as file:
        for layer in range(layers):
            tensor = numpy_helper.from_array(first[:1], f"w{layer}")
            tensor.dims[0] = WIDTH
            external_data_helper.set_external_data(tensor, "weights.data", file.tell(), LAYER_BYTES)
            tensor.ClearField("raw_data")
            b.constants.append(tensor)
            np.roll(first, layer).tofile(file)
            x = b.Gemm(x, tensor.name, transB=layer % 2)
    model = b.model(b.Softmax(x, axis=0) if mixes_rows else x)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx", b.inputs


def peak_bytes(path, sizes=1):
    return int(subprocess.check_output([sys.executable, "-c", PEAK, path, str(sizes)]))


def test_a_source_and_its_package_hold_their_weights_once(tmp_path):
    path, _ = deep_model(tmp_path, 16, mixes_rows=True)
    tegula.compile(path, tmp_path / "model.tgl")
    assert peak_bytes(path, sizes=6) < 1.25 * 16 * LAYER_BYTES
    assert peak_bytes(tmp_path / "model.tgl") < 1.25 * 16 * LAYER_BYTES


def test_other_sizes_get_weights_back_from_their_packed_form(tmp_path):
    """With more pictures, a 3x3 convolution goes by Winograd's method, which packs otherwise."""
    b = Builder()
    model = b.model(b.Softmax(b.conv(b.input(9, 128, 4, 4), 128, 128), axis=0))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, tmp_path / "model.onnx")
    session = tegula.InferenceSession(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").write_bytes(b"gone")
    assert_close(session.run(None, b.inputs), onnx_runtime(model).run(None, b.inputs))


@pytest.fixture
def roomy_path(tmp_path):
    yield tmp_path
    for path in tmp_path.iterdir():  # pytest would keep them.
        path.unlink()


def test_three_gibibytes_run_from_the_source_and_from_a_package(roomy_path):
    path, inputs = deep_model(roomy_path, (3 << 30) // LAYER_BYTES + 1)
    expected = onnx_runtime(path).run(None, inputs)
    assert_close(tegula.InferenceSession(path).run(None, inputs), expected)
    tegula.compile(path, roomy_path / "model.tgl", shapes=[(2, WIDTH)])
    assert (roomy_path / "model.tgl").stat().st_size > 3 << 30
    assert_close(tegula.InferenceSession(roomy_path / "model.tgl").run(None, inputs), expected)
