"""tegula beside Vela on Ethos-U: MACs on the NPU, estimated cycles, SRAM, weights and compile time.

Both write a TFLite file, and tegula's cycle model then reads both streams.
"""

import argparse
import re
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from vela_files import INTEGER_MODELS, MODELS, programs_in, tegula, vela


@dataclass
class Figures:
    macs: int
    cycles: int
    sram: int
    weights: int


def figures_of(path: Path) -> Figures:
    rows = [row for row in tegula("profile", path)["layers"] if row["backend"] == "npu"]
    return Figures(
        macs=sum(row["macs"] for row in rows),
        cycles=sum(row["running_cycles"] for row in rows),
        sram=tegula("inspect", path, "--backends", "npu,cpu")["npu"]["activation_bytes"],
        weights=sum(map(len, {constants for _, constants in programs_in(path)})),
    )


def export(model: Path, chip: str, path: Path, limit: int) -> Path:
    tegula("export", model, "--target", chip, "--arena-limit", limit, "-o", path)
    return path


def least_sram(model: Path, chip: str, path: Path) -> int:
    """Each refusal names the least that one of the model's programs needs."""
    limit = 16
    while True:
        try:
            return figures_of(export(model, chip, path, limit)).sram
        except RuntimeError as error:
            limit = int(re.findall(r"needs (\d+) bytes", str(error))[0])


def ratios_for(model: Path, chip: str, folder: Path) -> list[float]:
    """tegula's over Vela's. tegula gets the SRAM that Vela has taken."""
    started = time.perf_counter()
    fast_path = vela(model, chip, folder / "fast")
    vela_seconds = time.perf_counter() - started
    fast = figures_of(fast_path)
    small = figures_of(vela(model, chip, folder / "small", "--optimise", "Size"))
    least = least_sram(model, chip, folder / "own.tflite")
    limit = max(least, fast.sram)
    # An export also runs what it has written, so `compile` is timed.
    started = time.perf_counter()
    placing = ("--backends", "npu,cpu", "--target", chip, "--arena-limit", limit)
    tegula("compile", model, *placing, "-o", folder / "own.tgl")
    own_seconds = time.perf_counter() - started
    own_path = export(model, chip, folder / "own.tflite", limit)
    own = figures_of(own_path)
    own_small = figures_of(export(model, chip, own_path, max(least, small.sram)))
    return [
        own.macs / fast.macs,
        own.cycles / fast.cycles,
        own_small.cycles / small.cycles,
        least / small.sram,
        own.weights / fast.weights,
        own_seconds / vela_seconds,
    ]


def print_row(name: str, ratios: list[float]) -> None:
    print(f"| {name} |", " | ".join(f"{ratio:.2f}" for ratio in ratios), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="TFLite files in integers")
    parser.add_argument("--target", default="ethos-u55-128")
    options = parser.parse_args()
    print("| model | MACs on the NPU | cycles, for speed | cycles, for size | least SRAM ", end="")
    print("| constants | compile time |\n|---|--:|--:|--:|--:|--:|--:|")
    rows = []
    for model in options.models or [MODELS / name / "model.tflite" for name in INTEGER_MODELS]:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(ratios_for(model, options.target, Path(folder)))
        print_row(model.parent.name if model.stem == "model" else model.stem, rows[-1])
    # Where the two put other layers on the NPU, its cycles and memory say nothing.
    alike = [row for row in rows if abs(row[0] - 1) < 0.01]
    means = map(statistics.geometric_mean, zip(*alike, strict=True))
    print_row(f"geometric mean of the {len(alike)} with the same work", list(means))


if __name__ == "__main__":
    main()
