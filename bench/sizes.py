"""What free sizes and long loops cost, on one thread. The argument is a text encoder in ONNX."""

import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tegula
from builder import Builder

ROUNDS = 5
RANDOM = np.random.default_rng(0)


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def interleaved(*calls: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    times = [[seconds(call) for call in calls] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def session_of(runtime: Any, model: Path | bytes) -> Any:
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    return runtime.InferenceSession(model, options)


def sentence(session: Any, length: int) -> dict[str, Any]:
    kinds = {"input_ids": RANDOM.integers(1000, 9000, (1, length))}
    return {
        port.name: kinds.get(port.name, np.full((1, length), int("mask" in port.name)))
        for port in session.get_inputs()
    }


def sentences(model: Path) -> None:
    session = session_of(tegula, model)
    feeds = [sentence(session, int(n)) for n in RANDOM.integers(3, 129, 1000)]

    def from_cold(runtime: Any) -> None:
        cold = session_of(runtime, model)
        for feed in feeds:
            cold.run(None, feed)

    ours, theirs = interleaved(lambda: from_cold(tegula), lambda: from_cold(onnxruntime), rounds=3)
    print(f"1,000 sentences from a cold session: {ours:.2f} s; ONNX Runtime {theirs:.2f} s")
    session.run(None, sentence(session, 128))
    extra = []
    for length in RANDOM.permutation(np.arange(3, 128)):
        feed = sentence(session, length)
        first, again = (seconds(lambda own=feed: session.run(None, own)) for _ in range(2))  # type: ignore[misc]
        extra.append(1000 * (first - again))
    print(f"a new length: {statistics.median(extra):.1f} ms more; at worst {max(extra):.1f} ms")


def perceptron(*first_sizes: int | str) -> bytes:
    b = Builder()
    x = b.input(*[1] * len(first_sizes), 256)
    for depth, width in ((256, 512), (512, 512), (512, 10)):
        x = b.Relu(b.dense(x, depth, width))
    model = b.model(x)
    for own, size in zip(
        model.graph.input[0].type.tensor_type.shape.dim, first_sizes, strict=False
    ):
        setattr(own, "dim_param" if isinstance(size, str) else "dim_value", size)
    return bytes(model.SerializeToString())


def batches() -> None:
    feed = {"x0": RANDOM.random((128, 256), np.float32)}
    free, fixed = (session_of(tegula, perceptron(batch)) for batch in ("batch", 128))
    ours = interleaved(lambda: free.run(None, feed), lambda: fixed.run(None, feed), rounds=500)
    print(f"a free batch of 128: {ours[0] / ours[1]:.2f} of a fixed one's time")


def many_sizes() -> None:
    session, marks = session_of(tegula, perceptron("batch", "length")), []
    for count, size in enumerate(RANDOM.permutation(10_000), 1):
        session.run(None, {"x0": np.zeros((size % 20 + 1, size // 20 + 1, 256), np.float32)})
        if count in (1000, 10_000):
            kibibytes = re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]
            marks.append(f"{int(kibibytes) / 1024:.0f} MiB after {count:,}")
    print("memory over different sizes: " + ", ".join(marks))


def recurrence(steps: int) -> bytes:
    b = Builder()
    weights = (b.weights(1, 256, depth, spread=0.1) for depth in (32, 64))
    return bytes(
        b.model(b.LSTM(b.input(steps, 1, 32), *weights, hidden_size=64)).SerializeToString()
    )


def loops() -> None:
    short, long = recurrence(8), recurrence(8000)
    times = interleaved(
        lambda: session_of(tegula, short), lambda: session_of(tegula, long), rounds=50
    )
    print(
        f"loading an LSTM: {1000 * times[0]:.2f} ms for 8 steps, {1000 * times[1]:.2f} ms for 8,000"
    )


if __name__ == "__main__":
    many_sizes()
    batches()
    loops()
    for path in sys.argv[1:]:
        sentences(Path(path))
