"""What the C API and Python add to a run, and the time to load beside LiteRT's.

Arguments are TFLite files, or folders that hold NAME/model.tflite.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tegula
from ai_edge_litert.interpreter import Interpreter
from litert_models import TEGULA, find_models, for_litert, one_layer_model

LOAD_ROUNDS = 41
CALLS = 20_000


def seconds_of(call: Callable[[], object]) -> float:
    """What the call returns is destroyed after the clock has stopped."""
    start = time.perf_counter()
    kept = call()
    took = time.perf_counter() - start
    del kept
    return took


def compiled(model: bytes, folder: Path) -> tuple[str, str] | None:
    source, package = folder / "model.tflite", folder / "model.tgl"
    source.write_bytes(model)
    done = subprocess.run([TEGULA, "compile", source, "-o", package], capture_output=True)
    return (str(source), str(package)) if done.returncode == 0 else None


def print_call_costs(package: str) -> None:
    printed = subprocess.check_output([TEGULA.with_name("tegula_call_cost"), package])
    bare, through_c = (float(word) / 1000 for word in printed.split())
    session = tegula.InferenceSession(package)
    feed = {tensor.name: np.zeros(tensor.shape, tensor.dtype) for tensor in session.get_inputs()}

    def calls() -> None:
        for _ in range(CALLS):
            session.run(None, feed)

    python = 1e6 * statistics.median(seconds_of(calls) for _ in range(21)) / CALLS
    print(f"The kernel alone takes {bare:.3f} us.")
    print(f"The C API adds {through_c - bare:.3f} us, and Python {python - bare:.2f} us.")


def load_times(source: str, package: str) -> tuple[float, float]:
    def litert() -> Interpreter:
        interpreter = Interpreter(model_path=source, num_threads=1)
        interpreter.allocate_tensors()
        return interpreter

    rounds = [
        (seconds_of(lambda: tegula.InferenceSession(package)), seconds_of(litert))
        for _ in range(LOAD_ROUNDS)
    ]
    ours, theirs = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    return ours, theirs


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        smallest = compiled(one_layer_model(), Path(folder))
        assert smallest is not None
        print_call_costs(smallest[1])
        print("\n| model | tegula loads, ms | LiteRT loads, ms | ratio |\n|---|--:|--:|--:|")
        for name, path in find_models(sys.argv[1:]).items():
            if paths := compiled(for_litert(path), Path(folder)):
                ours, theirs = load_times(*paths)
                print(f"| {name} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
