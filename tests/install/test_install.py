"""tegula as its users get it, outside the checkout. `make check-all` builds what this needs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "demo" / "fashion_int8.tflite"
GOLDEN = ROOT / "tests" / "data" / "operators" / "demo.bin"
SCORES = [byte ^ 128 for byte in GOLDEN.read_bytes()[-10:]]
ANSWER = f"class {SCORES.index(max(SCORES))}\n"


def shell(*command, cwd, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | variables
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, since nothing may depend on where it was put."""
    folder = tmp_path_factory.mktemp("install")
    shell("cmake", "--install", ROOT / "build" / "release", "--prefix", "first", cwd=folder)
    installed = (folder / "first").rename(folder / "second")
    shell(installed / "bin" / "tegula", "compile", MODEL, "-o", "demo.tgl", cwd=installed)
    return installed


def test_cmake_finds_the_library(prefix, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "app")
    shell("cmake", "-S", "app", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    shell("cmake", "--build", "out", cwd=tmp_path)
    assert shell("out/classify", prefix / "demo.tgl", GOLDEN, cwd=tmp_path) == ANSWER
    assert shell("out/pipeline", MODEL, GOLDEN, cwd=tmp_path).startswith(ANSWER)


@pytest.mark.parametrize("library", ["tegula", "tegula_run"])
def test_pkg_config_finds_the_library(prefix, tmp_path, library):
    (folder,) = prefix.glob("**/pkgconfig")
    flags = shell("pkg-config", "--cflags", "--libs", library, cwd=tmp_path, PKG_CONFIG_PATH=folder)
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    shell("cc", *strict, ROOT / "examples" / "classify.c", *flags.split(), cwd=tmp_path)
    found = {"LD_LIBRARY_PATH": folder.parent}
    assert shell("./a.out", prefix / "demo.tgl", GOLDEN, cwd=tmp_path, **found) == ANSWER
    from_source = subprocess.run(["./a.out", MODEL, GOLDEN], cwd=tmp_path, env=found)
    assert (from_source.returncode == 0) == (library == "tegula")


def split_and_run(splitter, folder):
    (folder / "picture.bin").write_bytes(GOLDEN.read_bytes()[:784])
    shell(splitter, "-cm", MODEL, "-i", "picture.bin", "-bin_data", cwd=folder)
    assert (folder / "expected_output.bin").read_bytes()[:10] == GOLDEN.read_bytes()[784:794]
    for way in ("emulator", "mapped"):
        assert "as expected" in shell("make", "-s", "run", f"NPU={way}", cwd=folder)


def test_a_split_builds_against_the_installation(prefix, tmp_path):
    split_and_run(prefix / "bin" / "dla_aot_splitter", tmp_path)
    assert str(ROOT) not in (tmp_path / "example" / "settings.mk").read_text()


def test_the_run_only_library_is_small(prefix, tmp_path):
    (library,) = prefix.glob("**/libtegula_run.so")
    names = shell("nm", "-C", library, cwd=tmp_path) + shell("ldd", library, cwd=tmp_path)
    assert "tegula::Model::load" in names
    for absent in (
        "protobuf",
        "tegula::tflite",
        "npu::Compiler",
        "tegula::toolchain",
        "tegula::aot",
    ):
        assert absent not in names
    shell("strip", library, "-o", "stripped", cwd=tmp_path)
    assert (tmp_path / "stripped").stat().st_size < 4_000_000


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_python_runs_and_profiles_the_demo(tmp_path, source):
    wanted = (
        next((ROOT / "dist").glob("tegula-*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    )
    shell(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    # The same folder and compilers as the wheel's, so that ccache has every object.
    folder = "--config-settings=build-dir=build/wheel-objects"
    shell("venv/bin/pip", "install", "--quiet", folder, wanted, cwd=tmp_path, CC="cc", CXX="c++")
    shutil.copy(ROOT / "examples" / "run_and_profile.py", tmp_path)
    printed = shell("venv/bin/python", "run_and_profile.py", MODEL, GOLDEN, cwd=tmp_path)
    assert printed.startswith(ANSWER) and "emulated cycles" in printed
    assert "stem" in shell("venv/bin/tegula", "profile", MODEL, cwd=tmp_path)
    assert list(tmp_path.glob("venv/lib/*/site-packages/tegula/_native.pyi"))
    split_and_run(tmp_path / "venv" / "bin" / "dla_aot_splitter", tmp_path)

    picture = (np.fromfile(GOLDEN, np.int8)[:784].reshape(28, 28, 1) + np.float32(128)) / 255
    np.save(tmp_path / "samples.npy", [np.roll(picture, shift, 1) for shift in range(-4, 4)])
    example = (ROOT / "examples" / "quantize_and_split.py", MODEL.with_name("fashion_float.tflite"))
    assert "matches: True" in shell("venv/bin/python", *example, "samples.npy", cwd=tmp_path)
    assert "as expected" in shell("make", "-s", "run", cwd=tmp_path / "firmware")

    sweep = ("venv/bin/tegula-sweep", MODEL, "--vary", "columns=1,2", "--csv", "sweep.csv")
    refused = subprocess.run(sweep, cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode == 1 and "pip install 'tegula[sweep]'" in refused.stderr
