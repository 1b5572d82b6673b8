"""No output takes another format's name, or the place of a file that a model needs."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from programs import DATA, DEMO, run, tegula


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def with_models(in_a_folder_with_an_input):
    shutil.copy(DEMO, "demo")
    for name in ("external/model.onnx", "external/weights.data"):
        shutil.copy(DATA / "onnx" / name, ".")
    for name in ("model.xml", "model.bin"):
        shutil.copy(DATA / "onnx" / "classifier_ir" / name, ".")
    Path("link.tgl").symlink_to("model.bin")
    Path("target.json").write_text('{"columns": 2}')
    np.save("real.npy", np.zeros((1, 28, 28, 1), np.float32))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compile demo -o x.onnx", "another format"),
        ("compile demo -o x.TFLITE", "another format"),
        ("compile demo -o x.xml", "another format"),
        ("compile demo -o x.c", "another format"),
        ("compile demo -o demo", "its source model"),
        ("compile model.onnx -o ./model.onnx", "its source model"),
        ("compile model.onnx -o weights.data", "another format"),
        ("compile model.xml -o model.bin", "weights"),
        ("compile model.xml -o link.tgl", "weights"),
        ("profile model.xml --csv model.bin", "weights"),
        ("profile demo --html demo", "its source model"),
        ("profile demo --html x.onnx", "another format"),
        ("profile demo --csv x.json", "another format"),
        ("profile demo --target target.json --trace target.json", "this command reads"),
        ("profile demo --csv report --trace ./report", "overwrite another"),
        ("run demo -i x.npy -o result.npy", "makes a folder"),
        ("run demo -i x.npy --dump layers.json", "makes a folder"),
        ("run demo -i x.npy --save-input fed.png", "makes a folder"),
        ("run demo -i real.npy --save-input real.npy", "overwrite an input"),
    ],
)
def test_a_name_is_refused_and_nothing_changes(arguments, cause):
    before = files()
    assert cause in tegula(*arguments.split(), status=1).stderr
    assert files() == before


@pytest.mark.parametrize("name", ["x.onnx", "model.bin"])
def test_so_is_one_for_the_table_of_a_sweep(name):
    before = files()
    run("tegula-sweep", "model.xml", "--vary=columns=1", "--csv", name, status=1)
    assert files() == before


@pytest.mark.parametrize("name", ["x.tgl", "x", "x.v1.2", "x.bin"])
def test_a_package_replaces_a_package_under_any_neutral_name(name):
    tegula("compile", "demo", "-o", name)
    tegula("compile", "model.onnx", "-o", name)
    tegula("compile", name, "--backends", "reference", "-o", name)
    assert "reference" in tegula("inspect", name).stdout
