"""Estimates, with llvm-mca, how near the Arm kernels' dense inner loops come to the multiply peak.

Each source is compiled as a release build does it. Of the innermost loops of its full tile, the one
with the most multiplications is timed. The peak is the same loop with nothing else in it.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "build" / "arm"
# LLVM times a Cortex-A76 as an A57. A Neoverse N1 is the A76's core, with a model of its own.
MODELS = {"Cortex-A53": "cortex-a53", "Cortex-A76": "neoverse-n1", "Cortex-A710": "cortex-a710"}


@dataclass
class Loop:
    kernels: str
    source: str
    function: str
    instruction: str
    core: str


LOOPS = [
    Loop("neon, int8", "neon/products.cpp", "5Pairs.*Requantizing.*ILi6", "smlal", "Cortex-A53"),
    Loop("neon, int16", "neon/products.cpp", "5Pairs.*Summing.*ILi6", "smlal", "Cortex-A53"),
    Loop("neon, float32", "portable/float.cpp", "gemm_tilesILi5", "fmla", "Cortex-A53"),
    Loop(
        "neon_dot, int8",
        "neon/dot_products.cpp",
        "5Quads.*Requantizing.*ILi6",
        "sdot",
        "Cortex-A76",
    ),
    Loop("neon_dot, int16", "neon/products.cpp", "5Pairs.*Summing.*ILi6", "smlal", "Cortex-A76"),
    Loop("neon_dot, float32", "portable/float.cpp", "gemm_tilesILi5", "fmla", "Cortex-A76"),
    Loop(
        "neon_i8mm, int8", "neon/matrix_products.cpp", "Requantizing.*ILi6", "smmla", "Cortex-A710"
    ),
    Loop("neon_i8mm, int16", "neon/products.cpp", "5Pairs.*Summing.*ILi6", "smlal", "Cortex-A710"),
    Loop("neon_i8mm, float32", "portable/float.cpp", "gemm_tilesILi5", "fmla", "Cortex-A710"),
]


@cache
def assembly_of(source: str) -> str:
    entries = json.loads((FOLDER / "compile_commands.json").read_text())
    command = next(e["command"] for e in entries if e["file"].endswith(f"kernels/{source}"))
    command = re.sub(r" -o \S+ -c ", " -O3 -DNDEBUG -S -o - ", command)
    return subprocess.check_output(command, shell=True, text=True, cwd=FOLDER)


def innermost_loops(assembly: str, function: str) -> Iterator[list[str]]:
    """The runs of instructions from a label to a branch back to it, with no branch between."""
    is_wanted, body = False, list[str]()
    starts: dict[str, int] = {}
    for line in map(str.strip, assembly.splitlines()):
        if line.startswith("_Z"):
            is_wanted = re.search(function, line) is not None
        elif line.endswith(":"):
            starts[line[:-1]] = len(body)
        elif line and line[0] not in "./#":
            body.append(line)
            if re.match(r"(b\.?(\w\w)?|[ct]bn?z|ret)\b", line):
                if is_wanted and (start := starts.get(line.split()[-1])) is not None:
                    yield [*body[start:-1], re.sub(r"\S+$", ".", line)]
                body, starts = [], {}


def cycles_of(lines: list[str], core: str) -> float:
    passes = 500
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={MODELS[core]}", f"-iterations={passes}"]
    report = subprocess.check_output([*command, "-json"], input="\n".join(lines), text=True)
    return int(json.loads(report)["CodeRegions"][0]["SummaryView"]["TotalCycles"]) / passes


def row_of(loop: Loop) -> list[object]:
    def products(lines: list[str]) -> list[str]:
        return [line for line in lines if line.startswith(loop.instruction)]

    loops = innermost_loops(assembly_of(loop.source), loop.function)
    body = max(loops, key=lambda lines: len(products(lines)))
    cycles, least = cycles_of(body, loop.core), cycles_of(products(body), loop.core)
    work = f"{len(products(body))} `{loop.instruction}` of {len(body)}"
    return [loop.kernels, loop.core, work, f"{cycles:.1f}", f"{least / cycles:.0%}"]


def main() -> None:
    print("| loop | core | instructions | cycles | of the peak |\n|---|---|---|--:|--:|")
    for loop in LOOPS:
        print("| " + " | ".join(map(str, row_of(loop))) + " |")


if __name__ == "__main__":
    main()
