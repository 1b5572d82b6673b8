"""`profile` and `verify` on the log that a model's hook writes."""

import json
import re
from pathlib import Path

import pytest
from tools import (
    BOARDS,
    DATA,
    DEMO,
    PROGRAMS,
    attempt,
    demo_golden,
    make_run,
    refusal,
    split,
    succeed,
    with_other_weights,
)

TEGULA = PROGRAMS / "tegula"


def log_of(model: Path, folder: Path, *options: object, board: str = BOARDS[0]) -> Path:
    split(model, folder / "split", "--backends", "mcu", *options)
    (folder / "board.log").write_text(make_run(folder / "split", f"BOARD={board}", "TRACE=1"))
    return folder / "board.log"


@pytest.fixture(scope="module")
def log(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("log")
    return log_of(DEMO, folder, "-i", demo_golden(folder)[0])


@pytest.mark.parametrize("options", [[], ["--arena-limit", "8K"]], ids=["whole", "stripes"])
def test_verify_names_the_layer_whose_weight_changed(options: list[str], tmp_path: Path) -> None:
    changed = with_other_weights(tmp_path)
    log = log_of(changed, tmp_path, *options)
    assert json.loads(succeed(TEGULA, "verify", changed, "--against", log, "--json"))["matches"]
    outcome = attempt(TEGULA, "verify", DEMO, "--against", log)
    assert outcome.returncode == 1
    assert "first difference: layer 3 '" in outcome.stdout


@pytest.mark.parametrize(
    "name", ["operators/unidirectional_sequence_lstm.tflite", "onnx/qdq/model.onnx"]
)
def test_state_and_other_layouts_match(name: str, tmp_path: Path) -> None:
    succeed(TEGULA, "verify", DATA / name, "--against", log_of(DATA / name, tmp_path, board="host"))


def test_the_layers_cycles_add_up_to_a_run_with_no_hook(log: Path) -> None:
    profile = json.loads(succeed(TEGULA, "profile", DEMO, "--against", log, "--json"))
    whole = int(
        re.findall(r"instructions: (\d+)", make_run(log.parent / "split", f"BOARD={BOARDS[0]}"))[0]
    )
    assert sum(row["running_cycles"] for row in profile["layers"]) == pytest.approx(whole, rel=0.01)
    assert all(row["running_cycles"] > row["macs"] / 2 for row in profile["layers"] if row["macs"])
    symbols = succeed("nm", log.parent / "split" / "build" / BOARDS[0] / "example")
    assert "hook" not in symbols and "legend" not in symbols


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("booting\n" + text[:300] + "\nreset\n" + text + text).encode(),
        lambda text: "".join(
            f"12:00:01.5 -> \x1b[32m{line}\x1b[0m\n" for line in text.splitlines()
        ).encode(),
    ],
    ids=["powershell", "reset", "console"],
)
def test_a_log_as_a_console_saves_it(save, log: Path, tmp_path: Path) -> None:
    (tmp_path / "saved").write_bytes(save(log.read_text()))
    for command in ("verify", "profile"):
        answers = [
            succeed(TEGULA, command, DEMO, "--against", path, "--json")
            for path in (log, tmp_path / "saved")
        ]
        assert answers[0].replace(str(log), str(tmp_path / "saved")) == answers[1]


def test_a_damaged_or_foreign_log_is_refused(log: Path, tmp_path: Path) -> None:
    lines = log.read_text().splitlines(keepends=True)
    for kept, cause in (
        (lines[:60] + lines[61:], "line 61 is damaged"),
        (lines[:60], "ends before"),
        ([], "has no run"),
    ):
        (tmp_path / "log").write_text("".join(kept))
        assert cause in refusal(TEGULA, "verify", DEMO, "--against", tmp_path / "log")
    other = DATA / "operators" / "abs.tflite"
    assert "other layers" in refusal(TEGULA, "profile", other, "--against", log)
    assert "no values of this model" in refusal(TEGULA, "verify", other, "--against", log)
