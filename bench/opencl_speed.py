"""Times the opencl backend beside LiteRT on all cores and beside CLBlast, taking turns.

The argument is a TFLite file.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import clblast
from ai_edge_litert import schema_py_generated as schema
from litert_models import ROOT, TEGULA, empty_model, for_litert, litert_ms, serialized

ROUNDS = 7
TUNING_SECONDS = 60
MATRIX_SIZE = 1024


def bench(model: Path, runs: int) -> dict[str, float]:
    command = [str(TEGULA), "bench", str(model), "--backends=opencl", f"--runs={runs}", "--json"]
    return dict(json.loads(subprocess.check_output(command)))


def tune(model: Path) -> None:
    command = [str(TEGULA), "tune", str(model), f"--seconds={TUNING_SECONDS}", "--json"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def matmul_model() -> bytes:
    model = schema.ModelT.InitFromPackedBuf(empty_model(), 0)
    graph, operator = model.subgraphs[0], schema.OperatorT()
    graph.tensors = [schema.TensorT() for _ in "abc"]
    for name, tensor in zip("abc", graph.tensors, strict=True):
        tensor.name, tensor.shape = name, [MATRIX_SIZE, MATRIX_SIZE]
    graph.inputs, graph.outputs = operator.inputs, operator.outputs = [0, 1], [2]
    graph.operators, model.operatorCodes = [operator], [schema.OperatorCodeT()]
    model.operatorCodes[0].builtinCode = schema.BuiltinOperator.BATCH_MATMUL
    return serialized(model)


def compare(job: str, model: Path, runs: int, peer: str, peer_ms: Callable[[], float]) -> None:
    rounds = [(bench(model, runs)["median_ms"], peer_ms()) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"| {job} | {ours:.1f} | {peer} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


def seconds_to_first_result(model: Path) -> float:
    start = time.perf_counter()
    bench(model, 1)
    return time.perf_counter() - start


def main(scratch: Path) -> None:
    usual = ROOT.parent / "shared" / "models" / "mobilenet_v2_int8" / "model.tflite"
    default = usual if usual.exists() else ROOT / "demo" / "fashion_int8.tflite"
    model = Path(sys.argv[1]) if sys.argv[1:] else default
    os.environ["TEGULA_CACHE_DIR"] = str(scratch / "tegula")
    os.environ["POCL_CACHE_DIR"] = str(scratch / "pocl")
    first, second = seconds_to_first_result(model), seconds_to_first_result(model)
    print(f"{model} takes {first:.1f} s to a result with empty caches, then {second:.2f} s.")
    untuned = bench(model, 50)["median_ms"]
    tune(model)
    print(f"It runs in {untuned:.1f} ms before it is tuned.\n")

    print("| workload | tegula ms | peer | peer ms | ratio |\n|---|--:|---|--:|--:|")
    cores = len(os.sched_getaffinity(0))
    compare(
        "the model, tuned",
        model,
        20,
        f"LiteRT, {cores} threads",
        lambda: litert_ms(for_litert(model), cores, 20),
    )
    (scratch / "matmul.tflite").write_bytes(matmul_model())
    product = clblast.square_product(MATRIX_SIZE)
    product()
    compare(
        f"float32 matrices of {MATRIX_SIZE}x{MATRIX_SIZE}",
        scratch / "matmul.tflite",
        5,
        "CLBlast",
        lambda: 1000 * statistics.median(timeit.repeat(product, repeat=5, number=1)),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
