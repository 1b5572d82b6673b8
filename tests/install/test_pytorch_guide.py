"""The guide from PyTorch, with PyTorch itself."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "manual"))

from pages import BUILD, ROOT, blocks_of, commands_of
from test_commands import run

PAGE = "docs/guides/pytorch.md"


def test_the_quantized_file_keeps_the_accuracy(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "release").symlink_to(BUILD)
    run(PAGE, tmp_path, ROOT / "build/venv/zoo/bin/python", "-c", *blocks_of(PAGE, "python"))
    _, path, export, evaluate = commands_of(PAGE)
    printed = run(PAGE, tmp_path, "bash", "-c", f"{path} && {export} >&2 && {evaluate} --json")
    figures = json.loads(printed)
    assert figures["against"]["top1"] > 0.85
    assert figures["top1"] > figures["against"]["top1"] - 0.005
    assert figures["agreement"] > 0.98
