"""IR layers that choose boxes, branch or loop, beside OpenVINO."""

import numpy as np
import pytest
from builder import assert_close, openvino, openvino_ir
from edge_values import on_each_backend
from ir_dynamic_cases import CASES, Maker, ops


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("op", CASES)
def test_a_layer_matches_openvino(op, seed, tmp_path):
    e = Maker(seed)
    made = CASES[op](e, op)
    outputs = made if isinstance(made, list) else made.outputs()
    model = openvino().Model([ops.result(y) for y in outputs], e.parameters)
    expected = [np.array(y) for y in openvino_ir(model, tmp_path / "model.xml")(e.inputs)]
    for results in on_each_backend(tmp_path / "model.xml", dict(enumerate(e.inputs)), True):
        assert_close(results, expected)
