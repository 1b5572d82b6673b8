"""A split's library in the builds that firmware has, and the options that shape its interface."""

import json
import re
import shutil
import zlib
from pathlib import Path

import pytest
from tools import (
    BOARDS,
    DATA,
    DEMO,
    PROGRAMS,
    actual,
    demo_golden,
    make_run,
    split,
    succeed,
    with_other_weights,
)

OPERATORS = DATA / "operators"
M55 = ["-mthumb", "-mcpu=cortex-m55", "-mfloat-abi=hard", "-ffreestanding"]
STRICT = ["-Wall", "-Wextra", "-Werror"]
# Between them they use every kind of kernel that has loops of its own for a processor.
MODELS = [DEMO, DEMO.with_name("fashion_float.tflite")] + [
    OPERATORS / f"{name}.tflite"
    for name in ("conv_2d", "fully_connected", "unidirectional_sequence_lstm")
]
CALLER = DEMO.with_name("firmware.c")


def fashion(folder: Path, *options: object) -> Path:
    """Only the library is kept, so it must need nothing else."""
    split(DEMO, folder / "split", "--backends", "mcu", "--name", "fashion", *options)
    return Path(shutil.copytree(folder / "split" / "library", folder / "fashion"))


def expect_golden_class(program: Path, folder: Path) -> None:
    picture, output = demo_golden(folder)
    scores = [byte ^ 0x80 for byte in output[:10]]
    assert f"class {scores.index(max(scores))}" in succeed(
        "sh", "-c", '"$0" < "$1"', program, picture
    )


@pytest.mark.parametrize(
    "lines",
    [
        "file(GLOB_RECURSE all *.c)\nadd_executable(app ${all})\ninclude_directories(fashion/src)",
        "add_subdirectory(fashion)\nadd_executable(app firmware.c)\n"
        "target_link_libraries(app fashion)",
    ],
    ids=["glob", "subdirectory"],
)
def test_cmake_builds_it(lines: str, tmp_path: Path) -> None:
    project = tmp_path / "project"
    project.mkdir()
    fashion(tmp_path).rename(project / "fashion")
    shutil.copy(CALLER, project)
    (project / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(app C)\n{lines}\n"
    )
    succeed("cmake", "-S", project, "-B", tmp_path / "build")
    succeed("cmake", "--build", tmp_path / "build")
    expect_golden_class(tmp_path / "build" / "app", tmp_path)


def test_it_runs_as_cpp(tmp_path: Path) -> None:
    source = fashion(tmp_path) / "src"
    succeed("g++", *STRICT, "-I", source, CALLER, source / "fashion.c", "-o", tmp_path / "app")
    expect_golden_class(tmp_path / "app", tmp_path)


@pytest.mark.parametrize("compiler", [["g++"], ["arm-none-eabi-g++", *M55]], ids=["host", "m55"])
def test_every_kernel_is_cpp(compiler: list[str], tmp_path: Path) -> None:
    root = DEMO.parents[1]
    kernels = sorted(root.glob("embedded/kernels/*.h"))
    (tmp_path / "all.cpp").write_text("".join(f'#include "{path}"\n' for path in kernels))
    succeed(*compiler, *STRICT, "-std=gnu++11", "-I", root, "-fsyntax-only", tmp_path / "all.cpp")


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_link_time_optimisation_warns_of_nothing(model: Path, tmp_path: Path) -> None:
    split(model, tmp_path, "--backends", "mcu")
    make_run(tmp_path, "BOARD=mps3-an547", "CFLAGS=-O3 -flto -Werror")


@pytest.mark.parametrize(
    "name", ["conv_2d", "depthwise_conv_2d", "fully_connected", "add", "softmax"]
)
def test_arduino_builds_it_and_an_avr_runs_it(name: str, tmp_path: Path) -> None:
    """An int has 16 bits there. A few of the model's int8 layers fit its 8 KB."""
    model = OPERATORS / f"{name}.tflite"
    listed = json.loads(succeed(PROGRAMS / "tegula", "inspect", model, "--json"))["outputs"]
    wanted = [f"--outputs={port['name']}" for port in listed if port["dtype"] == "int8"][:4]
    manifest = split(model, tmp_path / "split", "--backends", "mcu", *wanted)
    shutil.copytree(tmp_path / "split" / "library", tmp_path / "libraries" / "model")
    for folder in ("sketch", "build"):
        (tmp_path / folder).mkdir()
    shutil.copy(tmp_path / "split" / "input.mem", tmp_path / "sketch" / "input.h")
    sketch = shutil.copy(Path(__file__).with_name("sketch.ino"), tmp_path / "sketch")
    succeed(
        "arduino-builder",
        "-compile",
        "-hardware=/usr/share/arduino/hardware",
        "-hardware=/usr/share/arduino-builder",
        "-tools=/usr/bin",
        "-fqbn=arduino:avr:mega:cpu=atmega2560",
        # Debian's core needs it, and its compiler lacks it.
        "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=9",
        f"-libraries={tmp_path / 'libraries'}",
        f"-build-path={tmp_path / 'build'}",
        sketch,
    )
    image = tmp_path / "build" / "sketch.ino.elf"
    console = succeed("simavr", "-m", "atmega2560", "-f", "16000000", image)
    printed = bytes(map(int, re.findall(r"(\d+)\.\.$", console, re.M)))
    blob = (tmp_path / "split" / "expected_output.bin").read_bytes()
    assert printed == b"".join(
        blob[port["offset"] :][: port["bytes"]] for port in manifest["outputs"]
    )


def test_every_source_file_has_a_licence_line(tmp_path: Path) -> None:
    files = [
        path for path in fashion(tmp_path).rglob("*.[ch]") if path.name != "fashion_constants.h"
    ]
    assert len(files) > 5
    assert all(path.read_text().startswith("/* SPDX-License-Identifier: ") for path in files)


def test_constants_go_in_the_chosen_section(tmp_path: Path) -> None:
    manifest = split(DEMO, tmp_path, "--backends", "mcu")
    succeed("cc", "-c", '-DMODEL_CONSTANTS_SECTION=".qspi"', "model.c", cwd=tmp_path)
    assert re.search(
        rf"\.qspi +{(manifest['constant_bytes'] + 7) // 8 * 8} ",
        succeed("size", "-A", tmp_path / "model.o"),
    )


def test_models_in_one_image_share_their_kernels(tmp_path: Path) -> None:
    def code_bytes(*names: str) -> int:
        flags = ["-O2", "-ffunction-sections", "-nostdlib", "-Wl,--gc-sections,--entry=first_run"]
        sources = [word for name in names for word in (f"{name}/{name}.c", f"-Wl,-u,{name}_run")]
        image = "-Wl,--unresolved-symbols=ignore-all"
        succeed("arm-none-eabi-gcc", *M55, *flags, image, *sources, "-lgcc", cwd=tmp_path)
        return int(re.findall(r"\.text +(\d+)", succeed("size", "-A", tmp_path / "a.out"))[0])

    for name in ("first", "second"):
        split(DEMO, tmp_path / name, "--backends", "mcu", "--name", name)
    assert code_bytes("first", "second") < 1.2 * code_bytes("first")


def test_weights_are_replaced_only_by_a_whole_blob_for_the_same_layers(tmp_path: Path) -> None:
    picture, output = demo_golden(tmp_path)
    options = ["-i", picture, "--backends", "mcu", "--replaceable-weights"]
    models = {
        "old": with_other_weights(tmp_path),
        "new": DEMO,
        "other": OPERATORS / "abs.tflite",
    }
    for name, model in models.items():
        split(model, tmp_path / name, *options[2 if name == "other" else 0 :])
    make_run(tmp_path / "old")
    assert actual(tmp_path / "old") != output
    program = tmp_path / "replace"
    succeed(
        "cc",
        *STRICT,
        "-I",
        "old",
        Path(__file__).with_name("replace_weights.c"),
        "old/model.c",
        "-o",
        program,
        cwd=tmp_path,
    )

    def answer_with(blob: bytes) -> str:
        (tmp_path / "blob").write_bytes(blob)
        return succeed(program, tmp_path / "blob", picture).strip()

    blob = (tmp_path / "new" / "constants.bin").read_bytes()
    assert answer_with(blob) == output[:10].hex()
    assert blob[:4] == zlib.crc32(blob[4:]).to_bytes(4, "little")
    moved = blob[4:8] + bytes(8) + blob[16:]
    for wrong in (
        blob[:-4],
        blob[:999] + bytes([blob[999] ^ 4]) + blob[1000:],
        zlib.crc32(moved).to_bytes(4, "little") + moved,
        (tmp_path / "other" / "constants.bin").read_bytes(),
    ):
        assert answer_with(wrong) == "refused"


@pytest.mark.parametrize("backends", ["mcu", "npu,mcu"])
def test_a_fast_arena_takes_bytes_from_the_other(backends: str, tmp_path: Path) -> None:
    picture, output = demo_golden(tmp_path)
    options = ["-i", picture, "--backends", backends, "--place", "CONV_2D=mcu"]
    alone = split(DEMO, tmp_path / "alone", *options)["arena_bytes"]
    manifest = split(DEMO, tmp_path / "two", *options, "--fast-ram", "16K")
    assert 0 < manifest["fast_bytes"] <= 16384 and manifest["arena_bytes"] < alone
    make_run(tmp_path / "two", "NPU=mapped", f"BOARD={BOARDS[0]}")
    assert actual(tmp_path / "two") == output
