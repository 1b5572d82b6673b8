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


def run(case, backend):
    session = tegula.InferenceSession(case.model.SerializeToString(), [backend])
    names = [port.name for port in case.model.graph.input]
    given = zip(names, case.data_sets[0][0], strict=False)
    return session.run(None, {name: np.asarray(as_array(value)) for name, value in given})


def check(case, actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if "bernoulli" in case.name:  # Its expected values are draws of NumPy's generator.
        assert set(actual.ravel().tolist()) <= {0, 1}
    elif expected.dtype.name == "bfloat16":  # As ONNX's own runner compares them.
        np.testing.assert_allclose(np.float32(actual), np.float32(expected), 2**-6, case.atol)
    elif expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, case.rtol, max(case.atol, 1e-6))
    else:
        np.testing.assert_array_equal(actual, expected)


@cache
def refusal_of(name):
    """None for a case that passes."""
    case = CASES[name]
    try:
        tegula.Model(case.model.SerializeToString())
        results = [run(case, backend) for backend in ("reference", "cpu")]
    except tegula.Error as error:
        return str(error)
    for outputs in results:
        for actual, expected in zip(outputs, map(as_array, case.data_sets[0][1]), strict=True):
            check(case, actual, expected)
    return None


@pytest.mark.parametrize("name", CASES)
def test_a_case_passes_or_is_refused_by_name(name):
    if result := refusal_of(name):
        assert re.search(
            r"layer '.*' \(\w+\)|operators are not supported: \w|(input|output|tensor) '", result
        )


def test_the_manual_has_the_counts():
    passes = defaultdict(bool)
    for name, case in CASES.items():
        if len(case.model.graph.node) == 1:
            passes[case.model.graph.node[0].op_type] |= refusal_of(name) is None
    missing = sorted(op for op in passes if not passes[op])
    passed = sum(refusal_of(name) is None for name in CASES)
    page = " ".join(PAGE.read_text().split())
    assert passed >= 1900
    for text in (
        f"{len(passes) - len(missing)} of {len(passes)} operator types",
        f"{passed:,} of {len(CASES):,} cases",
        ", ".join(missing),
    ):
        assert text in page
