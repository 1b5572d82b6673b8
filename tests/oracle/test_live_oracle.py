"""The Python package against the runtimes themselves, on more and larger cases than the goldens.

TEGULA_SWEEP=N gives each test N times as many cases.
"""

import os
import shutil

import keras_models
import numpy as np
import pytest
import tegula
from coverage_table import COVERED
from model_builder import with_first_versions
from oracles import ROOT, run_oracle
from random_models import Example, Recipe, accepted_example

BACKENDS = (
    {"backends": ["reference"]},
    {"backends": ["cpu"]},
    {"backends": ["cpu"], "threads": 2},
    {"backends": ["npu", "cpu"]},
    {"backends": ["npu", "cpu"], "target": "ethos-u55-64"},
    {"backends": ["npu", "cpu"], "target": "ethos-u65-512"},
)
SIZES = (4, 6, 8, 12, 6, 20)
CASES = 12 * int(os.environ.get("TEGULA_SWEEP", "1"))


def difference(actual, expected, is_exact):
    """In words, or None. Floats may be off by 1e-3 of the range, beside their own rounding."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    wrong = actual != expected
    if expected.dtype.kind == "f" and not is_exact:
        assert np.isfinite(expected).all(), "the case left the operator's domain"
        largest = np.abs(expected).max()
        tolerance = 1e-3 * (np.ptp(expected) or largest) + 1e-6 * (1 + largest)
        wrong = ~(np.abs(actual - expected) <= tolerance)
    if not wrong.any():
        return None
    first = np.flatnonzero(wrong)[:8]
    return (
        f"differs in {wrong.sum()} of {wrong.size} values, first at {first.tolist()}:\n"
        f"  tegula {actual.ravel()[first].tolist()}\n  oracle {expected.ravel()[first].tolist()}"
    )


def differences(example, numerics, options, is_exact):
    try:
        session = tegula.InferenceSession(example.flatbuffer, numerics=numerics, **options)
        results = [session.run(None, dict(enumerate(feed))) for feed in example.feeds]
    except tegula.Error as error:
        yield str(error)
        return
    for step, (actual, expected) in enumerate(zip(results, example.expected, strict=True)):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            if text := difference(*pair, is_exact):
                yield f"step {step}, output {index} {text}\n{example.notes[index]}"


def save(example, folder):
    folder.mkdir(parents=True)
    (folder / "model.tflite").write_bytes(example.flatbuffer)
    for role, steps in (("input", example.feeds), ("expected", example.expected)):
        for step, arrays in enumerate(steps):
            for index, array in enumerate(arrays):
                np.save(folder / f"step_{step}_{role}_{index}.npy", array)


def check(example, name, kind, numerics):
    folder = ROOT / "build" / "oracle_failures" / f"{name}-{kind}-{numerics}"
    shutil.rmtree(folder, ignore_errors=True)
    for options in BACKENDS:
        if found := list(differences(example, numerics, options, name == "DEQUANTIZE")):
            save(example, folder)
            title = f"{len(found)} failures with {options}; see {folder}"
            pytest.fail("\n".join([title, *found[:2]]), pytrace=False)


@pytest.mark.parametrize(
    ("operator", "kind", "numerics"),
    sorted((*each, numerics) for numerics, covered in COVERED.items() for each in covered),
)
def test_operator(operator, kind, numerics):
    # Each runtime gets other seeds, since most of their kernels are the same.
    first = 100_000 * (1 + list(COVERED).index(numerics))
    recipes = [Recipe(operator, kind, first + i, SIZES[i % len(SIZES)]) for i in range(CASES)]
    check(accepted_example(recipes, numerics), operator, kind, numerics)


@pytest.mark.parametrize(
    ("name", "kind", "numerics"),
    [
        (name, kind, numerics)
        for name, (_, kinds) in keras_models.MODELS.items()
        for kind in kinds.split()
        for numerics in COVERED
        if numerics != "tflm" or (name, kind) in keras_models.IN_TFLM
    ],
)
def test_keras(name, kind, numerics):
    flatbuffer, feeds = keras_models.converted(name, kind)
    expected = run_oracle(numerics, with_first_versions(flatbuffer), feeds)
    assert all(np.ptp(array.astype(float)) > 0 for array in expected[-1]), "the outputs say nothing"
    notes = [f"seed {keras_models.SEED}"] * len(expected[0])
    check(Example(flatbuffer, feeds, expected, notes), name, kind, numerics)
