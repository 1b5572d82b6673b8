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

ARENA_KIB = {"ad": 1, "sww": 8, "kws": 17, "ic": 36, "vww": 48}
INSTRUCTIONS_PER_MAC = {"kws": (2.5, 0.8), "ic": (2.5, 0.4), "vww": (2.5, 0.8)}

pytestmark = pytest.mark.skipif(not IS_THERE, reason="the real models are not beside this checkout")


def cases_of(name: str) -> list[Path]:
    return sorted((MODELS / name).glob("case*"))[: None if IS_SWEEP else 1]


def arrays(case: Path, kind: str) -> list[Path]:
    return sorted(case.glob(f"{kind}_*.npy"), key=lambda path: int(path.stem.split("_")[1]))


def split_case(case: Path, folder: Path, backends: str) -> dict:
    (entry,) = [entry for entry in ENTRIES if entry["name"] == case.parent.name]
    inputs = [f"--input={path}" for path in arrays(case, "input")]
    return split(case.parent / entry["file"], folder, *inputs, "--backends", backends)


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
def test_mlperf_tiny_is_exact_small_and_quick(name: str, board: str, tmp_path: Path) -> None:
    (macs,) = [entry["macs"] for entry in ENTRIES if entry["name"] == f"mlperf_{name}"]
    for case in cases_of(f"mlperf_{name}"):
        manifest = split_case(case, tmp_path, "mcu")
        printed = make_run(tmp_path, f"BOARD={board}")
        assert actual(tmp_path) == golden(case)
        assert f"arena: {manifest['arena_bytes']} bytes, guards intact" in printed
        assert manifest["arena_bytes"] <= ARENA_KIB[name] * 1024
        sizes = succeed("arm-none-eabi-size", "-A", tmp_path / "build" / board / "example")
        assert int(re.findall(r"\.text +(\d+)", sizes)[0]) < 16_000
        if name in INSTRUCTIONS_PER_MAC:
            instructions = int(re.findall(r"instructions: (\d+)", printed)[0])
            assert instructions / macs <= INSTRUCTIONS_PER_MAC[name][BOARDS.index(board)]
