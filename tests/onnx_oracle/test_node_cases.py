"""ONNX's own node tests. A case passes or is refused; none may give a wrong result."""

import re
import warnings
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
import tegula
from onnx.backend.test.case.node import collect_testcases

PAGE = Path(__file__).parents[2] / "docs" / "onnx.md"

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = {case.name: case for case in collect_testcases()}


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def run(case, fixed, backend):
    """With the inputs from `fixed` on made constants, as a shape or an axis must be."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    names = [port.name for port in model.graph.input]
    inputs = dict(zip(names, map(as_array, case.data_sets[0][0]), strict=False))
    for name in names[fixed:]:
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(np.asarray(inputs.pop(name)), name)
        )
    session = tegula.InferenceSession(model.SerializeToString(), [backend])
    return session.run(None, {name: np.asarray(value) for name, value in inputs.items()})


@cache
def outcome(name):
    """How the case passes: "as it is", "with constants", or the message that refuses it."""
    case = CASES[name]
    count = len(case.model.graph.input)
    if not all(isinstance(as_array(x), np.ndarray | np.generic) for x in case.data_sets[0][0]):
        with pytest.raises(tegula.Error) as refusal:
            tegula.InferenceSession(case.model.SerializeToString())
        return str(refusal.value)
    for fixed in range(count, -1, -1):
        try:
            results = [run(case, fixed, backend) for backend in ("reference", "cpu")]
        except tegula.Error as error:
            if "depends on the data" in str(error) and fixed > 0:
                continue
            return str(error)
        for outputs in results:
            for actual, expected in zip(outputs, map(as_array, case.data_sets[0][1]), strict=True):
                assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
                if expected.dtype.kind == "f":
                    np.testing.assert_allclose(actual, expected, case.rtol, max(case.atol, 1e-6))
                else:
                    np.testing.assert_array_equal(actual, expected)
        return "as it is" if fixed == count else "with constants"


@pytest.mark.parametrize("name", CASES)
def test_a_case_passes_or_is_refused_by_name(name):
    if (result := outcome(name)) not in ("as it is", "with constants"):
        assert re.search(
            r"layer '.*' \(\w+\)|operators are not supported: \w|(input|output|tensor) '", result
        )


def test_the_manual_has_the_counts():
    outcomes = defaultdict(set)
    for name, case in CASES.items():
        if len(case.model.graph.node) == 1:
            outcomes[case.model.graph.node[0].op_type].add(outcome(name))
    plain = sorted(op for op, seen in outcomes.items() if "as it is" in seen)
    fixed = sorted(
        op for op, seen in outcomes.items() if "with constants" in seen and op not in plain
    )
    passed = sum(outcome(name) in ("as it is", "with constants") for name in CASES)
    page = " ".join(PAGE.read_text().split())
    assert len(plain) >= 90
    for text in (
        f"{len(plain) + len(fixed)} of {len(outcomes)} operator types",
        f"{passed:,} of {len(CASES):,} cases",
        ", ".join(plain),
        ", ".join(fixed),
    ):
        assert text in page
