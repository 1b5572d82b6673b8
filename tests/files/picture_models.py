"""Writes TFLite models that give back their inputs, with any types, ranges and metadata."""

import json
import subprocess
from pathlib import Path

from programs import ROOT

SCHEMAS = ROOT / "src" / "import" / "tflite"
TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int16": 7, "int8": 9}
QUANTIZE, DEQUANTIZE, CAST = 114, 6, 53


def flatbuffer(schema, content, identifier=""):
    Path("schema.fbs").write_text((SCHEMAS / schema).read_text() + identifier)
    Path("content.json").write_text(json.dumps(content))
    subprocess.run(["flatc", "--binary", "schema.fbs", "content.json"], check=True)
    return Path("content.bin").read_bytes()


def metadata(*normalizations):
    """A mean and a deviation for each input."""
    ports = [
        {
            "process_units": [
                {"options_type": "Normalization", "options": {"mean": m, "deviation": d}}
            ]
        }
        for m, d in normalizations
    ]
    return flatbuffer("metadata.fbs", {"subgraphs": [{"inputs": ports}]})


def save(dtype="float32", steps=None, stated=None, inputs=1, shape=(1, 4, 4, 3)):
    """`steps` is the scale and zero point of an integer input, or of a float one's QUANTIZE."""
    tensors, operators, firsts, lasts = [], [], [], []

    def add(name, kind, code=None):
        tensors.append({"name": name, "shape": shape, "type": TYPES[kind]})
        if steps and kind != "float32":
            tensors[-1]["quantization"] = {"scales": [steps[0]], "zero_points": [steps[1]]}
        last = len(tensors) - 1
        if code is not None:
            index = [QUANTIZE, DEQUANTIZE, CAST].index(code)
            operators.append({"code_index": index, "inputs": [last - 1], "outputs": [last]})
        return last

    for i in range(inputs):
        firsts.append(add(f"x{i}", dtype))
        if steps and dtype == "float32":
            add(f"steps{i}", "int8", QUANTIZE)
        lasts.append(add(f"y{i}", "float32", DEQUANTIZE if steps else CAST))
    model = {
        "version": 3,
        "operator_codes": [{"short_code": n, "code": n} for n in (QUANTIZE, DEQUANTIZE, CAST)],
        "subgraphs": [
            {"tensors": tensors, "inputs": firsts, "outputs": lasts, "operators": operators}
        ],
        "buffers": [{}, {"data": list(stated or b"")}],
        "metadata": [{"name": "TFLITE_METADATA", "buffer": 1}] if stated else [],
    }
    path = Path("model.tflite")
    path.write_bytes(flatbuffer("tflite.fbs", model, 'file_identifier "TFL3";'))
    return path
