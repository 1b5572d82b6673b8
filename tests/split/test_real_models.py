"""Public models against the outputs of their own runtimes."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from tools import BOARDS, IS_SWEEP, ROOT, actual, in_words, make_run, split, succeed

MODELS = ROOT.parent / "shared" / "models"
IS_THERE = (MODELS / "manifest.json").exists()
ENTRIES = json.loads((MODELS / "manifest.json").read_text()) if IS_THERE else []
INTEGER = [entry["name"] for entry in ENTRIES if "int" in entry["kind"]]
FLOAT = [entry["name"] for entry in ENTRIES if "int" not in entry["kind"]]

ARENA_KIB = {"mlperf_ad": 1, "mlperf_sww": 8, "mlperf_kws": 17, "mlperf_ic": 36, "mlperf_vww": 48}
ARENA_KIB |= {"ds_cnn_int16": 24, "mnist_lstm": 4}
# On each of the boards.
MILLIONS_OF_INSTRUCTIONS = {
    "mlperf_ad": (0.55, 0.11, 1.4),
    "mlperf_kws": (5.31, 1.61, 12),
    "mlperf_ic": (18.6, 4.02, 50),
    "mlperf_vww": (12, 5.7, 36),
    "ds_cnn_int16": (10, 3.8, 12),
    "mnist_lstm": (0.55, 0.25, 1.1),
}

pytestmark = pytest.mark.skipif(not IS_THERE, reason="the real models are not beside this checkout")


def cases_of(name: str) -> list[Path]:
    return sorted((MODELS / name).glob("case*"))[: None if IS_SWEEP else 1]


def arrays(case: Path, kind: str) -> list[Path]:
    return sorted(case.glob(f"{kind}_*.npy"), key=lambda path: int(path.stem.split("_")[1]))


def split_case(case: Path, folder: Path, backends: str, *options: str) -> dict:
    (entry,) = [entry for entry in ENTRIES if entry["name"] == case.parent.name]
    inputs = [f"--input={path}" for path in arrays(case, "input")]
    return split(case.parent / entry["file"], folder, *inputs, "--backends", backends, *options)


def instructions(printed: str) -> int:
    return int(re.findall(r"instructions: (\d+)", printed)[0])


def golden(case: Path) -> bytes:
    return in_words([np.load(path).tobytes() for path in arrays(case, "output")])


@pytest.mark.parametrize("backends", ["npu,mcu", "mcu"])
@pytest.mark.parametrize("name", INTEGER)
def test_integer_models_give_the_golden_bytes(name: str, backends: str, tmp_path: Path) -> None:
    for case in cases_of(name):
        manifest = split_case(case, tmp_path, backends)
        assert (manifest["npu"] is None) == (backends == "mcu")
        make_run(tmp_path)
        assert actual(tmp_path) == golden(case)


@pytest.mark.parametrize("name", FLOAT if IS_SWEEP else ["mlperf_ic_float", "blazeface_fp16"])
def test_float_models_come_close(name: str, tmp_path: Path) -> None:
    # Its goldens were computed in float between its quantizing pairs.
    tolerance = 2e-2 if name == "onnx_kws_qdq" else 1e-3
    for case in cases_of(name):
        manifest = split_case(case, tmp_path, "mcu")
        make_run(tmp_path)
        for output, path in zip(manifest["outputs"], arrays(case, "output"), strict=True):
            wanted = np.load(path).ravel()
            got = np.frombuffer(actual(tmp_path), wanted.dtype, wanted.size, output["offset"])
            assert np.abs(got - wanted).max() <= tolerance * (np.ptp(wanted) or 1)


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("name", ARENA_KIB)
def test_tiny_models_are_exact_small_and_quick(name: str, board: str, tmp_path: Path) -> None:
    for case in cases_of(name):
        manifest = split_case(case, tmp_path, "mcu")
        printed = make_run(tmp_path, f"BOARD={board}")
        assert actual(tmp_path) == golden(case)
        assert f"arena: {manifest['arena_bytes']} bytes, guards intact" in printed
        assert manifest["arena_bytes"] <= ARENA_KIB[name] * 1024
        assert name != "mnist_lstm" or manifest["constant_bytes"] < 28_000
        sizes = succeed("size", "-A", tmp_path / "build" / board / "example")
        assert int(re.findall(r"\.text +(\d+)", sizes)[0]) < (24_000 if "rv32" in board else 16_000)
        if name in MILLIONS_OF_INSTRUCTIONS:
            assert (
                instructions(printed) / 1e6 <= MILLIONS_OF_INSTRUCTIONS[name][BOARDS.index(board)]
            )


@pytest.mark.parametrize("board", BOARDS[:2] if IS_SWEEP else BOARDS[1:2])
def test_mobilenet_v2_runs_in_256_kib_for_little_more_work(board: str, tmp_path: Path) -> None:
    counts = []
    case = cases_of("mobilenet_v2_int8")[0]
    for options in ([], ["--arena-limit", "256K"]):
        manifest = split_case(case, tmp_path, "mcu", *options)
        counts.append(instructions(make_run(tmp_path, f"BOARD={board}")))
        assert actual(tmp_path) == golden(case)
    assert manifest["arena_bytes"] <= 256 * 1024
    assert counts[1] <= 1.1 * counts[0]
