"""Runs each page's commands in one shell, and then its Python as one program."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pages import BUILD, PAGES, ROOT, blocks_of, commands_of, prose_of, text_of
from PIL import Image

DEMO = ROOT / "demo"
DATA = ROOT / "tests" / "data"
DATASET = Path("/usr/share/datasets/fashion-mnist")

# The commands that start so are not run. `check_without_running` does what it can with them.
NOT_RUN = {
    "make": "it builds, installs, benchmarks or is this very test",
    "scripts/setup.sh": "it installs packages",
    "python3 -m venv": "it is for an install",
    "pip install": "it downloads and builds; `make check-all` tests the wheel",
    "dask ": "it needs other machines; tests/report has a local cluster",
    "tegula-sweep model.tflite --vary columns=1,2,4,8 --scheduler": "it needs that cluster",
    "tegula-emulator npu.bar --target": "it serves until it is interrupted",
}
PYTHON_NOT_RUN = {
    "tf.lite.Interpreter": "it needs TensorFlow",
    "torch.onnx.export": "it needs PyTorch; `make check-all` runs it",
}


PYTORCH_DATA = """
import numpy as np
x = np.random.default_rng(0).random((20, 1, 28, 28), np.float32)
np.save("build/samples.npy", x.reshape(20, 28, 28))
np.savez("build/test.npz", x=x, y=np.arange(20) % 10)
"""


def is_run(command):
    return command.startswith(("make -C", "make -s -C")) or not command.startswith(tuple(NOT_RUN))


def is_for_a_bare_checkout(page):
    return page == "README.md" or page.startswith("docs/guides/")


def add_placeholders(folder):
    """The files that the other pages take the reader to have."""
    for name, source in {
        "model.tflite": DEMO / "fashion_int8.tflite",
        "kws.tflite": DEMO / "fashion_int8.tflite",
        "vww.tflite": DEMO / "fashion_int8.tflite",
        "encoder.tflite": DATA / "awkward" / "free_batch.tflite",
        "decoder.tflite": DATA / "awkward" / "free_batch.tflite",
        "model.onnx": DATA / "onnx" / "classifier" / "model.onnx",
        "decoder.onnx": DATA / "decoders" / "plain.onnx",
        "tokens.npy": DATA / "decoders" / "tokens.npy",
        "labels.txt": DEMO / "labels.txt",
        "pictures": folder / "build" / "demo" / "pictures",
    }.items():
        (folder / name).symlink_to(source)
    Image.open(folder / "build" / "demo" / "boot.pgm").convert("RGB").save(folder / "cat.jpg")


def stand_ins(page):
    """Commands that make what a page takes from an earlier step or from the reader's work."""
    from_pytorch = [
        "build/release/bin/tegula export demo/fashion_float.tflite -o build/net.onnx",
        f"{sys.executable} -c {shlex.quote(PYTORCH_DATA)}",
    ]
    return {
        "docs/evaluating.md": ["mkdir -p test/ankle_boot", "cp cat.jpg test/ankle_boot"],
        "docs/guides/ethos-u.md": from_pytorch,
        "docs/guides/pytorch.md": from_pytorch,
        "docs/profiling.md": ["tegula profile model.tflite --json > old.json"],
        "docs/split.md": [
            "tegula compile model.onnx -o model.tgl",
            "ln -s /bin/true firmware",
        ],
        "docs/verifying.md": ["tegula run model.tflite -i cat.jpg --dump board"],
    }.get(page, [])


def run(page, folder, *command):
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
    variables |= {"PYTHONPATH": str(BUILD / "python"), "TEGULA_CACHE_DIR": ""}
    if not is_for_a_bare_checkout(page):
        variables["PATH"] = f"{BUILD / 'bin'}{os.pathsep}{variables['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=variables, capture_output=True, text=True, timeout=500
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("page", [p for p in PAGES if commands_of(p) or blocks_of(p, "python")])
def test_the_page_runs(page, tmp_path):
    if not DATASET.exists():
        pytest.skip("Fashion-MNIST is absent")
    run(page, tmp_path, DEMO / "pictures.sh", "build/demo")  # As `make demo` does.
    (tmp_path / "build" / "release").symlink_to(BUILD)
    for name in ("demo", "examples", "include"):
        (tmp_path / name).symlink_to(ROOT / name)
    if not is_for_a_bare_checkout(page):
        add_placeholders(tmp_path)

    commands = [*stand_ins(page), *filter(is_run, commands_of(page))]
    if any("BOARD=" in command for command in commands) and not shutil.which("qemu-system-arm"):
        pytest.skip("QEMU is absent")
    script = "".join(
        f"{{ {command}; }} || {{ echo failed: {shlex.quote(command)} >&2; exit 1; }}\n"
        for command in commands
    )
    run(page, tmp_path, "bash", "-o", "pipefail", "-c", script)

    blocks = [b for b in blocks_of(page, "python") if not any(x in b for x in PYTHON_NOT_RUN)]
    if blocks:
        run(page, tmp_path, sys.executable, "-c", "\n".join(blocks))


def assert_make_takes(words):
    makefile = (ROOT / "Makefile").read_text()
    for word in words:
        name, is_variable, _ = word.strip("[]").partition("=")
        pattern = rf"\$\({name}\)" if is_variable else rf"^{name}:"
        assert re.search(pattern, makefile, re.M), f"the Makefile has no {name}"


def check_without_running(program, *words):
    if program == "make":
        assert_make_takes(words)
    elif program == "scripts/setup.sh":
        for job in words:
            is_listed = (ROOT / "requirements" / f"{job}.txt").exists()
            assert is_listed or f" {job})" in text_of(program)
    elif program.startswith(("tegula", "dask")):
        start = [sys.executable, "-m", "dask", words[0]] if program == "dask" else [program]
        if flags := [word for word in words if word.startswith("--")]:
            assert set(flags) <= set(re.findall(r"--[\w-]+", run("", ROOT, *start, "--help")))


@pytest.mark.parametrize("page", PAGES)
def test_what_is_not_run_is_well_formed(page):
    for command in commands_of(page):
        for part in [] if is_run(command) else command.split(" && "):
            check_without_running(*shlex.split(part))
    for block in blocks_of(page, "python"):
        compile(block, page, "exec")
    for words in re.findall(r"`make ([^`]+)`", prose_of(page)):
        if not words.startswith(("run", "-C")):  # Those are for a split's own Makefile.
            assert_make_takes(words.split())


def test_every_exception_is_still_needed():
    commands = [command for page in PAGES for command in commands_of(page)]
    assert [start for start in NOT_RUN if not any(c.startswith(start) for c in commands)] == []
    assert all(any(mark in text_of(page) for page in PAGES) for mark in PYTHON_NOT_RUN)


@pytest.mark.parametrize("page", PAGES)
def test_no_command_hides_outside_a_shell_block(page):
    assert not re.search(r"^    (tegula|make)\b", prose_of(page), re.M)
    for language in ("", "bash", "shell", "console"):
        assert not re.search(r"^(\$ )?(tegula|make)\b", "".join(blocks_of(page, language)), re.M)
