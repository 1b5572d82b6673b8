"""Loads one model in one runtime, and times it whenever a line on stdin asks.

Arguments: the runtime, the model, a thread count, and an .npz file of inputs in the model's order.
"""

import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feed = dict[str, NDArray[Any]]
Run = Callable[[], object]
Load = Callable[[str, int, Feed], Run]

WARM_UP_SECONDS = 0.02
# A larger ratio is a fault of the peer's, and would carry a mean.
MOST_COUNTED_RATIO = 3


# Each of these imports a runtime. A run takes NumPy arrays and gives new ones.
def tegula() -> Load:
    from tegula import InferenceSession

    def load(path: str, threads: int, feed: Feed) -> Run:
        shapes = [{name: x.shape for name, x in feed.items()}] if path.endswith(".onnx") else []
        session = InferenceSession(path, threads=threads, shapes=shapes)
        return lambda: session.run(None, feed)

    return load


def litert() -> Load:
    from ai_edge_litert.interpreter import Interpreter

    def load(path: str, threads: int, feed: Feed) -> Run:
        interpreter = Interpreter(model_path=path, num_threads=threads)
        interpreter.allocate_tensors()
        slots = [each["index"] for each in interpreter.get_input_details()]
        inputs = list(zip(slots, feed.values(), strict=True))
        outputs = [each["index"] for each in interpreter.get_output_details()]

        def run() -> object:
            for index, values in inputs:
                interpreter.set_tensor(index, values)
            interpreter.invoke()
            return [interpreter.get_tensor(index) for index in outputs]

        return run

    return load


def onnx_runtime() -> Load:
    import onnxruntime

    def load(path: str, threads: int, feed: Feed) -> Run:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.add_session_config_entry("session.qdqisint8allowed", "1")
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        return lambda: session.run(None, feed)

    return load


def openvino() -> Load:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    from openvino import Core

    def load(path: str, threads: int, feed: Feed) -> Run:
        core, inputs = Core(), list(feed.values())
        model = core.read_model(path)
        model.reshape({i: list(x.shape) for i, x in enumerate(inputs)})
        options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
        request = core.compile_model(model, "CPU", options).create_infer_request()
        return lambda: request.infer(inputs, share_inputs=True)

    return load


RUNTIMES = {"tegula": tegula, "LiteRT": litert, "ONNX Runtime": onnx_runtime, "OpenVINO": openvino}


def status_bytes(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found is not None
    return 1024 * int(found[1])


def median_seconds(run: Run, seconds: float, warm_up: float = WARM_UP_SECONDS) -> float:
    warm = time.perf_counter() + warm_up
    while time.perf_counter() < warm:
        run()
    times: list[float] = []
    while not times or time.perf_counter() < warm + seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def move_to_core(turn: int) -> None:
    """A virtual machine's cores differ in speed, so all runtimes start a round on the same one."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cores[turn % len(cores)]})
    os.sched_setaffinity(0, cores)


def main(runtime: str, path: str, threads: str, inputs: str) -> None:
    feed = dict(np.load(inputs))
    without_runtime = status_bytes("VmRSS")
    load = RUNTIMES[runtime]()
    start = time.perf_counter()
    run = load(path, int(threads), feed)
    load_seconds = time.perf_counter() - start
    run()
    run()
    print(json.dumps([load_seconds, status_bytes("VmHWM") - without_runtime]), flush=True)
    for turn, line in enumerate(sys.stdin):
        move_to_core(turn)
        print(median_seconds(run, float(line)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
