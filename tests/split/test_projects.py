"""What `tegula split` and `dla_aot_splitter` write, and the projects that come of it."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from tools import (
    BOARDS,
    DATA,
    DEMO,
    IS_SWEEP,
    PROGRAMS,
    ROOT,
    actual,
    as_mem,
    attempt,
    contents,
    demo_golden,
    in_words,
    make_refusal,
    make_run,
    read_mem,
    refusal,
    split,
    succeed,
    tiny_onnx,
)

TEGULA = PROGRAMS / "tegula"
SPLITTER = PROGRAMS / "dla_aot_splitter"
OPERATORS = DATA / "operators"
PICTURES = ROOT / "tests" / "io" / "pictures"
COLOUR_MODEL = [DATA / "awkward" / "free_size.tflite", "--shape", "1x8x8x3"]


def test_the_blobs_have_the_format_and_the_manifest_describes_them(tmp_path: Path) -> None:
    picture, output = demo_golden(tmp_path)
    folder = tmp_path / "out"
    manifest = split(DEMO, folder, "-i", picture)
    for name in ("arch_build", "config", "filter", "input", "expected_output"):
        assert read_mem(folder / f"{name}.mem") == (folder / f"{name}.bin").read_bytes() != b""
    assert read_mem(folder / "input.mem") == picture.read_bytes()
    assert read_mem(folder / "expected_output.mem") == output
    for name in ("input", "output", "inter"):
        size = int.from_bytes(read_mem(folder / f"{name}_size.mem"), "little")
        assert size == manifest["npu"][name]["bytes"]
    identity = (folder / "arch_build.bin").read_bytes()
    assert identity[16:48].rstrip(b"\0").decode() == succeed(TEGULA, "--version").strip()
    assert identity[48:] == b"npu1".ljust(32, b"\0")
    inspected = json.loads(succeed(TEGULA, "inspect", DEMO, "--json"))
    for kind in ("inputs", "outputs"):
        for key in ("name", "shape", "dtype", "scale", "zero_point"):
            assert manifest[kind][0][key] == inspected[kind][0][key]
    assert sorted(manifest["files"]) == sorted(contents(folder))

    split(DEMO, tmp_path / "again", "-i", picture)
    assert contents(tmp_path / "again") == contents(folder)


@pytest.mark.parametrize("board", ["host", *BOARDS])
def test_the_example_fails_on_a_difference(board: str, tmp_path: Path) -> None:
    picture, output = demo_golden(tmp_path)
    split(DEMO, tmp_path, "-i", picture, "--backends", "mcu")
    make_run(tmp_path, f"BOARD={board}")
    assert actual(tmp_path) == output
    (tmp_path / "expected_output.mem").write_text(as_mem(output[:9] + b"\x7f" + output[10:]))
    assert "first at word 2" in make_refusal(tmp_path, f"BOARD={board}")
    assert actual(tmp_path) == output


def test_floats_have_a_tolerance_and_no_more(tmp_path: Path) -> None:
    split(ROOT / "demo" / "fashion_float.tflite", tmp_path)
    values = np.frombuffer(read_mem(tmp_path / "expected_output.mem"), np.float32)
    (tmp_path / "expected_output.mem").write_text(
        as_mem((values + np.ptp(values) / 2000).tobytes())
    )
    make_run(tmp_path, f"BOARD={BOARDS[0]}")
    (tmp_path / "expected_output.mem").write_text(as_mem((values + np.ptp(values) / 500).tobytes()))
    assert "differs" in make_refusal(tmp_path)


def test_the_guards_notice_an_arena_that_is_too_small(tmp_path: Path) -> None:
    size = split(DEMO, tmp_path, "--backends", "mcu")["arena_bytes"]
    header = tmp_path / "model.h"
    header.write_text(header.read_text().replace(f"ARENA_BYTES {size}", f"ARENA_BYTES {size - 64}"))
    assert "outside its arena" in make_refusal(tmp_path, "CFLAGS=-O0")


@pytest.mark.parametrize("board", BOARDS)
def test_the_board_counts_instructions(board: str, tmp_path: Path) -> None:
    """A loop of a known length takes the model's place. It outlasts the timer's period."""
    split(DEMO, tmp_path, "--backends", "mcu")
    repeat = r"addi %0, %0, -1\nbnez %0, 1b" if "rv32" in board else r"subs %0, #1\nbne 1b"
    loop = rf'"1: .rept 98\nnop\n.endr\n{repeat}"'
    source = tmp_path / "model.c"
    start = "int model_run(model_arena* arena) {"
    body = f'int turns = 8000000; __asm__ volatile({loop} : "+r"(turns) : : "cc"); return 0;'
    source.write_text(source.read_text().replace(start, start + body))
    printed = make_refusal(tmp_path, f"BOARD={board}")
    assert abs(int(re.findall(r"instructions: (\d+)", printed)[0]) - 800_000_000) < 500


@pytest.mark.parametrize("board", BOARDS)
def test_two_models_link_into_one_image(board: str, tmp_path: Path) -> None:
    stateful = "unidirectional_sequence_lstm"
    split(DEMO, tmp_path / "first", "--backends", "mcu", "--name", "first")
    second = OPERATORS / f"{stateful}.tflite"
    assert split(second, tmp_path / "second", "--backends", "mcu", "--name", "second")[
        "state_bytes"
    ]
    for name, golden in (("first", "demo"), ("second", stateful)):
        content = in_words([(OPERATORS / f"{golden}.bin").read_bytes()])
        (tmp_path / f"{name}.mem").write_text(as_mem(content))
    shutil.copy(Path(__file__).with_name("two_models.c"), tmp_path / "first" / "example" / "main.c")
    more = "CFLAGS=-O2 -iquote .. ../second/second.c"
    assert "both are right" in make_run(tmp_path / "first", f"BOARD={board}", more)


def test_a_model_needs_nothing_and_exports_only_its_prefix(tmp_path: Path) -> None:
    split(DEMO, tmp_path, "--backends", "mcu", "--name", "shoes")
    flags = ["-std=c99", "-Wpedantic", "-Werror", "-O2", "-ffreestanding", "-mcpu=cortex-m4"]
    succeed("arm-none-eabi-gcc", *flags, "-c", "shoes.c", cwd=tmp_path)
    symbols = [line.split()[-2:] for line in succeed("nm", tmp_path / "shoes.o").splitlines()]
    for kind, name in symbols:
        assert kind in "trTRUW", "it has no variable"
        assert kind != "W" or name.startswith("tg_")
        assert kind not in "TR" or name.startswith("shoes_")
        assert kind != "U" or name.startswith("__aeabi_") or name in ("memcpy", "memset")
        assert "float" not in name and "_any" not in name
    assert any(name.startswith("tg_convolve_tiles") for _, name in symbols)


@pytest.mark.parametrize("flags", ["-O0", "-Os", "-O3 -std=gnu11", "-O2 -DTG_PORTABLE"])
@pytest.mark.parametrize("board", BOARDS)
def test_other_compiler_settings_give_the_same_bytes(
    board: str, flags: str, tmp_path: Path
) -> None:
    picture, output = demo_golden(tmp_path)
    split(DEMO, tmp_path, "-i", picture, "--backends", "mcu")
    make_run(tmp_path, f"BOARD={board}", f"CFLAGS={flags}")
    assert actual(tmp_path) == output


SOME_OPERATORS = ["gather", "gelu", "resize_bilinear", "softmax", "topk_v2", "reduce_prod"]
ALL_OPERATORS = sorted(path.stem for path in OPERATORS.glob("*.tflite"))


@pytest.mark.parametrize("name", ALL_OPERATORS if IS_SWEEP else SOME_OPERATORS)
def test_operators_give_their_goldens_on_each_board(name: str, tmp_path: Path) -> None:
    model = OPERATORS / f"{name}.tflite"
    numerics = ["--numerics", name.partition(".")[2] or "tflite"]
    listed = json.loads(succeed(TEGULA, "inspect", model, *numerics, "--json"))
    golden = model.with_suffix(".bin").read_bytes()
    parts = []
    for tensor in listed["inputs"] + listed["outputs"]:
        size = int(np.prod(tensor["shape"])) * np.dtype(tensor["dtype"]).itemsize
        parts.append(golden[:size])
        golden = golden[size:]
    options = [*numerics, "--input-as", "raw"]
    for i in range(len(listed["inputs"])):
        (tmp_path / f"{i}.raw").write_bytes(parts.pop(0))
        options.append(f"--input={tmp_path}/{i}.raw")
    for backends, boards in (("mcu", BOARDS), ("npu,mcu", ["host"])):
        split(model, tmp_path, *options, "--backends", backends)
        (tmp_path / "expected_output.mem").write_text(as_mem(in_words(parts)))
        for board in boards:
            make_run(tmp_path, f"BOARD={board}")
        (tmp_path / "expected_output.mem").unlink()


def test_names_from_the_model_stay_text(tmp_path: Path) -> None:
    content = DEMO.read_bytes()
    listed = json.loads(succeed(TEGULA, "inspect", DEMO, "--json"))
    for name in {listed["inputs"][0]["name"], *(row["name"] for row in listed["layers"])}:
        odd = (b'*/\n#"\xff??/\\' * 50)[: len(name)]
        length = len(name).to_bytes(4, "little")
        content = content.replace(length + name.encode(), length + odd)
    model = tmp_path / "a $model's #1.tflite"
    model.write_bytes(content)
    folder = tmp_path / "a $folder's #1"
    manifest = split(model, folder, "--backends", "mcu")
    assert all(row["name"].startswith("*/") for row in manifest["inputs"] + manifest["layers"])
    make_run(folder)


def test_an_installation_may_have_any_path(tmp_path: Path) -> None:
    prefix = tmp_path / "it's $here, #1"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "lib").mkdir()
    for name in ("tegula", "tegula-emulator"):
        shutil.copy(PROGRAMS / name, prefix / "bin")
    for library in (PROGRAMS.parent / "lib").glob("libtegula_emulator.so*"):
        shutil.copy(library, prefix / "lib")
    succeed(prefix / "bin" / "tegula", "split", DEMO, "-o", tmp_path / "out")
    make_run(tmp_path / "out")
    assert str(prefix) in succeed("ldd", tmp_path / "out" / "build" / "host" / "example")
    make_run(tmp_path / "out", "NPU=mapped")
    moved = prefix.rename(tmp_path / "moved")
    assert "set TEGULA_LIB" in make_refusal(tmp_path / "out")
    make_run(tmp_path / "out", f"TEGULA_LIB={moved}/lib")


def test_the_example_builds_straight_from_another_model(tmp_path: Path) -> None:
    picture, output = demo_golden(tmp_path)
    model = shutil.copy(DEMO, tmp_path / "my model.tflite")
    split(OPERATORS / "abs.tflite", tmp_path / "out")
    chosen = [f"AOT_SPLITTER_EXAMPLE_MODEL={model}", f"AOT_SPLITTER_EXAMPLE_INPUT={picture}"]
    for board in ("host", BOARDS[1]):
        make_run(tmp_path / "out", *chosen, f"BOARD={board}")
        assert actual(tmp_path / "out") == output
    assert "cannot read" in make_refusal(tmp_path / "out", "AOT_SPLITTER_EXAMPLE_MODEL=missing.xml")


def test_the_example_builds_straight_from_openvino_ir(tmp_path: Path) -> None:
    case = DATA / "onnx" / "classifier_ir"
    split(DEMO, tmp_path)
    model, array = case / "model.xml", case / "input_0.npy"
    make_run(tmp_path, f"AOT_SPLITTER_EXAMPLE_MODEL={model}", f"AOT_SPLITTER_EXAMPLE_INPUT={array}")
    wanted = np.load(case / "output_0.npy").ravel()
    assert (
        np.abs(np.frombuffer(actual(tmp_path), np.float32) - wanted).max() < np.ptp(wanted) / 1000
    )


@pytest.mark.parametrize("name", ["ties", "qoperator", "corners/timestamps"])
def test_onnx_rounding_holds_on_each_board(name: str, tmp_path: Path) -> None:
    case = DATA / "onnx" / name
    split(case / "model.onnx", tmp_path, "-i", case / "input_0.npy", "--backends", "mcu")
    outputs = [np.load(path).tobytes() for path in sorted(case.glob("output_*.npy"))]
    for board in BOARDS:
        make_run(tmp_path, f"BOARD={board}")
        assert actual(tmp_path) == in_words(outputs)


def test_the_arena_limit_fits_or_names_the_peak(tmp_path: Path) -> None:
    manifest = split(DEMO, tmp_path / "free", "--backends", "mcu", "--arena-limit", "1M")
    limit = ["--backends", "mcu", "--arena-limit"]
    assert (
        split(DEMO, tmp_path / "fit", *limit, manifest["arena_bytes"] - 1)["arena_bytes"]
        < manifest["arena_bytes"]
    )
    make_run(tmp_path / "fit")
    printed = refusal(TEGULA, "split", DEMO, "-o", tmp_path / "none", *limit, "1K")
    needed, over, layer = re.findall(r"needs (\d+) .* (\d+) over .* layer '(.*?)'", printed)[0]
    assert int(needed) - int(over) == 1024
    assert layer in [row["name"] for row in manifest["layers"]]
    assert not (tmp_path / "none").exists()
    assert split(DEMO, tmp_path / "least", *limit, needed)["arena_bytes"] <= int(needed)


def test_an_error_shortens_long_names(tmp_path: Path) -> None:
    name = "block/" * 400
    model = tiny_onnx.save(
        tmp_path / "long.onnx", {"x": [999]}, [tiny_onnx.node("Relu", ["x"], name)], [name]
    )
    printed = refusal(TEGULA, "split", model, "--backends", "mcu", "--arena-limit", "1K")
    assert "block/block/" in printed and len(printed.replace(str(model), "")) < 500


def test_a_package_keeps_its_backends_if_they_can_be_split(tmp_path: Path) -> None:
    for compiled, used in (("cpu", "npu"), ("npu,cpu", "npu"), ("mcu", "mcu")):
        succeed(TEGULA, "compile", DEMO, "--backends", compiled, "-o", tmp_path / "demo.tgl")
        layers = split(tmp_path / "demo.tgl", tmp_path / "out")["layers"]
        assert {layer["backend"] for layer in layers} == {used}


def test_the_input_or_a_shape_chooses_the_shape_group(tmp_path: Path) -> None:
    package = tmp_path / "groups.tgl"
    succeed(TEGULA, "compile", *COLOUR_MODEL, "--shape", "1x12x9x3", "-o", package)
    np.save(tmp_path / "large.npy", np.ones((1, 12, 9, 3), np.float32))
    assert split(package, tmp_path / "out")["inputs"][0]["shape"] == [1, 8, 8, 3]
    for choice in (["-i", tmp_path / "large.npy"], ["--shape", "1x12x9x3"]):
        assert split(package, tmp_path / "out", *choice)["inputs"][0]["shape"] == [1, 12, 9, 3]
        make_run(tmp_path / "out")


def test_split_refuses_what_it_cannot_do(tmp_path: Path) -> None:
    command = [TEGULA, "split", DEMO, "-o", tmp_path]
    assert "only npu and mcu" in refusal(*command, "--backends", "npu,cpu")
    assert "add mcu" in refusal(TEGULA, "split", OPERATORS / "sin.tflite", "--backends", "npu")
    for wrong in (["--name", "../x"], ["--name", "tg_npu"], ["--arena-limit", "plenty"]):
        assert attempt(*command, *wrong).returncode == 2
    (tmp_path / "Makefile").write_text("mine")
    assert "no earlier split wrote it" in refusal(*command)
    assert contents(tmp_path) == {"Makefile": b"mine"}


def test_the_splitter_writes_what_split_does(tmp_path: Path) -> None:
    package = tmp_path / "colour.tgl"
    succeed(TEGULA, "compile", *COLOUR_MODEL, "-o", package)
    (tmp_path / "data").mkdir()
    raw = tmp_path / "data" / "values.dat"
    raw.write_bytes(np.arange(192, dtype=np.float32).tobytes())
    wide, colour = PICTURES / "wide.png", PICTURES / "colour.bmp"
    pairs = [
        ([], []),
        (["-i", colour, "-plugins", "missing.xml"], ["-i", colour]),
        ([f"--i={colour}", "-bgr"], ["-i", colour, "--bgr"]),
        (["-i", wide, "-bgr=false", "-resize_type", "pad_resize"], ["-i", wide, "--resize", "pad"]),
        (["-i", raw.parent, "-bin_data"], ["-i", raw, "--input-as", "raw"]),
    ]
    inputs = set()
    for number, (flags, options) in enumerate(pairs):
        folder = tmp_path / str(number)
        folder.mkdir()
        succeed(SPLITTER, "-cm", package, *flags, cwd=folder)
        split(package, tmp_path / "split", "--like-coredla", *options)
        assert contents(folder) == contents(tmp_path / "split")
        inputs.add((folder / "input.bin").read_bytes())
    assert len(inputs) == len(pairs) and raw.read_bytes() in inputs


@pytest.mark.parametrize(
    "flags, message",
    [
        ([], "-cm is required"),
        (["-cm"], "-cm needs a value"),
        (["-cm", "a.tgl,b.tgl"], "several models"),
        (["-cm", DEMO, "-resize_type", "crop"], "resize or pad_resize"),
        (["-cm", DEMO, "-fast"], "'-fast' is not a flag"),
        (["-cm", "missing.tgl"], "cannot read missing.tgl"),
    ],
)
def test_the_splitter_names_what_is_wrong(flags: list, message: str, tmp_path: Path) -> None:
    assert message in refusal(SPLITTER, *flags, cwd=tmp_path)
    assert contents(tmp_path) == {}
