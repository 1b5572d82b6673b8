"""Peak memory and the time to the first result, beside ONNX Runtime.

Arguments are folders of NAME/model.onnx with inputs in NAME/case0/input_N.npy. Each measurement is
a new process with one thread, and the two runtimes take turns. The files are in the page cache.
"""

import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

ROUNDS = 5
MOST_SHAPES = 32


def measure(runtime: str, folder: Path, shape_count: int) -> None:
    """In the child. With a count, each shape is a shorter prefix of the inputs' second axis."""
    arrays = [np.load(path) for path in sorted(folder.glob("case0/input_*.npy"))]
    feeds = [[a[:, : a.shape[1] - i].copy() for a in arrays] for i in range(shape_count)]
    session: Any
    if runtime == "tegula":
        import tegula

        start = time.perf_counter()
        shapes = [",".join("x".join(map(str, a.shape)) for a in feed) for feed in feeds]
        session = tegula.InferenceSession(folder / "model.onnx", shapes=shapes)
    else:
        import onnxruntime

        start = time.perf_counter()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    names = [port.name for port in session.get_inputs()]
    times = []
    for feed in feeds:
        session.run(None, dict(zip(names, feed, strict=True)))
        times.append(time.perf_counter() - start)
    kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(json.dumps([int(kibibytes) / 1024, 1000 * times[0]]))


def medians(folder: Path, subjects: list[tuple[str, int]]) -> list[list[float]]:
    def once(runtime: str, shape_count: int) -> Any:
        command = [sys.executable, __file__, "--child", runtime, str(folder), str(shape_count)]
        return json.loads(subprocess.check_output(command))

    rounds = [[once(*subject) for subject in subjects] for _ in range(ROUNDS)]
    return [
        list(map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)
    ]


def main(roots: list[str]) -> None:
    print("| model | peak MiB | ONNX Runtime | first result, ms | ONNX Runtime | 32 lengths, MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    for folder in (
        path.parent for root in roots for path in sorted(Path(root).glob("*/model.onnx"))
    ):
        first = np.load(folder / "case0" / "input_0.npy")
        is_text = first.dtype == np.int64 and first.ndim == 2 and first.shape[1] >= MOST_SHAPES
        subjects = [("tegula", 1), ("onnxruntime", 1)] + [("tegula", MOST_SHAPES)] * is_text
        ours, theirs, *many = medians(folder, subjects)
        cells = [f"{x:.0f}" for x in (ours[0], theirs[0], ours[1], theirs[1])]
        print(
            f"| {folder.name} | {' | '.join(cells)} | {f'{many[0][0]:.0f}' if many else ''} |",
            flush=True,
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        measure(sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
    else:
        main(sys.argv[1:])
