"""The example against the NPU, by each way of reaching it."""

import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from tools import (
    BOARDS,
    DATA,
    DEMO,
    PROGRAMS,
    actual,
    as_mem,
    demo_golden,
    make_refusal,
    make_run,
    read_mem,
    refusal,
    split,
    succeed,
)

WINDOW_MEMORY = 0x100000
WAYS = ["NPU=emulator", "NPU=mapped"]


@pytest.fixture
def golden(tmp_path: Path) -> bytes:
    """Splits the demo model into `tmp_path`."""
    picture, output = demo_golden(tmp_path)
    split(DEMO, tmp_path, "-i", picture)
    return output


@contextmanager
def served(path: Path, *options: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([PROGRAMS / "tegula-emulator", path, *options]) as server:
        try:
            while not path.exists():
                assert server.poll() is None
                time.sleep(0.01)
            yield server
        finally:
            server.terminate()
            server.send_signal(signal.SIGCONT)
    assert not path.exists()


def change_blob(path: Path, offset: int, content: bytes) -> None:
    blob = bytearray(read_mem(path))
    blob[offset : offset + len(content)] = content
    path.write_text(as_mem(bytes(blob)))


@pytest.mark.parametrize("way", WAYS + [f"BOARD={board}" for board in BOARDS])
def test_each_bus_gives_the_golden_bytes(way: str, golden: bytes, tmp_path: Path) -> None:
    make_run(tmp_path, way)
    assert actual(tmp_path) == golden


def test_two_models_share_a_card(golden: bytes, tmp_path: Path) -> None:
    """The second is loaded after the first, and must leave it whole."""
    first_bytes = split(DEMO, tmp_path, "-i", tmp_path / "picture.bin")["npu"]["memory_end"]
    split(DATA / "operators" / "conv_2d.tflite", tmp_path / "other", "--name", "other")
    main = tmp_path / "example" / "main.c"
    loading = "(int)model_load(&npu);"
    both = main.read_text().replace(loading, loading + "if (other_load(&npu)) return 1;")
    main.write_text('#include "other/other.h"\n' + both)
    common = ["NPU=mapped", "NPU_MEMORY=4000000"]
    make_run(tmp_path, *common, f"CFLAGS=other/other.c -DOTHER_NPU_BASE={first_bytes}")
    assert actual(tmp_path) == golden
    make_refusal(tmp_path, *common, "CFLAGS=other/other.c")


def test_the_blobs_are_what_lies_in_dram(golden: bytes, tmp_path: Path) -> None:
    npu = split(DEMO, tmp_path, "-i", tmp_path / "picture.bin")["npu"]
    with served(tmp_path / "bar", "--memory", "1M"):
        for _ in range(2):
            make_run(tmp_path, "NPU_DEVICE=bar")
        window = (tmp_path / "bar").read_bytes()
    wanted = {
        name: (tmp_path / f"{name}.bin").read_bytes() for name in ("config", "filter", "input")
    }
    for name, content in (wanted | {"output": golden}).items():
        start = WINDOW_MEMORY + npu[name]["address"]
        assert npu[name]["bytes"] == len(content) > 0
        # The device may leave anything in an output's padding.
        count = 10 if name == "output" else len(content)
        assert window[start : start + count] == content[:count]
    assert window[:48] == (tmp_path / "arch_build.bin").read_bytes()[:48]


@pytest.mark.parametrize("way", WAYS)
def test_blobs_for_another_npu_are_refused(way: str, golden: bytes, tmp_path: Path) -> None:
    assert "another architecture" in make_refusal(tmp_path, way, "NPU_TARGET=npu2")
    change_blob(tmp_path / "arch_build.mem", 16, b"tegula 0.0.9")
    assert "another build version" in make_refusal(tmp_path, way)
    assert not (tmp_path / "actual_output.mem").exists()


@pytest.mark.parametrize("way", WAYS)
def test_the_error_bit_is_reported(way: str, golden: bytes, tmp_path: Path) -> None:
    change_blob(tmp_path / "config.mem", 0, b"\xff" * 8)
    assert "the NPU faulted: illegal program" in make_refusal(tmp_path, way)


def test_too_little_memory_is_refused(golden: bytes, tmp_path: Path) -> None:
    assert "less memory" in make_refusal(tmp_path, "NPU=mapped", "NPU_MEMORY=4096")


def test_a_device_that_never_finishes_times_out(golden: bytes, tmp_path: Path) -> None:
    with served(tmp_path / "bar", "--memory", "1M") as server:
        # The finished job leaves its done bit set, which must not pass for the next one's.
        make_run(tmp_path, "NPU_DEVICE=bar")
        server.send_signal(signal.SIGSTOP)
        for board in ("host", BOARDS[0]):
            printed = make_refusal(
                tmp_path, "NPU_DEVICE=bar", "NPU_TIMEOUT_MS=200", f"BOARD={board}"
            )
            assert "the NPU timed out" in printed
        server.send_signal(signal.SIGCONT)
        make_run(tmp_path, "NPU_DEVICE=bar")
    assert actual(tmp_path) == golden


def test_the_server_replaces_no_file(tmp_path: Path) -> None:
    (tmp_path / "notes").write_text("mine")
    printed = refusal(PROGRAMS / "tegula-emulator", tmp_path / "notes", "--memory", "4K")
    assert "File exists" in printed
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes", "mine")]


def test_the_program_links_no_importer_compiler_or_runtime(golden: bytes, tmp_path: Path) -> None:
    make_run(tmp_path)
    program = tmp_path / "build" / "host" / "example"
    libraries = [line.split() for line in succeed("ldd", program).splitlines()]
    assert not [words for words in libraries if "protobuf" in words[0]]
    (library,) = [words[2] for words in libraries if "tegula" in words[0]]
    names = "".join(succeed("nm", "-C", file) for file in (program, library))
    assert "tegula::emulator::Sequencer" in names
    for absent in ("tflite", "onnx", "npu::Compiler", "tegula::Graph", "tegula::Model", "Context"):
        assert absent not in names
