import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tegula
from numpy.testing import assert_array_equal


def run(session, array, **options):
    return session.run(None, {"picture": array}, **options)[0]


@pytest.mark.parametrize("backends", [None, ["cpu"], ["npu", "cpu"], "reference"])
def test_gives_the_bytes_of_tensorflow_lite(demo, backends):
    for source in (demo.path, str(demo.path), demo.path.read_bytes()):
        session = tegula.InferenceSession(source, backends, threads=2)
        first = run(session, demo.input)
        run(session, np.zeros_like(demo.input))
        assert_array_equal(first, demo.output, strict=True)


def test_describes_tensors_and_picks_outputs(demo):
    session = tegula.InferenceSession(demo.path)
    (picture,), (scores,) = session.get_inputs(), session.get_outputs()
    assert (picture.name, picture.shape, picture.type) == (
        "picture",
        [1, 28, 28, 1],
        "tensor(int8)",
    )
    assert (scores.dtype, scores.scale, scores.zero_point) == (np.int8, 1 / 256, -128)
    assert_array_equal(session.run([scores.name, -1], {0: demo.input}), [demo.output] * 2)


def test_reads_any_layout_by_value(demo):
    session = tegula.InferenceSession(demo.path)
    run(session, demo.input)
    frozen = demo.input.copy()
    frozen.flags.writeable = False
    for array in (
        np.asfortranarray(demo.input),
        np.repeat(demo.input, 2, axis=2)[:, :, ::2],
        demo.input[:, ::-1].copy()[:, ::-1],
        demo.input.astype(">i4"),
        demo.input.tolist(),
        frozen,
    ):
        assert_array_equal(run(session, array), demo.output)


def test_refuses_what_it_would_have_to_reinterpret(demo):
    session = tegula.InferenceSession(demo.path)
    run(session, demo.input)
    for feed, message in [
        ({"picture": demo.input.view(np.uint8)}, "is int8, but the array is uint8"),
        ({"picture": demo.input.astype(np.float32)}, "quantize it with scale"),
        ({"picture": demo.input.astype(int) + 300}, "cannot hold"),
        ({"picture": demo.input.astype(object)}, "the array is object"),
        ({"picture": demo.input.reshape(1, 1, 28, 28)}, "'picture' 1x1x28x28, but the model takes"),
        ({"picture": demo.input[:0]}, "0x28x28x1"),
        ({"image": demo.input}, "no input named 'image'"),
        ({"picture": demo.input, 0: demo.input}, "twice"),
        ({}, "lacks input 'picture'"),
        (None, "must be a dict"),
    ]:
        with pytest.raises(tegula.ArgumentError, match=message):
            session.run(None, feed)
    with pytest.raises(ValueError, match="no output named 'absent'"):
        session.run(["absent"], {"picture": demo.input})
    with pytest.raises(tegula.Error, match="cannot read absent"):
        tegula.InferenceSession("absent")


def test_the_arrays_choose_the_shape_group_and_the_batch(demo):
    shapes = [(1, 40, 40, 1), {"picture": (1, 28, 28, 1)}]
    session = tegula.InferenceSession(demo.path, shapes=shapes, max_batch=3)
    large = np.random.default_rng(0).integers(-128, 128, shapes[0], np.int8)
    alone = tegula.InferenceSession(demo.path, "reference", shapes="1x40x40x1")
    assert session.get_inputs(1)[0].shape == [1, 28, 28, 1]
    for batch in (1, 3, 2):
        assert_array_equal(run(session, large), run(alone, large))
        assert_array_equal(run(session, demo.input.repeat(batch, 0)), demo.output.repeat(batch, 0))
    with pytest.raises(tegula.ArgumentError, match="max_batch=4"):
        run(session, demo.input.repeat(4, 0))


def test_threads_share_one_session(demo):
    session = tegula.InferenceSession(demo.path)
    inputs = [demo.input, np.zeros_like(demo.input)] * 100
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda array: run(session, array), inputs))
    assert [np.array_equal(result, demo.output) for result in results] == [True, False] * 100


def test_a_request_releases_the_gil_and_can_be_stopped_or_time_out(demo):
    device = tegula.add_npu()
    session = tegula.InferenceSession(demo.path, device=device, max_batch=20_000)
    endless = demo.input.repeat(20_000, 0)
    called = threading.Event()
    future = session.run_async(None, {"picture": endless}, lambda _: called.set())
    while tegula.devices()[device].active_requests == 0 and not future.done():
        time.sleep(0.001)
    session.stop()
    assert isinstance(future.exception(), tegula.RequestStopped) and called.wait(60)
    with pytest.raises(TimeoutError):
        run(session, endless, timeout=0.005, priority="high")
    assert_array_equal(session.run_async(None, {"picture": demo.input}).result()[0], demo.output)


def test_profiles(demo):
    session = tegula.InferenceSession(demo.path, ["npu"], target="npu2")
    layers, instructions = session.profile(), session.profile({0: demo.input}, by="instruction")
    assert layers["target"] == "npu2"
    assert layers["layers"][1]["macs"] == 28 * 28 * 9 * 16
    cycles = sum(row["running_cycles"] for row in instructions["instructions"])
    assert cycles == layers["total"]["running_cycles"] > 0


def test_the_example_and_the_command_line(demo):
    example = [demo.root / "examples" / "run_and_profile.py", demo.path, demo.golden_path]
    printed = subprocess.check_output([sys.executable, *example], text=True)
    assert printed.startswith(f"class {demo.output.argmax()}\n")
    version = subprocess.check_output([sys.executable, "-m", "tegula", "--version"], text=True)
    assert version == f"tegula {tegula.__version__}\n"
