"""A source's free sizes follow the arrays."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tegula
from numpy.testing import assert_array_equal
from packages import DATA, compiled

SUM = DATA / "onnx" / "free_sizes" / "model.onnx"
DOUBLING = DATA / "awkward" / "free_size.tflite"


def numbers(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def command(*arguments):
    program = Path(tegula.__file__).parent / "tegula"
    return subprocess.run([program, *map(str, arguments), "--json"], capture_output=True, text=True)


@pytest.mark.parametrize("backends", ["cpu", "reference", "npu,cpu"])
def test_each_size_gets_its_own_result(backends):
    total, doubling = (tegula.InferenceSession(model, backends) for model in (SUM, DOUBLING))
    for batch, length in ((1, 4), (3, 9), (1, 1), (1, 4)):
        x = numbers(batch, length)
        assert_array_equal(total.run(None, {"x0": x, "x1": 10 * x})[0], 11 * x)
        picture = numbers(batch, length, 5, 3)
        assert_array_equal(doubling.run(["doubled"], {"picture": picture})[0], 2 * picture)


def test_a_free_size_shows_by_its_name():
    session = tegula.InferenceSession(SUM)
    assert session.model.shape_groups == 0
    for tensor in (*session.get_inputs(), *session.get_outputs()):
        assert (tensor.shape, tensor.type) == (["batch", "length"], "tensor(float)")
    (picture,) = tegula.InferenceSession(DOUBLING).get_inputs()
    assert (picture.name, picture.shape) == ("picture", [None, None, None, 3])


@pytest.mark.parametrize("shape", [(1, 2, 2, 4), (2, 2, 3)])
def test_a_fixed_size_and_the_rank_stay_fixed(shape):
    with pytest.raises(tegula.ArgumentError, match=r"'picture' is \[\?, \?, \?, 3\], but"):
        tegula.InferenceSession(DOUBLING).run(None, {0: numbers(*shape)})


def test_what_has_no_arrays_asks_for_the_sizes():
    with pytest.raises(tegula.ArgumentError, match="give their sizes with `shapes`"):
        tegula.memory_needed(SUM)
    with pytest.raises(tegula.ArgumentError, match="needs a feed"):
        tegula.InferenceSession(SUM).profile()
    assert "--shape x0=1x?" in command("bench", SUM).stderr


def test_the_file_is_not_read_again(tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(SUM.read_bytes())
    session = tegula.InferenceSession(path)
    path.write_bytes(b"")
    assert_array_equal(
        session.run(None, {0: numbers(2, 3), 1: numbers(2, 3)})[0], 2 * numbers(2, 3)
    )


@pytest.mark.parametrize(
    ("saved", "options"),
    [
        (lambda x: x, ()),
        (lambda x: x[0], ()),
        (lambda x: x.transpose(0, 3, 1, 2), ("--layout", "nchw")),
    ],
)
def test_the_command_line_takes_the_sizes_from_the_array(saved, options, tmp_path):
    picture = numbers(1, 4, 6, 3)
    np.save(tmp_path / "x.npy", saved(picture))
    done = command("run", DOUBLING, "-i", tmp_path / "x.npy", "-o", tmp_path / "out", *options)
    assert done.returncode == 0, done.stderr
    assert_array_equal(np.load(tmp_path / "out" / "output_0.npy"), 2 * picture)
    assert json.loads(command("verify", DOUBLING, "-i", tmp_path / "x.npy", *options).stdout)[
        "matches"
    ]


def test_flags_that_name_other_inputs_make_one_group():
    def groups(*shapes):
        flags = [word for shape in shapes for word in ("--shape", shape)]
        return json.loads(command("inspect", SUM, *flags).stdout)["shape_groups"]

    assert groups("x0=2x3", "x1=1x3") == 1
    assert groups("x0=2x3", "x1=1x3", "x0=2x4", "x1=1x4") == 2
    assert groups("2x3", "x1=1x3") == 2
    assert tegula.Model(SUM, shapes=[{"x0": (2, 3)}, {"x1": (1, 3)}]).shape_groups == 2


@pytest.mark.parametrize(
    ("backends", "batch", "is_whole"),
    [(None, 6, True), ("cpu", 6, True), ("mcu", 6, False), (None, 70_000, False)],
)
def test_a_small_free_batch_runs_whole_on_the_host(backends, batch, is_whole):
    session = tegula.InferenceSession(DATA / "awkward" / "stored_size.tflite", backends)
    picture = numbers(batch, 4, 5, 3)
    assert_array_equal(session.run(None, {0: picture})[0], 2 * picture)
    assert (session._chooser.choose((picture.shape,)) is None) == is_whole


def test_a_package_for_the_host_keeps_them_free(tmp_path):
    session = tegula.InferenceSession(compiled(SUM, tmp_path))
    assert session.get_inputs()[0].shape == ["batch", "length"]
    for shape in ((2, 3), (0, 3), (5, 0), (1, 9)):
        assert_array_equal(
            session.run(None, {0: numbers(*shape), 1: numbers(*shape)})[0], 2 * numbers(*shape)
        )
    assert (
        "--shape" in command("compile", SUM, "-o", tmp_path / "npu.tgl", "--backends", "npu").stderr
    )
    assert "--shape" in command("split", tmp_path / "model.tgl", "-o", tmp_path / "split").stderr


def test_a_context_follows_what_is_written():
    context = tegula.Context(tegula.Model(SUM))
    for shape in ((2, 3), (1, 9)):
        for index in (0, 1):
            context.write(index, numbers(*shape))
        context.run()
        assert_array_equal(context.read(0), 2 * numbers(*shape))
