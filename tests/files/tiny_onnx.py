"""Writes small float ONNX models and tensors, by the field numbers of onnx.proto."""

from pathlib import Path

import numpy as np


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def fields(number, values):
    return b"".join(field(number, value) for value in values)


def pairs(number, texts):
    return fields(number, [field(1, key) + field(2, text) for key, text in (texts or {}).items()])


def tensor(array, name=""):
    code = {"float32": 1, "int64": 7}[array.dtype.name]
    return fields(1, array.shape) + field(2, code) + field(8, name) + field(9, array.tobytes())


def node(op, inputs, output, name="", metadata=None):
    return fields(1, inputs) + field(2, output) + field(3, name) + field(4, op) + pairs(9, metadata)


def port(name, shape):
    sizes = fields(1, [field(2 if isinstance(size, str) else 1, size) for size in shape])
    return field(1, name) + field(2, field(1, field(1, 1) + field(2, sizes)))


def save(path, inputs, nodes, outputs, constants=None, metadata=None):
    graph = fields(1, nodes) + fields(11, [port(*item) for item in inputs.items()])
    graph += fields(5, [tensor(np.float32(v), name) for name, v in (constants or {}).items()])
    graph += fields(12, [field(1, name) for name in outputs])
    Path(path).write_bytes(
        field(1, 8) + field(7, graph) + field(8, field(2, 17)) + pairs(14, metadata)
    )
    return path


def echo(*shapes, path="echo.onnx", factor=1, metadata=None):
    """Output y<i> is input x<i> times the factor."""
    numbers = range(len(shapes))
    inputs = {f"x{i}": shapes[i] for i in numbers}
    nodes = [node("Mul", [f"x{i}", "factor"], f"y{i}") for i in numbers]
    return save(path, inputs, nodes, [f"y{i}" for i in numbers], {"factor": factor}, metadata)
