"""A stream has one history. The model starts at 10, and each run adds its chunk."""

import os
import threading

import numpy as np
import pytest
import tegula
from packages import DATA

MODEL = DATA / "awkward" / "running_sum_of_chunks.tflite"


def ones(count):
    return {0: np.ones(count, np.float32)}


def add(session, count):
    return session.run(None, ones(count))[0].item()


def test_a_profile_leaves_the_state_alone():
    session = tegula.InferenceSession(MODEL)
    assert add(session, 1) == 11
    session.profile(ones(1))
    assert add(session, 1) == 12


@pytest.mark.parametrize("backends", ["cpu", "mcu,cpu", "opencl,cpu"])
@pytest.mark.parametrize("shapes", [["4", "2"], ["2"], []], ids=str)
def test_chunks_of_any_size_share_one_history(shapes, backends):
    session = tegula.InferenceSession(MODEL, backends, shapes=shapes)
    for _ in range(2):
        assert [add(session, count) for count in (4, 4, 2, 4)] == [14, 18, 20, 24]
        session.reset_state()


def test_a_context_has_one_history_too():
    context = tegula.Context(tegula.Model(MODEL, shapes=["4", "2"]))
    sums = []
    for count in (4, 4, 2, 4):
        context.write(0, np.ones(count))
        context.run()
        sums.append(context.read(0).item())
    assert sums == [14, 18, 20, 24]


def test_requests_run_and_call_back_in_the_order_sent():
    session = tegula.InferenceSession(MODEL)
    gate, called = threading.Event(), []
    # The rest pile up behind the first one's callback.
    session.run_async(None, ones(1), lambda _: gate.wait(60))
    futures = [session.run_async(None, ones(1), called.append) for _ in range(300)]
    assert futures.pop(100).cancel()
    called.clear()
    gate.set()
    assert add(session, 1) == 311
    assert [future.result()[0].item() for future in futures] == list(range(12, 311))
    session.run_async(None, ones(1)).result()
    assert called == futures


def test_a_callback_may_run_the_session():
    session = tegula.InferenceSession(MODEL)
    sums, done = [], threading.Event()
    session.run_async(None, ones(1), lambda _: (sums.append(add(session, 1)), done.set()))
    assert done.wait(60) and sums == [12]


def test_a_forked_child_carries_the_stream_on():
    session = tegula.InferenceSession(MODEL)
    session.run_async(None, ones(1)).result()
    if (child := os.fork()) == 0:
        try:
            os._exit(int(session.run_async(None, ones(1)).result(60)[0].item()))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 12
