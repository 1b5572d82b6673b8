"""Times single layers beside ONNX Runtime and OpenVINO, and lists those that fare worst."""

import argparse
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import onnx
import runtimes
from layer_cases import LayerBuilder, all_cases
from race import reply

RUNTIMES = ("tegula", "ONNX Runtime", "OpenVINO")
ROUNDS = 5
TURN_SECONDS = 0.004

Workers = dict[str, "subprocess.Popen[str]"]


def serve(runtime: str, threads: int) -> None:
    """A line names a model to load, or is empty to ask for a turn. Starting once saves minutes."""
    load, run = runtimes.RUNTIMES[runtime](), None
    for line in map(str.strip, sys.stdin):
        try:
            if line:
                run = load(line, threads, dict(np.load(Path(line).with_suffix(".npz"))))
            assert run is not None
            print(runtimes.median_seconds(run, TURN_SECONDS, TURN_SECONDS / 2), flush=True)
        except Exception:
            if runtime == "tegula":
                raise
            print("inf", flush=True)


def ask(worker: "subprocess.Popen[str]", line: object = "") -> float:
    worker.send_signal(signal.SIGCONT)
    print(line, file=worker.stdin, flush=True)
    return float(reply(worker))


def start(stack: ExitStack, threads: int) -> Workers:
    workers = {}
    for name in RUNTIMES:
        workers[name] = subprocess.Popen(
            [sys.executable, __file__, "--serve", name, "--threads", str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if name == "tegula" else subprocess.DEVNULL,
            text=True,
        )
        stack.enter_context(workers[name])
        stack.callback(workers[name].kill)
    return workers


def compare(workers: Workers, model: Path) -> tuple[float, float, str]:
    """The ratio to the fastest peer, tegula's seconds, and that peer."""
    able = [name for name, worker in workers.items() if np.isfinite(ask(worker, model))]
    turns = [{name: ask(workers[name]) for name in able} for _ in range(ROUNDS)]
    ratio, peer = min(
        (statistics.median(turn[name] / turn["tegula"] for turn in turns), name)
        for name in able[1:]
    )
    return ratio, statistics.median(turn["tegula"] for turn in turns), peer


def sweep(threads: int, only: str, shown: int) -> None:
    rows = []
    with ExitStack() as stack:
        model = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "layer.onnx"
        workers = start(stack, threads)
        for case in all_cases():
            for kind in ("float32", "int8") if case.has_bytes else ("float32",):
                if re.search(only, name := f"{case.name}, {kind}"):
                    b = LayerBuilder(kind == "int8")
                    onnx.save(b.model(b.result(case.build(b))), model)
                    np.savez(model.with_suffix(".npz"), **b.inputs)
                    rows.append((*compare(workers, model), name))
    mean = statistics.geometric_mean(min(row[0], runtimes.MOST_COUNTED_RATIO) for row in rows)
    print(f"\n{len(rows)} layers on {threads} thread(s): a geometric mean of {mean:.2f},", end=" ")
    print(f"and {sum(row[0] < 0.5 for row in rows)} below 0.5\n")
    print("| layer | ms | peer | ratio |\n|---|--:|---|--:|")
    for ratio, seconds, peer, name in sorted(rows)[:shown]:
        print(f"| {name} | {1000 * seconds:#.3g} | {peer} | {ratio:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the layers' names")
    parser.add_argument("--worst", type=int, default=15, help="how many layers to list")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for threads in arguments.threads:
        if arguments.serve:
            return serve(arguments.serve, threads)
        sweep(threads, arguments.only, arguments.worst)


if __name__ == "__main__":
    main()
