"""Splits for an Ethos-U, whose example reaches the emulator in place of Arm's driver."""

import re
from pathlib import Path

import pytest
from tools import (
    DATA,
    DEMO,
    PROGRAMS,
    actual,
    demo_golden,
    make_refusal,
    make_run,
    refusal,
    split,
)

TARGET = ("--target", "ethos-u55-128")


@pytest.mark.parametrize("board", ["host", "mps3-an547"])
@pytest.mark.parametrize(
    "model",
    [
        [DEMO, *TARGET],
        [DEMO, *TARGET, "--place", "ADD=mcu"],
        [DATA / "ethos" / "demo_ethos-u65-512.tflite"],
    ],
    ids=["whole", "between_other_layers", "from_vela"],
)
def test_the_example_gives_the_golden(model: list, board: str, tmp_path: Path) -> None:
    picture, output = demo_golden(tmp_path)
    split(model[0], tmp_path / "out", "-i", picture, *model[1:])
    assert re.search(r"to report: ethos-u\d5-\d+, ", make_run(tmp_path / "out", f"BOARD={board}"))
    assert actual(tmp_path / "out") == output


def test_the_limit_holds_for_the_arena_and_the_npu_together(tmp_path: Path) -> None:
    free = split(DEMO, tmp_path / "free", *TARGET)
    limit = free["npu"]["memory_end"]
    tight = split(DEMO, tmp_path / "tight", *TARGET, "--arena-limit", limit)
    assert tight["arena_bytes"] + tight["npu"]["memory_end"] <= limit
    make_run(tmp_path / "tight")
    assert "over the limit" in refusal(
        PROGRAMS / "tegula", "split", DEMO, "-o", tmp_path / "none", *TARGET, "--arena-limit", "1K"
    )


def test_a_limit_that_nothing_would_keep_is_refused() -> None:
    printed = refusal(PROGRAMS / "tegula", "inspect", DEMO, "--arena-limit", "1K")
    assert "--arena-limit is for a split" in printed


def test_a_damaged_stream_fails_the_example(tmp_path: Path) -> None:
    split(DEMO, tmp_path, *TARGET)
    config = tmp_path / "config.mem"
    config.write_text(config.read_text().replace("0xffff0000", "0x000003ff"))
    assert "the NPU's driver failed" in make_refusal(tmp_path)
