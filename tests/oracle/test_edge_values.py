"""Every operator and kind on edge values, beside TensorFlow Lite's reference kernels.

TEGULA_SWEEP=N gives each test N times as many cases.
"""

import os
import re

import numpy as np
import pytest
import tegula
from case import GENERATORS
from coverage_table import COVERED
from edge_values import NOT_FINITE, SUMMING, EdgeRecipe, example_of, themes_of
from model_builder import ModelBuilder
from oracles import ROOT, Refused, run_apart
from tegula_process import run_tegula

CASES = 4 * int(os.environ.get("TEGULA_SWEEP", "1"))
# Each with an instruction set; the empty name is the fastest.
WAYS = [(["reference"], ""), (["cpu"], ""), (["cpu"], "portable"), (["mcu", "reference"], "")]
WITHOUT_CASES = {
    "CALL_ONCE": "the cases of ASSIGN_VARIABLE have it",
    "READ_VARIABLE": "the same",
    "VAR_HANDLE": "the same",
    "COMPLEX_ABS": "the cases of RFFT2D have it",
    "IMAG": "the same",
    "REAL": "the same",
    "WHERE": "staged_models.py has it",
    "Convolution2DTransposeBias": "only MediaPipe has it; the shared cases hold its results",
    "MaxPoolingWithArgmax2D": "the same",
    "MaxUnpooling2D": "the same",
    "IF": "it computes nothing itself",
    "STABLEHLO_COMPOSITE": "the same",
    "WHILE": "the same",
    "INSTANCE_NORM": "only Circle has it, so there is no oracle",
    "RMS_NORM": "the same",
}


def difference(actual, expected, operator):
    """In words, or None. NaN and infinity must be where the oracle has them, and nowhere else."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    wrong = actual != expected
    if expected.dtype.kind == "f":
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        absolute = 1e-3 * largest if operator in SUMMING else 1e-5
        relative = 1e-3 if operator == "POW" else 1e-4  # It squares floats again and again.
        wrong = ~np.isclose(actual, expected, relative, absolute, equal_nan=True)
    if not wrong.any():
        return None
    first = np.flatnonzero(wrong)[:6]
    return (
        f"differs in {wrong.sum()} of {wrong.size} values, first at {first.tolist()}:\n"
        f"  tegula {actual.ravel()[first].tolist()}\n  oracle {expected.ravel()[first].tolist()}"
    )


def differences(example, operator, backends):
    steps = run_tegula(example.flatbuffer, backends, example.feeds)
    for actual, expected in zip(steps, example.expected, strict=True):
        for *pair, note in zip(actual, expected, example.notes, strict=True):
            if text := difference(*pair, operator):
                yield f"{backends}: {text}\n{note}"


def is_taken(recipe):
    """Scales that tegula cannot follow are refused at import, and the message says so."""
    try:
        tegula.Model(example_of([recipe]).flatbuffer, ["reference"])
    except Refused:
        return False
    except tegula.Error as error:
        assert recipe.theme == "scales" and "scale" in str(error), f"{recipe}: {error}"
        return False
    return True


def ways_for(kind):
    """The NPU takes only quantized layers. OpenCL builds slowly, so it has a test of its own."""
    if kind not in ("float32", "float16", "hybrid", "int32", "int64"):
        return [*WAYS, (["npu", "cpu"], "")]
    return WAYS


def taken_example(recipes):
    recipes = [recipe for recipe in recipes if not recipe.add_to(ModelBuilder()).is_undefined]
    try:
        example = example_of(recipes)
        tegula.Model(example.flatbuffer, ["reference"])
    except (Refused, tegula.Error):
        recipes = list(filter(is_taken, recipes))
        assert recipes, "no case is left"
        example = example_of(recipes)
    return example


def check(example, operator, backends):
    if found := list(differences(example, operator, backends)):
        pytest.fail("\n".join([f"{len(found)} failures", *found[:3]]), pytrace=False)


@pytest.mark.parametrize(("operator", "kind"), COVERED["tflite"])
def test_edge_values(operator, kind, monkeypatch):
    themes = themes_of(operator, kind)
    example = taken_example(
        [EdgeRecipe(operator, kind, theme, seed) for theme in themes for seed in range(CASES)]
    )
    for backends, instruction_set in ways_for(kind):
        monkeypatch.setenv("TEGULA_ISA", instruction_set)
        check(example, operator, backends)


@pytest.mark.parametrize(
    "operator",
    sorted({key[0] for key, make in GENERATORS.items() if make.__module__ != "families.movement"}),
)
def test_edge_values_on_opencl(operator):
    """One case for each kind with a kernel of its own, of the operators that compute."""
    kinds = [kind for name, kind in COVERED["tflite"] if name == operator]
    kinds = [kind for kind in kinds if kind in ("float32", "int32", "int8", "bool")]
    recipes = []
    for kind in kinds:
        themes = themes_of(operator, kind)
        if operator in SUMMING:
            themes = sorted(set(themes) & NOT_FINITE) or themes
        theme = " ".join(themes) if kind == "float32" else "limits"
        recipes += [EdgeRecipe(operator, kind, theme, seed) for seed in range(CASES // 4)]
    check(taken_example(recipes), operator, ["opencl", "cpu"])


def test_no_supported_operator_is_missing():
    """A test of the manual holds that page to what `tegula ops` prints."""
    page = (ROOT / "docs" / "operators.md").read_text()
    supported = set(re.findall(r"^[|-] ([A-Z]\w+)", page, re.MULTILINE))
    assert supported - {operator for operator, _ in COVERED["tflite"]} == set(WITHOUT_CASES)


def test_an_int16_exponential_saturates_where_its_floats_overflow():
    model, steps = ModelBuilder(), np.arange(1024, 32768, 64, np.int16)
    model.operator("EXP", [model.input(steps, 0.01)], [model.output(np.int16, 0.01)])
    [[result]] = run_tegula(model.serialize(), ["cpu"], model.feeds())
    assert (result == 32767).all()


def lookup(operator, indices):
    model = ModelBuilder()
    inputs = [model.input(np.zeros([3, 4], np.float32)), model.input(np.array(indices, np.int32))]
    order = -1 if operator == "EMBEDDING_LOOKUP" else 1
    model.operator(
        operator, inputs[::order], [model.output(np.float32)], *OPTIONS.get(operator, ())
    )
    return model, "out of range"


def division(operator, dtype):
    model = ModelBuilder()
    inputs = [model.input(np.array(values, dtype)) for values in ([7, 7], [2, 0])]
    model.operator(operator, inputs, [model.output(dtype)], *OPTIONS.get(operator, ()))
    return model, "divides an integer by 0"


OPTIONS = {"GATHER": ["GatherOptions"], "DIV": ["DivOptions"]}


@pytest.mark.parametrize("backend", ["reference", "cpu", "mcu", "opencl", "npu"])
@pytest.mark.parametrize(
    ("make", "operator", "argument"),
    [
        (lookup, "GATHER", [3]),
        (lookup, "GATHER", [-1]),
        (lookup, "EMBEDDING_LOOKUP", [3]),
        (lookup, "GATHER_ND", [[2, 4]]),
        (lookup, "GATHER_ND", [[1, -1]]),
        (division, "DIV", "int32"),
        (division, "FLOOR_DIV", "int8"),
        (division, "FLOOR_DIV", "int32"),
        (division, "FLOOR_MOD", "int16"),
        (division, "FLOOR_MOD", "int64"),
    ],
)
def test_a_run_fails_where_the_oracles_does(make, operator, argument, backend):
    model, message = make(operator, argument)
    with pytest.raises(Refused):
        run_apart("tflite", model.serialize(), model.feeds())
    with pytest.raises(tegula.Error, match=message):
        run_tegula(model.serialize(), list(dict.fromkeys([backend, "cpu"])), model.feeds())
