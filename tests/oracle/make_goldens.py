"""Writes tests/data/operators, staged and refused. `make goldens` runs it.

NAME.tflite is for TensorFlow Lite's numerics, NAME.tflm.tflite and NAME.litert.tflite for the
others'. Beside each, a .bin file holds the bytes of the inputs and then of the oracle's outputs,
for one step after another.
"""

import itertools
import shutil

import edge_values
import numpy as np
import staged_models
from coverage_table import COVERED, NOT_IN_TFLITE
from model_builder import ModelBuilder
from oracles import ROOT, run_oracle
from random_models import Recipe, example_of, is_accepted

DATA = ROOT / "tests" / "data"
# How many cases each kind gets. Other kinds get one.
CASES = {"int8": 5, "int16": 2, "float32": 2, "hybrid": 2}
ROUNDED_DIFFERENTLY = {
    "litert": {
        "ABS": "int16",
        "FULLY_CONNECTED": "int8 uint8 int16 int16_bias32",
        "GELU": "int16",
        "LEAKY_RELU": "int16",
        "MUL": "int16",
        "RELU": "int16",
        "SQRT": "int8 int16",
    },
    "tflm": {
        "ADD": "int16_pot",
        "LOGISTIC": "int8",
        "MUL": "int16",
        "PRELU": "int8",
        "RELU6": "int8 int16",
        "RSQRT": "int16",
        "SOFTMAX": "int16",
        "SUB": "int16_pot",
        "TANH": "int8",
        "UNIDIRECTIONAL_SEQUENCE_LSTM": "int8",
    },
}
# Here only about one value in a million tells. A search from this seed, at this size, ends soon.
RARE = {"LOGISTIC": (15, 24), "PRELU": (6558, 40), "TANH": (8916, 24)}
# Edge values, in a few files of many operators: the kinds, and how many cases each gets.
EDGES = {
    "casts": ("CAST", "float32 int32 int64", 1),
    "divisions": ("DIV FLOOR_DIV FLOOR_MOD SQRT RSQRT HARD_SWISH QUANTIZE", "float32", 2),
    "functions": (
        "ABS COS EXP FLOOR GELU LEAKY_RELU LOG LOGISTIC RELU SIGN SIN SOFTMAX TANH",
        "float32",
        1,
    ),
    "integers": ("ADD MUL DIV FLOOR_DIV FLOOR_MOD MAXIMUM SUM", "int32", 1),
    "pairs": ("ADD MUL MAXIMUM MINIMUM POW PRELU LESS_EQUAL", "float32", 2),
    "rankings": ("ARG_MAX ARG_MIN MAX_POOL_2D REDUCE_MAX REDUCE_MIN", "float32", 6),
    "windows": ("CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV", "float32", 4),
}


def write_arrays(name, feeds, expected):
    steps = zip(feeds, expected, strict=True)
    arrays = [array for inputs, outputs in steps for array in (*inputs, *outputs)]
    (DATA / "operators" / f"{name}.bin").write_bytes(b"".join(a.tobytes() for a in arrays))


def write_golden(name, recipes, numerics):
    write_example(name, example_of(recipes, numerics))


def write_example(name, example):
    (DATA / "operators" / f"{name}.tflite").write_bytes(example.flatbuffer)
    write_arrays(name, example.feeds, example.expected)


def edge_recipes(operator, kind, count):
    """Sums and rankings get only NaN and infinity, which many other edges would hide."""
    themes = edge_values.themes_of(operator, kind)
    if kind != "float32":
        themes = ["limits"]
    elif operator in edge_values.SUMMING or operator.startswith(("ARG", "REDUCE")):
        themes = sorted(edge_values.NOT_FINITE)
    else:
        themes = [" ".join(themes)]
    size = 4 if operator in edge_values.SUMMING else 8
    return [
        edge_values.EdgeRecipe(operator, kind, themes[seed % len(themes)], seed, size)
        for seed in range(count)
    ]


def write_edge_goldens():
    for name, (operators, kinds, count) in EDGES.items():
        pairs = itertools.product(operators.split(), kinds.split())
        recipes = [recipe for pair in pairs for recipe in edge_recipes(*pair, count)]
        write_example(f"edges_{name}", edge_values.example_of(recipes))


def recipes_of(operator, kind):
    """Wide types get small shapes, to save room."""
    count = 3 if "LSTM" in operator else CASES.get(kind, 1)
    if kind == "int8" and operator in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
        count *= 3
    return [Recipe(operator, kind, seed, 5 if kind == "int8" else 3) for seed in range(count)]


def telling_recipes(operator, kind, numerics):
    """Cases in which this runtime's result is not TensorFlow Lite's. They can be rare."""
    if (operator, kind) in NOT_IN_TFLITE:
        yield from (Recipe(operator, kind, seed, 6) for seed in range(2))
        return
    start, size = RARE.get(operator, (0, 6))
    for first in range(start, start + 10_000, 50):
        recipes = [Recipe(operator, kind, first + i, size) for i in range(50)]
        if "LSTM" in operator:
            recipes = list(filter(is_accepted, recipes))
        own, usual = (example_of(recipes, each).expected[-1] for each in (numerics, "tflite"))
        for recipe, *pair in zip(recipes, own, usual, strict=True):
            if not np.array_equal(*pair):
                yield recipe


def split_v_with_computed(role):
    model = ModelBuilder()
    inputs = [model.input(np.zeros([2, 6], np.int8), 1.0)]
    for name, array in (("sizes", np.array([2, 4], np.int32)), ("axis", np.array(1, np.int32))):
        inputs.append((model.input if name == role else model.constant)(array, name=f"the_{name}"))
    outputs = [model.output(np.int8, 1.0, name=name) for name in ("left", "right")]
    model.operator("SPLIT_V", inputs, outputs, "SplitVOptions", numSplits=2)
    return model


def unsupported_operators():
    model = ModelBuilder()
    for name in ("LSH_PROJECTION", "SKIP_GRAM", "LSH_PROJECTION"):
        model.operator(name, [model.input(np.zeros([4], np.float32))], [model.output(np.float32)])
    return model


def write_staged():
    shutil.rmtree(DATA / "staged", ignore_errors=True)
    for make in staged_models.ALL:
        model, feeds = make()
        folder, flatbuffer = DATA / "staged" / make.__name__, model.serialize()
        for number, step in enumerate(
            zip(feeds, run_oracle("tflite", flatbuffer, feeds), strict=True)
        ):
            (case := folder / f"case{number}").mkdir(parents=True)
            for side, arrays in zip(("input", "output"), step, strict=True):
                for index, array in enumerate(arrays):
                    np.save(case / f"{side}_{index}.npy", array)
        (folder / "model.tflite").write_bytes(flatbuffer)


def main():
    write_staged()
    for path in (DATA / "operators").glob("*.tflite"):
        path.unlink()
        path.with_suffix(".bin").unlink()
    for operator, pairs in itertools.groupby(COVERED["tflite"], lambda pair: pair[0]):
        recipes = [recipe for pair in pairs for recipe in recipes_of(*pair)]
        write_golden(operator.lower(), recipes, "tflite")
    for numerics, operators in ROUNDED_DIFFERENTLY.items():
        for operator, kinds in operators.items():
            recipes = []
            for kind in kinds.split():
                count = 1 if operator in RARE else 2
                found = list(itertools.islice(telling_recipes(operator, kind, numerics), count))
                assert found, f"{numerics} rounds {kind} {operator} as TensorFlow Lite does"
                recipes += found
            write_golden(f"{operator.lower()}.{numerics}", recipes, numerics)
    write_edge_goldens()

    feeds = [[np.random.default_rng(0).integers(-128, 128, [1, 28, 28, 1], np.int8)]]
    demo = (ROOT / "demo" / "fashion_int8.tflite").read_bytes()
    write_arrays("demo", feeds, run_oracle("tflite", demo, feeds))

    for name, model in {
        "split_v_computed_axis": split_v_with_computed("axis"),
        "split_v_computed_sizes": split_v_with_computed("sizes"),
        "unsupported_operators": unsupported_operators(),
    }.items():
        (DATA / "refused" / f"{name}.tflite").write_bytes(model.serialize())


if __name__ == "__main__":
    main()
