"""Writes TFLite files operator by operator."""

import contextlib

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from tensorflow.lite.python import schema_py_generated as schema

# The interpreters register no earlier version of these.
VERSIONS = {"BROADCAST_TO": 2}


def record(table, **fields):
    result = getattr(schema, table + "T")()
    for field, value in fields.items():
        assert hasattr(result, field), field
        setattr(result, field, value)
    return result


def type_code(dtype):
    return getattr(schema.TensorType, np.dtype(dtype).name.upper())


def empty_graph():
    return record("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])


def with_first_versions(flatbuffer):
    """The reference resolvers lack the newest versions of kernels that ignore their version."""
    model = schema.ModelT.InitFromPackedBuf(flatbuffer, 0)
    for code in model.operatorCodes:
        if code.builtinCode in (
            schema.BuiltinOperator.TILE,
            schema.BuiltinOperator.FULLY_CONNECTED,
        ):
            code.version = 1
    return serialize(model)


def serialize(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class ModelBuilder:
    """Each operator gets inputs and outputs of its own, so one file holds many cases."""

    def __init__(self):
        self.graph = empty_graph()
        self.model = record(
            "Model", version=3, subgraphs=[self.graph], buffers=[schema.BufferT()], operatorCodes=[]
        )
        self.input_values = []
        self.steps = 1

    def tensor(self, shape, dtype, scales=None, zero_point=0, axis=0, name=None):
        tensor = record(
            "Tensor",
            name=name or f"t{len(self.graph.tensors)}",
            shape=[int(size) for size in shape],
            type=schema.TensorType.RESOURCE if dtype is None else type_code(dtype),
        )
        if scales is not None:
            scales = np.atleast_1d(scales).astype(np.float32)
            tensor.quantization = record(
                "QuantizationParameters",
                scale=scales,
                zeroPoint=[int(each) for each in np.broadcast_to(zero_point, scales.shape)],
                quantizedDimension=axis,
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, values, *quantization, **keywords):
        index = self.tensor(values.shape, values.dtype, *quantization, **keywords)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(record("Buffer", data=np.frombuffer(values.tobytes(), np.uint8)))
        return index

    def int4_constant(self, values, *quantization, **keywords):
        nibbles = np.append(values.ravel(), [0] * (values.size % 2)).astype(np.int64) & 15
        packed = (nibbles[::2] | nibbles[1::2] << 4).astype(np.uint8)
        index = self.constant(packed, *quantization, **keywords)
        self.graph.tensors[index].shape = list(values.shape)
        self.graph.tensors[index].type = schema.TensorType.INT4
        return index

    def variable(self, shape, dtype, *quantization):
        index = self.tensor(shape, dtype, *quantization)
        self.graph.tensors[index].isVariable = True
        self.steps = 3
        return index

    def input(self, values, *quantization, **keywords):
        self.graph.inputs.append(self.tensor(values.shape, values.dtype, *quantization, **keywords))
        self.input_values.append(values)
        return self.graph.inputs[-1]

    def output(self, dtype, *quantization, **keywords):
        """Its shape is left for the reader to infer."""
        self.graph.outputs.append(self.tensor([], dtype, *quantization, **keywords))
        return self.graph.outputs[-1]

    def operator(self, name, inputs, outputs, options=None, **fields):
        """A name that is no builtin is a custom operator, whose fields go in a FlexBuffer."""
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        is_custom = number == schema.BuiltinOperator.CUSTOM
        codes = self.model.operatorCodes
        if all(code.builtinCode != number for code in codes):
            codes.append(record("OperatorCode", builtinCode=number, version=VERSIONS.get(name, 1)))
            codes[-1].deprecatedBuiltinCode = min(number, 127)
            codes[-1].customCode = name if is_custom else None
        index = [code.builtinCode for code in codes].index(number)
        operator = record("Operator", opcodeIndex=index, inputs=inputs, outputs=outputs)
        if is_custom:
            operator.customOptions = list(flexbuffers.Dumps(fields))
        elif options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = record(options, **fields)
        self.graph.operators.append(operator)
        return operator

    @contextlib.contextmanager
    def initializer(self):
        """Adds to the subgraph that CALL_ONCE runs."""
        if len(self.model.subgraphs) == 1:
            self.model.subgraphs.append(empty_graph())
            self.operator("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
        main, self.graph = self.model.subgraphs
        yield
        self.graph = main

    def set_output_shapes(self, arrays):
        for index, array in zip(self.graph.outputs, arrays, strict=True):
            self.graph.tensors[index].shape = list(array.shape)

    def feeds(self):
        """The inputs of each step. Later steps get the same values in another order."""
        rng = np.random.default_rng(0)
        return [self.input_values] + [
            [rng.permutation(each.ravel()).reshape(each.shape) for each in self.input_values]
            for _ in range(self.steps - 1)
        ]

    def serialize(self):
        return serialize(self.model)
