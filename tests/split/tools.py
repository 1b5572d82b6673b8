"""Runs tegula's programs and the projects that they write."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(os.environ.get("TEGULA_PROGRAMS", ROOT / "build" / "release" / "bin"))
DATA = ROOT / "tests" / "data"
DEMO = ROOT / "demo" / "fashion_int8.tflite"
BOARDS = ["mps2-an386", "mps3-an547", "virt-rv32"]
IS_SWEEP = "TEGULA_SWEEP" in os.environ

sys.path.append(str(ROOT / "tests" / "files"))
import tiny_onnx as tiny_onnx  # noqa: E402

Outcome = subprocess.CompletedProcess[str]


def attempt(*command: object, cwd: Path | None = None) -> Outcome:
    """Standard error is in `stdout` too."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        text=True,
        errors="replace",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=500,
    )


def succeed(*command: object, cwd: Path | None = None) -> str:
    outcome = attempt(*command, cwd=cwd)
    assert outcome.returncode == 0, outcome.stdout
    return outcome.stdout


def refusal(*command: object, cwd: Path | None = None) -> str:
    outcome = attempt(*command, cwd=cwd)
    assert outcome.returncode > 0 and "error: " in outcome.stdout, outcome.stdout
    return outcome.stdout


def split(model: Path, folder: Path, *options: object) -> dict:
    """Gives the manifest."""
    succeed(PROGRAMS / "tegula", "split", model, "-o", folder, *options)
    return json.loads((folder / "manifest.json").read_text())


def contents(folder: Path) -> dict[str, bytes]:
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def make_run(folder: Path, *variables: str) -> str:
    return succeed("make", "-s", "run", *variables, cwd=folder)


def make_refusal(folder: Path, *variables: str) -> str:
    return refusal("make", "-s", "run", *variables, cwd=folder)


def in_words(parts: list[bytes]) -> bytes:
    return b"".join(part + bytes(-len(part) % 4) for part in parts)


def as_mem(content: bytes) -> str:
    words = [f"0x{content[at : at + 4][::-1].hex()}" for at in range(0, len(content), 4)]
    return ",\n".join(",".join(words[at : at + 32]) for at in range(0, len(words), 32))


def read_mem(path: Path) -> bytes:
    text = path.read_text()
    content = b"".join(bytes.fromhex(word)[::-1] for word in re.findall(r"0x(\w{8})", text))
    assert as_mem(content) == text
    return content


def actual(folder: Path) -> bytes:
    return read_mem(folder / "actual_output.mem")


def demo_golden(folder: Path) -> tuple[Path, bytes]:
    """An input file, and the output that TensorFlow Lite gives for it."""
    golden = (DATA / "operators" / "demo.bin").read_bytes()
    (folder / "picture.bin").write_bytes(golden[:784])
    return folder / "picture.bin", in_words([golden[784:794]])


def with_other_weights(folder: Path) -> Path:
    """The demo model with one weight of layer 3 changed. Fields are numbered as by TFLite."""
    content = bytearray(DEMO.read_bytes())

    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(content[at : at + size], "little", signed=True)

    def field(table: int, index: int) -> int:
        return table + number(table - number(table) + 4 + 2 * index, 2)

    def items(table: int, index: int) -> int:
        return field(table, index) + number(field(table, index)) + 4

    def child(table: int, index: int, position: int) -> int:
        at = items(table, index) + 4 * position
        return at + number(at)

    model = number(0)
    graph = child(model, 2, 0)
    weights = child(graph, 0, number(items(child(graph, 3, 3), 1) + 4))
    content[items(child(model, 4, number(field(weights, 2))), 0) + 1] ^= 0x80
    (folder / "changed.tflite").write_bytes(content)
    return folder / "changed.tflite"
