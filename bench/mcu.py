"""Splits models for a microcontroller, and runs them under QEMU: arena, code and instructions.

Beside each arena stands the least that TFLite Micro runs the model in. Each argument is a TFLite
file, or a folder of NAME/model.tflite, of which the models of the docs are taken.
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
BOARDS = {
    "M55": ["BOARD=mps3-an547"],
    "M3": ["BOARD=mps2-an385"],
    "M0+": ["BOARD=mps2-an385", "CFLAGS=-O2 -mcpu=cortex-m0plus"],
    "RV32": ["BOARD=virt-rv32"],
}
# Each is a name, and options for its split.
IN_THE_DOCS = [
    *(f"mlperf_{name}" for name in ("ad", "sww", "kws", "ic", "vww", "ic_float")),
    "ds_cnn_int16",
    "mnist_lstm",
    "mobilenet_v2_int8",
    "mobilenet_v2_int8 --arena-limit 256K",
]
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


def millions_of_instructions(printed: str) -> str:
    count = figure(r"instructions: (\d+)", printed) / 1e6
    return f"{count:,.0f}" if count >= 100 else f"{count:#.3g}"


def measure(model: Path, options: list[str], folder: Path) -> list[str]:
    split = output_of(TEGULA, "split", model, "--backends=mcu", *options, "-o", folder, "--json")
    manifest = json.loads(split)
    peer = least_tflm_arena(model)
    run = ["make", "-s", "-C", str(folder), "run"]
    on_m4 = output_of(*run, "BOARD=mps2-an386")
    sections = output_of("arm-none-eabi-size", "-A", folder / "build/mps2-an386/example")
    return [
        f"{manifest['arena_bytes']:,}",
        f"{peer:,}" if peer else "refused",
        f"{manifest['constant_bytes']:,}",
        format(figure(r"\.text +(\d+)", sections), ","),
        format(figure(r"stack: (\d+)", on_m4), ","),
        millions_of_instructions(on_m4),
        *(millions_of_instructions(output_of(*run, *board)) for board in BOARDS.values()),
    ]


def models_in(path: Path) -> dict[str, tuple[Path, list[str]]]:
    if path.is_dir():
        return {
            row: (path / row.split()[0] / "model.tflite", row.split()[1:]) for row in IN_THE_DOCS
        }
    return {path.parent.name if path.stem == "model" else path.stem: (path, [])}


def main() -> None:
    real_models = ROOT.parent / "shared" / "models"
    default = real_models if real_models.is_dir() else ROOT / "demo" / "fashion_int8.tflite"
    paths = [Path(name) for name in sys.argv[1:]] or [default]
    columns = [
        "model",
        "arena",
        "TFLite Micro's arena",
        "constants",
        "code",
        "stack",
        "M4",
        *BOARDS,
    ]
    print("| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1), flush=True)
    for path in paths:
        for name, (model, options) in models_in(path).items():
            with tempfile.TemporaryDirectory() as folder:
                cells = measure(model, options, Path(folder))
            print("| " + " | ".join([name, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
