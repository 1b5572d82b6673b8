"""Splits models for a microcontroller, and runs them under QEMU: arena, code and instructions.

Beside each arena stands the least that TFLite Micro runs the model in. Each argument is a TFLite
file, or a folder of NAME/model.tflite, of which the MLPerf Tiny models are taken.
"""

import json
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tflite_micro.python.tflite_micro import runtime

ROOT = Path(__file__).resolve().parents[1]
TEGULA = ROOT / "build" / "release" / "bin" / "tegula"
BOARDS = {"M4": "mps2-an386", "M55": "mps3-an547"}
MLPERF_TINY = ["mlperf_ad", "mlperf_sww", "mlperf_kws", "mlperf_ic", "mlperf_vww"]
LARGEST_ARENA = 1 << 26


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def invoke_on_tflm(model: Path, arena_bytes: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    runtime.Interpreter.from_file(str(model), arena_size=arena_bytes).invoke()


def runs_on_tflm(model: Path, arena_bytes: int) -> bool:
    """In a process of its own, since an arena that is too small may abort it."""
    context = multiprocessing.get_context("fork")
    process = context.Process(target=invoke_on_tflm, args=(model, arena_bytes))
    process.start()
    process.join()
    return process.exitcode == 0


def least_tflm_arena(model: Path) -> int | None:
    too_small, enough = 0, LARGEST_ARENA
    if not runs_on_tflm(model, enough):
        return None
    while enough - too_small > 1:
        middle = (too_small + enough) // 2
        if runs_on_tflm(model, middle):
            enough = middle
        else:
            too_small = middle
    return enough


def figure(pattern: str, text: str) -> int:
    return int(re.findall(pattern, text)[0])


def measure(model: Path, folder: Path) -> list[str]:
    split = output_of(TEGULA, "split", model, "--backends", "mcu", "-o", folder, "--json")
    manifest = json.loads(split)
    macs = sum(layer["macs"] for layer in manifest["layers"])
    peer = least_tflm_arena(model)
    cells = [f"{manifest['arena_bytes']:,}", f"{peer:,}" if peer else "refused"]
    cells.append(f"{manifest['constant_bytes']:,}")
    for board in BOARDS.values():
        printed = output_of("make", "-s", "-C", folder, "run", f"BOARD={board}")
        sections = output_of("arm-none-eabi-size", "-A", folder / "build" / board / "example")
        instructions = figure(r"instructions: (\d+)", printed)
        cells.append(format(figure(r"\.text +(\d+)", sections), ","))
        cells.append(format(figure(r"stack: (\d+)", printed), ","))
        cells.append(f"{instructions / macs:.2f}" if macs else "")
    return cells


def models_in(path: Path) -> dict[str, Path]:
    if path.is_dir():
        return {name: path / name / "model.tflite" for name in MLPERF_TINY}
    return {path.parent.name if path.stem == "model" else path.stem: path}


def main() -> None:
    real_models = ROOT.parent / "shared" / "models"
    default = real_models if real_models.is_dir() else ROOT / "demo" / "fashion_int8.tflite"
    paths = [Path(name) for name in sys.argv[1:]] or [default]
    columns = ["model", "arena", "TFLite Micro's arena", "constants"]
    for core in BOARDS:
        columns += [f"{core} code", f"{core} stack", f"{core} instructions/MAC"]
    print("| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1), flush=True)
    for path in paths:
        for name, model in models_in(path).items():
            with tempfile.TemporaryDirectory() as folder:
                print("| " + " | ".join([name, *measure(model, Path(folder))]) + " |", flush=True)


if __name__ == "__main__":
    main()
