"""How the time and memory of `tegula compile` grow from a chain of 1,000 layers to 10,000."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import onnx
from builder import Builder
from chain import Chain

TEGULA = Path(__file__).resolve().parents[1] / "build/release/bin/tegula"
DEPTHS = (1_000, 10_000)
ROUNDS = 3


def convolutions(layers: int, path: Path) -> None:
    chain = Chain((1, 8, 8, 8))
    for i in range(layers):
        chain.convolve(f"conv_{i}")
    chain.save(path)


def mixture(layers: int, path: Path) -> None:
    """Splits, joins and two layers that the NPU refuses, so a partition for every three layers."""
    chain = Chain((1, 8, 8, 8))
    for i in range(layers // 5):
        chain.convolve(f"conv_{i}").swap_halves(f"left_{i}", f"right_{i}", f"joined_{i}")
        chain.through_floats(f"real_{i}", f"whole_{i}")
    chain.save(path)


def residual_blocks(layers: int, path: Path) -> None:
    b = Builder()
    x = b.input(1, 8, 8, 8)
    for _ in range(layers // 4):
        x = b.Add(x, b.Relu(b.batch_norm(b.conv(x, 8, 8), 8)))
    onnx.save(b.model(x), path)


def cost_of(model: Path, backends: str) -> tuple[float, float]:
    """Seconds and megabytes. A child of this process would report this one's peak as its own."""
    command = [TEGULA, "compile", model, "--backends", backends, "-o", model.with_suffix(".tgl")]
    start = time.perf_counter()
    result = subprocess.run(
        ["time", "-f", "%M", *map(str, command)], capture_output=True, check=True
    )
    return time.perf_counter() - start, int(result.stderr.split()[-1]) / 1000


def main() -> None:
    print("| chain | backends | 10,000 layers | time | memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for write, suffix, lists in (
            (convolutions, "tflite", ("cpu", "npu", "mcu")),
            (mixture, "tflite", ("cpu", "npu,cpu", "npu,mcu")),
            (residual_blocks, "onnx", ("cpu", "mcu")),
        ):
            models = [Path(folder) / f"{depth}.{suffix}" for depth in DEPTHS]
            for depth, model in zip(DEPTHS, models, strict=True):
                write(depth, model)
            for backends in lists:
                rounds = [[cost_of(model, backends) for model in models] for _ in range(ROUNDS)]
                seconds, megabytes = min(deep for _, deep in rounds)
                slower, larger = (
                    statistics.median(deep[i] / shallow[i] for shallow, deep in rounds)
                    for i in range(2)
                )
                name = f"{write.__name__.replace('_', ' ')}, .{suffix}"
                cost = f"{seconds:.2f} s, {megabytes:.0f} MB"
                print(
                    f"| {name} | `{backends}` | {cost} | {slower:.1f} | {larger:.1f} |", flush=True
                )


if __name__ == "__main__":
    main()
