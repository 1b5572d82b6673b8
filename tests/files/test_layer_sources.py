"""A layer's shapes, node and PyTorch module: in reports, and as names for `--place`."""

import csv

import chain
import numpy as np
import pytest
from programs import DATA, json_of, tegula
from tiny_onnx import node, save

SCOPES = "pkg.torch.onnx.name_scopes"


@pytest.fixture
def model():
    nodes = [
        node("Conv", ["x", "w"], "a", "/layer1/layer1.0/conv1/Conv"),
        node(
            "Sigmoid", ["a"], "b", "node_sigmoid", {SCOPES: "['', 'layer1', 'layer1.1', 'sigmoid']"}
        ),
        node("Add", ["a", "b"], "c", "/layer10/Add"),
        node("GlobalAveragePool", ["c"], "d", "=pool", {SCOPES: "['', 'mean']"}),
    ]
    return save("m.onnx", {"x": [1, 3, 8, 6]}, nodes, ["d"], {"w": np.ones((5, 3, 3, 3))})


def test_rows_show_shapes_in_the_sources_order_and_where_layers_come_from(model):
    tegula("compile", model, "-o", "m.tgl")
    inner = [1, 5, 6, 4]
    for command, file in (("inspect", model), ("inspect", "m.tgl"), ("profile", model)):
        rows = json_of(command, file, "--backends", "cpu")["layers"]
        assert [
            (r["input_shapes"], r["output_shapes"], r["node"], r.get("module")) for r in rows
        ] == [
            ([[1, 3, 8, 6]], [inner], "/layer1/layer1.0/conv1/Conv", "layer1.0.conv1"),
            ([inner], [inner], "node_sigmoid", "layer1.1"),
            ([inner, inner], [inner], "/layer10/Add", "layer10"),
            ([inner], [[1, 5, 1, 1]], "=pool", None),
        ]
        (line,) = [x for x in tegula(command, file).stdout.splitlines() if x.startswith("a ")]
        assert "1x3x8x6 -> 1x5x6x4" in line and "layer1.0.conv1" in line
    tegula("profile", model, "--csv", "p.csv")
    with open("p.csv") as file:
        *_, add, pool = csv.DictReader(file)
    assert (add["input_shapes"], add["module"], pool["node"]) == (
        "1x5x6x4 1x5x6x4",
        "layer10",
        "'=pool",
    )


@pytest.mark.parametrize(
    ("pins", "moved"),
    [
        (["layer1=reference"], "ab"),
        (["layer1.0=reference"], "a"),
        (["node_sigmoid=reference", "=pool=reference"], "bd"),
        (["layer1.1=cpu", "layer1=reference"], "a"),
        (["layer1=cpu", "Conv=reference", "Add=reference"], "c"),
    ],
)
def test_place_takes_nodes_and_modules_and_the_narrowest_wins(model, pins, moved):
    tegula("compile", model, "-o", "m.tgl", *[f"--place={pin}" for pin in pins])
    rows = json_of("inspect", "m.tgl", "--target", "npu2")["layers"]
    assert "".join(row["name"] for row in rows if row["backend"] == "reference") == moved


def test_part_of_a_modules_name_is_no_name(model):
    assert (
        "no layer, node, module"
        in tegula("inspect", model, "--place", "layer=cpu", status=1).stderr
    )


def test_modules_in_the_names_that_ai_edge_torch_writes():
    root = "torchvision.models.resnet.ResNet/torch.nn.modules.container.Sequential_layer1/"
    names = [root + "torch.nn.modules.conv.Conv2d_down_sample;1", "model.1/conv_1/BiasAdd", "a/b"]
    rows = json_of("inspect", chain.named(names).save("m.tflite"))["layers"]
    assert [row.get("module") for row in rows] == ["layer1.down_sample", None, None]


def test_modules_in_the_names_that_openvino_writes(tmp_path):
    folder = DATA / "onnx" / "classifier_ir"
    text = (folder / "model.xml").read_text()
    line = next(line for line in text.splitlines() if 'type="Convolution"' in line)
    name = "__module.features.0/aten::_convolution/Convolution"
    renamed = line.replace(line.split('name="')[1].split('"')[0] + '"', name + '"', 1)
    (tmp_path / "m.xml").write_text(text.replace(line, renamed))
    (tmp_path / "m.bin").write_bytes((folder / "model.bin").read_bytes())
    rows = json_of("inspect", "m.xml")["layers"]
    assert [(r["op"], r["module"]) for r in rows if "module" in r] == [
        ("Convolution", "features.0")
    ]
