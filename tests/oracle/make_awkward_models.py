"""Writes tests/data/awkward: models whose point is their form, with results known by hand."""

from pathlib import Path

import numpy as np
from model_builder import ModelBuilder, empty_graph, record, schema

FOLDER = Path(__file__).parents[1] / "data" / "awkward"
INSTANCE_NORM, RMS_NORM = (-2, 254), (-6, 250)


def floats(*shape):
    return np.zeros(shape, np.float32)


def doubling(shape, signature):
    b = ModelBuilder()
    x = b.input(floats(*shape), name="x")
    b.graph.tensors[x].shapeSignature = signature
    y = b.output(np.float32, name="y")
    b.operator("ADD", [x, x], [y])
    b.model.signatureDefs = [
        record(
            "SignatureDef",
            inputs=[record("TensorMap", name="picture", tensorIndex=x)],
            outputs=[record("TensorMap", name="doubled", tensorIndex=y)],
        )
    ]
    return b.serialize()


def flattening():
    """As converters flatten under a free batch: SHAPE, STRIDED_SLICE, PACK, RESHAPE."""
    b = ModelBuilder()
    x = b.input(floats(1, 2, 3), name="x")
    b.graph.tensors[x].shapeSignature = [-1, 2, 3]
    shape, batch, target = (b.tensor([], np.int32) for _ in range(3))
    ends = [b.constant(np.int32([value])) for value in (0, 1, 1)]
    b.operator("SHAPE", [x], [shape])
    b.operator("STRIDED_SLICE", [shape, *ends], [batch], "StridedSliceOptions", shrinkAxisMask=1)
    b.operator("PACK", [batch, b.constant(np.array(6, np.int32))], [target])
    b.operator("RESHAPE", [x, target], [b.output(np.float32)])
    return b.serialize()


def unsupported_tail(name):
    b = ModelBuilder()
    x = b.input(floats(4), name="x")
    scores, boxes = b.tensor([4], np.float32, name="scores"), b.tensor([4], np.float32)
    b.operator("RELU", [x], [scores])
    b.operator(name, [scores, b.input(floats(1), name="limit")], [boxes])
    b.operator("UNIQUE", [boxes], [b.output(np.float32), b.output(np.int32)])
    b.model.operatorCodes[-1].version = 7
    return b.serialize()


def future_operator():
    b = ModelBuilder()
    b.operator("RELU", [b.input(floats(4))], [b.output(np.float32)])
    code = b.model.operatorCodes[0]
    code.builtinCode, code.deprecatedBuiltinCode, code.version = 999, 127, 2
    return b.serialize()


def wrapped(dtype, *quantization):
    b = ModelBuilder()
    x = b.input(np.zeros(4, dtype), *quantization, name="x")
    before, after = b.tensor([4], np.int8, 0.5, 3), b.tensor([4], np.int8, 0.5, 3)
    b.operator("QUANTIZE", [x], [before])
    b.operator("RELU", [before], [after])
    y = b.output(dtype, *quantization, name="y")
    b.operator("QUANTIZE" if quantization else "DEQUANTIZE", [after], [y])
    return b.serialize()


def running_sum(takes_chunks=False):
    """It starts at 10. With chunks, each run adds a list of any length."""
    b = ModelBuilder()

    def handle():
        index = b.tensor([], None)
        b.operator("VAR_HANDLE", [], [index], "VarHandleOptions", container="", sharedName="sum")
        return index

    with b.initializer():
        b.operator("ASSIGN_VARIABLE", [handle(), b.constant(np.float32([10]))], [])
    variable, before, after = handle(), b.tensor([1], np.float32), b.output(np.float32)
    b.operator("READ_VARIABLE", [variable], [before])
    step = b.input(floats(1))
    if takes_chunks:
        b.graph.tensors[step].shapeSignature = [-1]
        chunk, step = step, b.tensor([1], np.float32)
        axes = b.constant(np.int32([0]))
        b.operator("SUM", [chunk, axes], [step], "ReducerOptions", keepDims=True)
    b.operator("ADD", [before, step], [after])
    b.operator("ASSIGN_VARIABLE", [variable, after], [])
    return b.serialize()


def with_signatures():
    """The first negates. The default squares, and gives that twice and then its input."""
    b = ModelBuilder()
    b.model.signatureDefs = []
    for number, (key, name) in enumerate((("negate", "NEG"), ("serving_default", "SQUARE"))):
        if number > 0:
            b.graph = empty_graph()
            b.model.subgraphs.append(b.graph)
        x, y = (b.tensor([2], np.float32, name=f"{key}_{side}:0") for side in "xy")
        b.operator(name, [x], [y])
        outputs = {"y": y, "again": y, "echo": x} if number > 0 else {"y": y}
        b.graph.inputs, b.graph.outputs = [x], list(outputs.values())
        b.model.signatureDefs.append(
            record(
                "SignatureDef",
                signatureKey=key,
                subgraphIndex=number,
                inputs=[record("TensorMap", name="x", tensorIndex=x)],
                outputs=[record("TensorMap", name=n, tensorIndex=i) for n, i in outputs.items()],
            )
        )
    return b.serialize()


def requantizing(given, made):
    """Each is a scale and a zero point."""
    b = ModelBuilder()
    b.operator("QUANTIZE", [b.input(np.zeros(4, np.int8), *given)], [b.output(np.int8, *made)])
    return b.serialize()


def turning():
    b = ModelBuilder()
    inputs = [b.input(floats(1, 2, 3)), b.constant(np.int32([0, 2, 1]))]
    b.operator("TRANSPOSE", inputs, [b.output(np.float32)])
    return b.serialize()


def branching(is_fixed):
    b = ModelBuilder()
    main = b.graph
    for name in ("NEG", "SQUARE"):
        b.graph = empty_graph()
        b.model.subgraphs.append(b.graph)
        b.operator(name, [b.input(floats(2))], [b.output(np.float32)])
    b.graph = main
    condition = (b.constant if is_fixed else b.input)(np.array(False))
    branches = {"thenSubgraphIndex": 1, "elseSubgraphIndex": 2}
    b.operator(
        "IF", [condition, b.input(floats(2))], [b.output(np.float32)], "IfOptions", **branches
    )
    return b.serialize()


def composite():
    b = ModelBuilder()
    main, b.graph = b.graph, empty_graph()
    b.model.subgraphs.append(b.graph)
    b.operator("SQUARE", [b.input(floats(2))], [b.output(np.float32)])
    b.graph = main
    operator = b.operator("STABLEHLO_COMPOSITE", [b.input(floats(2))], [b.output(np.float32)])
    operator.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    operator.builtinOptions2 = record("StableHLOCompositeOptions", decompositionSubgraphIndex=1)
    return b.serialize()


def choosing():
    b = ModelBuilder()
    inputs = [b.input(np.zeros(2, bool)), *(b.constant(np.float32([each] * 2)) for each in (1, 2))]
    b.operator("SELECT_V2", inputs, [b.output(np.float32)])
    b.operator("LOGICAL_NOT", inputs[:1], [b.output(bool)])
    return b.serialize()


def circle(kind, shape, *constants):
    """Epsilon is the first field of both options, as beta is of SOFTMAX's."""
    b = ModelBuilder()
    inputs = [b.input(floats(*shape)), *(b.constant(np.float32(each)) for each in constants)]
    operator = b.operator("SOFTMAX", inputs, [b.output(np.float32)], "SoftmaxOptions", beta=3.0)
    code = b.model.operatorCodes[0]
    code.builtinCode = 0  # Old files have only the short code.
    code.deprecatedBuiltinCode, operator.builtinOptionsType = kind
    return b.serialize().replace(b"TFL3", b"CIR0", 1)


def main():
    models = {
        "free_batch": doubling([1, 2], [-1, 2]),
        "free_size": doubling([1, 1, 1, 3], [-1, -1, -1, 3]),
        "stored_size": doubling([1, 4, 5, 3], [-1, -1, -1, 3]),
        "flattening": flattening(),
        "flex": unsupported_tail("FlexCombinedNonMaxSuppression"),
        "ethos_u": unsupported_tail("ethos-u"),
        "future_operator": future_operator(),
        "float_wrapped": wrapped(np.float32),
        "uint8_wrapped": wrapped(np.uint8, 0.5, 131),
        "running_sum": running_sum(),
        "running_sum_of_chunks": running_sum(takes_chunks=True),
        "signatures": with_signatures(),
        "halves_to_quarters": requantizing((0.5, 0), (0.25, 0)),
        "quarters_shifted": requantizing((0.25, 0), (0.25, 3)),
        "turning": turning(),
        "fixed_branch": branching(True),
        "computed_branch": branching(False),
        "composite": composite(),
        "choosing": choosing(),
        "instance_norm": circle(INSTANCE_NORM, [1, 1, 2, 2], [2, 4], [1, -1]),
        "rms_norm": circle(RMS_NORM, [1, 2], [2, 4]),
    }
    FOLDER.mkdir(exist_ok=True)
    for name, content in models.items():
        suffix = "circle" if content[4:8] == b"CIR0" else "tflite"
        (FOLDER / f"{name}.{suffix}").write_bytes(content)


if __name__ == "__main__":
    main()
