"""What more threads cost where they cannot help: on too few cores, on busy ones, and between runs.

Arguments are models, or folders of NAME/model.*. Each figure is a ratio to one thread under the
same conditions. The two take turns, so that both meet the same noise.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import tegula

ROOT = Path(__file__).parents[1]
SUFFIXES = (".tflite", ".circle", ".onnx", ".xml", ".tgl")
ROUNDS = 9
# Many time slices, so that a turn has its share of the stalls.
TURN_SECONDS = 0.25
RUNS_A_SECOND = 20
# Between turns, so that no thread of one is still spinning in the next.
PAUSE_SECONDS = 0.03

Run = Callable[[], object]


def runner(model: Path, threads: int) -> Run:
    session = tegula.InferenceSession(model, threads=threads)
    random = np.random.default_rng(0)
    feed = {
        t.name: random.uniform(0, 127 if t.dtype.itemsize == 1 else 1, t.shape).astype(t.dtype)
        for t in session.get_inputs()
    }
    session.run(None, feed)
    return lambda: session.run(None, feed)


def mean_seconds(run: Run) -> float:
    """A median would hide the runs that stall."""
    start, runs = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < TURN_SECONDS:
        run()
        runs += 1
    return elapsed / runs


def processor_seconds(run: Run) -> float:
    start = time.process_time()
    for _ in range(round(TURN_SECONDS * RUNS_A_SECOND)):
        next_run = time.perf_counter() + 1 / RUNS_A_SECOND
        run()
        time.sleep(max(next_run - time.perf_counter(), PAUSE_SECONDS))
    return time.process_time() - start


def ratio(measure: Callable[[Run], float], many: Run, one: Run) -> float:
    def turn(run: Run) -> float:
        time.sleep(PAUSE_SECONDS)
        return measure(run)

    return statistics.median(turn(many) / turn(one) for _ in range(ROUNDS))


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Pins every thread of the process, as `taskset -a` does."""

    def pin(cores: set[int]) -> None:
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), cores)

    before = os.sched_getaffinity(0)
    pin(set(sorted(before)[:count]))
    try:
        yield
    finally:
        pin(before)


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.callback(stack.enter_context(process).kill)
        yield


def ratios(model: Path) -> list[float]:
    one, two, eight = (runner(model, threads) for threads in (1, 2, 8))
    with on_cores(1):
        found = [ratio(mean_seconds, many, one) for many in (runner(model, 8), eight)]
    with on_cores(2):
        with busy_processes(2):
            found.append(ratio(mean_seconds, two, one))
        return [*found, ratio(processor_seconds, two, one), ratio(mean_seconds, two, one)]


def main() -> None:
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("error: this needs two cores")
    paths = [Path(word) for word in sys.argv[1:]] or sorted(ROOT.glob("demo/*.tflite"))
    models = [file for p in paths for file in (sorted(p.glob("*/model.*")) if p.is_dir() else [p])]
    print(
        "| model | 8 threads, one core | the same, pinned later | 2 threads, busy cores "
        f"| processor time at {RUNS_A_SECOND} runs a second | 2 threads, idle cores |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for model in (model for model in models if model.suffix in SUFFIXES):
        name = model.parent.name if model.stem == "model" else model.stem
        print(f"| {name} | {' | '.join(f'{r:.2f}' for r in ratios(model))} |", flush=True)


if __name__ == "__main__":
    main()
