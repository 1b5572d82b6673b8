"""Edge values through every OpenVINO layer, in every element type, beside OpenVINO."""

import re
from pathlib import Path

import ir_dynamic_cases
import numpy as np
import pytest
from builder import openvino, openvino_ir
from edge_values import assert_same, is_same, on_each_backend
from ir_edge_cases import CASES, Edges, ops

SOURCE = Path(__file__).parents[2] / "src" / "import" / "openvino" / "ops"


def by_definition(model, inputs):
    """What OpenVINO's reference code gives, if it has any for these layers and types."""
    results = [openvino().Tensor(y.get_element_type(), y.get_shape()) for y in model.outputs]
    try:
        has_run = model.evaluate(results, [openvino().Tensor(x) for x in inputs])
    except RuntimeError:
        return None
    return [np.array(y.data) for y in results] if has_run else None


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("op", "fill", "dtype"),
    [pytest.param(op, *each, id=f"{op}-{each[1]}") for op, all_ in CASES.items() for each in all_],
)
def test_a_layer_matches_openvino_at_the_edges(op, fill, dtype, seed, tmp_path):
    e = Edges(dtype, seed)
    made = fill(e, op)
    nodes = made if isinstance(made, list) else [made]
    outputs = [y for x in nodes for y in (x.outputs() if hasattr(x, "outputs") else [x])]
    model = openvino().Model([ops.result(y) for y in outputs], e.parameters)
    on_cpu = openvino_ir(model, tmp_path / "model.xml")(e.inputs)
    defined = by_definition(model, e.inputs) or on_cpu
    for results in on_each_backend(tmp_path / "model.xml", dict(enumerate(e.inputs))):
        for got, first, second in zip(results, on_cpu, defined, strict=True):
            assert got.dtype == first.dtype
            # Either counts: the plugin computes most integers in float32, and approximates.
            wanted = np.where(is_same(got, second, e.slack), second, first)
            assert_same(got, wanted, e.arrays, e.slack)


def test_no_layer_is_left_out():
    text = "".join(path.read_text() for path in SOURCE.glob("*.cpp"))
    names = set(re.findall(r'^(?: {6}|  return \{)\{"([A-Z]\w+)",', text, re.M))
    for items in re.findall(r"add\((\".*?\"),\n", text, re.S):
        names.update(re.findall(r"(?<![=\w])\w+", items))
    # A file spells these three in its own way.
    assert names - {"PReLU", "ReLU", "SoftMax"} == {*CASES, *ir_dynamic_cases.CASES} - {"PRelu"}
