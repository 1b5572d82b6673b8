"""Sessions beside what else happens to a process: forks, signals and idle time."""

import multiprocessing
import os
import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import tegula
from numpy.testing import assert_array_equal

# Later versions of Python warn of any fork beside threads.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

BATCH = 20_000


def in_child(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@contextmanager
def signalled_in_a_request(device, number, handler, requests=1):
    """Sends the signal once the device has so many requests."""

    def send():
        while tegula.devices()[device].active_requests < requests:
            time.sleep(0.001)
        os.kill(os.getpid(), number)

    earlier = signal.signal(number, handler)
    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    try:
        yield
    finally:
        sender.join(60)
        signal.signal(number, earlier)


@contextmanager
def interrupted(device, requests=1):
    """Ctrl-C must stop the request, and not be noticed only after it has completed."""
    before = tegula.devices()[device].stopped_requests
    with (
        signalled_in_a_request(device, signal.SIGINT, signal.default_int_handler, requests),
        pytest.raises(KeyboardInterrupt),
    ):
        yield
    assert tegula.devices()[device].stopped_requests == before + 1


@contextmanager
def occupied_npu(demo):
    device = tegula.add_npu()
    hog = tegula.InferenceSession(demo.path, device=device, max_batch=BATCH)
    future = hog.run_async(None, {0: demo.input.repeat(BATCH, 0)})
    while tegula.devices()[device].active_requests == 0:
        time.sleep(0.001)
    try:
        yield device
    finally:
        hog.stop()
        assert isinstance(future.exception(), tegula.RequestStopped)


def test_a_session_with_threads_works_in_a_child_and_a_grandchild(demo):
    sessions = [tegula.InferenceSession(demo.path, threads=2)]

    def use():
        assert_array_equal(sessions[0].run(None, {0: demo.input})[0], demo.output)
        assert_array_equal(sessions[0].run_async(None, {0: demo.input}).result()[0], demo.output)

    def child():
        use()
        in_child(use)
        sessions.clear()

    use()
    in_child(sessions.clear)
    in_child(child)
    use()


def test_a_child_has_the_npu_that_its_parent_is_using(demo):
    with occupied_npu(demo) as device:
        session = tegula.InferenceSession(demo.path, device=device)
        in_child(lambda: assert_array_equal(session.run(None, {0: demo.input})[0], demo.output))


@pytest.mark.parametrize("backend", ["cpu", "reference", "npu"])
def test_ctrl_c_stops_a_run_and_the_session_goes_on(demo, backend):
    session = tegula.InferenceSession(demo.path, backend, threads=2, max_batch=BATCH)
    many = demo.input.repeat(BATCH, 0)
    with interrupted(session.model.device):
        session.run(None, {0: many})
    assert_array_equal(session.run(None, {0: demo.input})[0], demo.output)


def test_ctrl_c_stops_a_context_that_waits_and_leaves_its_state(demo):
    with occupied_npu(demo) as device:
        model = tegula.Model(demo.root / "tests/data/awkward/running_sum.tflite", device=device)
        context = tegula.Context(model)
        (tensor,) = model.get_inputs()
        ones = np.ones(tensor.shape, tensor.dtype)
        context.write(0, ones)
        with interrupted(device, requests=2):
            context.run()
    context.run()
    assert_array_equal(context.read(0), 10 + ones)  # The sum starts at 10.


def test_a_handler_that_does_not_raise_lets_the_run_finish(demo):
    session = tegula.InferenceSession(demo.path, threads=2, max_batch=BATCH)
    active = []

    def handler(*_):
        active.append(tegula.devices()[0].active_requests)

    with signalled_in_a_request(0, signal.SIGINT, handler):
        (scores,) = session.run(None, {0: demo.input.repeat(BATCH, 0)})
    assert active == [1]
    assert_array_equal(scores, demo.output.repeat(BATCH, 0))


def test_a_handler_may_raise_its_own_exception_or_fork(demo):
    session = tegula.InferenceSession(demo.path, threads=2, max_batch=BATCH)

    def handler(*_):
        in_child(lambda: assert_array_equal(session.run(None, {0: demo.input})[0], demo.output))
        raise LookupError("mine")

    with signalled_in_a_request(0, signal.SIGUSR1, handler), pytest.raises(LookupError):
        session.run(None, {0: demo.input.repeat(BATCH, 0)})


def test_workers_use_no_processor_time_between_runs(demo):
    def seconds_of(threads):
        stats = (Path(f"/proc/self/task/{thread}/schedstat").read_text() for thread in threads)
        return sum(int(text.split()[0]) for text in stats) / 1e9

    others = set(os.listdir("/proc/self/task"))
    session = tegula.InferenceSession(demo.path, threads=2)
    workers = set(os.listdir("/proc/self/task")) - others
    for _ in range(10):
        session.run(None, {0: demo.input})
        time.sleep(0.05)
    assert seconds_of(workers) < 0.01
