"""2,000 damaged models and packages through the program, each within 2 GB and 10 seconds."""

import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TEGULA = ROOT / "build/release/bin/tegula"
DATA = ROOT / "tests/data"
REAL = ROOT.parent / "shared/models"
LIMITED = ["prlimit", f"--as={2 * 10**9}", "--core=0"]
MODELS = ("*.tflite", "*.circle", "*.onnx", "*.xml")


def models_in(*folders):
    return sorted(path for folder in folders for name in MODELS for path in folder.rglob(name))


def damage(content, rng):
    """Returns the bytes and what was done. Half the flips are near an end, where tables lie."""
    if rng.random() < 0.2:
        size = rng.randrange(len(content))
        return content[:size], f"cut to {size} bytes"
    content = bytearray(content)
    bits = []
    for _ in range(rng.choice([1, 1, 2, 8])):
        near_an_end = rng.randrange(-20_000, 4_000) % len(content)
        bits.append((rng.choice([near_an_end, rng.randrange(len(content))]), rng.randrange(8)))
        content[bits[-1][0]] ^= 1 << bits[-1][1]
    return content, f"bits {bits} flipped"


def problem_with(source, seed, folder):
    rng = random.Random(seed)
    folder.mkdir()
    for weights in (source.with_suffix(".bin"), source.with_name("weights.data")):
        if weights.exists():
            shutil.copy(weights, folder)
    content, done = damage(source.read_bytes(), rng)
    path = folder / source.name
    path.write_bytes(content)
    command = rng.choice(
        [
            ["inspect", "--json"],
            ["compile", "--backends", "npu,mcu,cpu", "-o", folder / "out.tgl"],
            ["profile", "--backends", "cpu"],
            ["profile"],
        ]
    )
    case = f"{source}, {done}, {command}"
    try:
        result = subprocess.run([*LIMITED, TEGULA, *command, path], capture_output=True, timeout=10)
    except subprocess.TimeoutExpired:
        return f"{case}: no answer in 10 s"
    lines = result.stderr.splitlines()
    names_the_file = any(line.startswith(b"error: " + bytes(path)) for line in lines)
    if result.returncode != 0 and (result.returncode != 1 or not names_the_file):
        return f"{case}: exit status {result.returncode}, {result.stderr[-300:]}"
    shutil.rmtree(folder)
    return None


def check(sources, count, tmp_path):
    def one(seed):
        return problem_with(sources[seed % len(sources)], seed, tmp_path / str(seed))

    with ThreadPoolExecutor(2) as pool:
        problems = [problem for problem in pool.map(one, range(count)) if problem]
    assert not problems, "\n".join(problems)


def test_small_models(tmp_path):
    check(models_in(DATA / "operators", DATA / "awkward", ROOT / "demo"), 800, tmp_path)


def test_onnx_and_ir(tmp_path):
    check(models_in(DATA / "onnx"), 900, tmp_path)


def test_packages(tmp_path):
    check(sorted((DATA / "formats").glob("*.tgl")), 300, tmp_path)


@pytest.mark.skipif(not REAL.exists(), reason="the real models are not beside this checkout")
def test_real_models(tmp_path):
    check(models_in(REAL), 500, tmp_path)
