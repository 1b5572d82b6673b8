"""Runs each command so that all its JSON keys appear, the conditional ones too."""

import json
from pathlib import Path

import numpy as np
from checkout import DATA, DEMO, ROOT, output_of, tiny_onnx

FLOAT_DEMO = ROOT / "demo" / "fashion_float.tflite"
PICTURE = Path("pictures/ramp.pgm")
KINDS = {bool: "bool", int: "number", float: "number", str: "text", list: "list", dict: "object"}
# Only a machine with an OpenCL device shows these.
OPENCL_KEYS = "devices .opencl.devices[]"

DECODER = (DATA / "decoders/plain.onnx", "--state", "present.*=past_key_values.*")


def keys_of(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            if item is not None:
                yield f"{path}.{key}: {KINDS[type(item)]}"
            # These are named after the keys of a target file.
            if key not in ("sources", "settings"):
                yield from keys_of(item, f"{path}.{key}")


def ask(*arguments, **options):
    return json.loads(output_of("tegula", *arguments, "--json", **options))


def model_documents():
    """`compile` prints what `inspect` does."""
    on_npu = ("--backends", "npu,cpu")
    for model in (DATA / "onnx/classifier/model.onnx", DATA / "operators/shape.tflite"):
        yield "inspect", ask("inspect", model, *on_npu, "--disassemble")
        yield "compile", ask("compile", model, *on_npu, "-o", "model.tgl")
    quantize = ("--quantize", "int8", "--calibration", PICTURE.parent)
    yield "compile", ask("compile", FLOAT_DEMO, *quantize, "-o", "model.tgl")
    yield "export", ask("export", FLOAT_DEMO, *quantize, "-o", "model.tflite")
    yield "run", ask("run", DEMO, "-i", PICTURE, "--labels", ROOT / "demo" / "labels.txt")
    yield "inspect", ask("inspect", DEMO, "--backends", "mcu")
    yield "bench", ask("bench", DEMO, "--runs", 1)
    yield "bench", ask("bench", *DECODER, "--runs", 1)
    yield "split", ask("split", DATA / "awkward/float_wrapped.tflite", "-o", "split")


def profile_documents():
    yield "profile", ask("profile", *DECODER)
    yield "profile", ask("profile", DATA / "onnx/classifier/model.onnx")
    yield "profile", ask("profile", DATA / "awkward/float_wrapped.tflite", "--by", "instruction")
    for name, pins in (("old", ()), ("new", ("--place", "SOFTMAX=cpu"))):
        profile = ask("profile", DEMO, *pins)
        Path(f"{name}.json").write_text(json.dumps(profile))
        yield "profile", profile
    yield "compare", ask("compare", "old.json", "new.json")
    sweep = ("--vary", "columns=1,0", "--jobs", 1, "--json")
    model = DATA / "awkward/float_wrapped.tflite"
    yield "tegula-sweep", json.loads(output_of("tegula-sweep", model, *sweep))


def verify_documents():
    ask("run", DEMO, "-i", PICTURE, "--dump", "dump")
    yield "layers.json", json.loads(Path("dump/layers.json").read_text())
    layer = "dump/004_residual.npy"
    for wrong in (np.load(layer) ^ 1, np.zeros(3, np.int8)):
        np.save(layer, wrong)
        yield "verify", ask("verify", DEMO, "--against", "dump", status=1)


def data_documents():
    labels = ("--labels", ROOT / "demo" / "labels.txt")
    pictures = np.zeros((2, 28, 28, 1), np.int8)
    np.savez("set.npz", x=pictures, y=[0, 1])
    yield "eval", ask("eval", DEMO, "--data", "set.npz", "--against", DEMO)
    np.save("frames.npy", pictures[:, None])
    yield "run", ask("run", DEMO, "-i", "frames.npy", *labels)
    np.save("batch.npy", np.zeros((2, 10), np.float32))
    yield "run", ask("run", tiny_onnx.echo([2, 10]), "-i", "batch.npy", *labels)
    np.save("found.npy", np.ones((1, 1, 6), np.float32))
    yield "run", ask("run", tiny_onnx.echo([1, 1, 6]), "-i", "found.npy", *labels)
    model = tiny_onnx.save(
        "m.onnx", {"x": [2]}, [tiny_onnx.node("Relu", ["x"], "y", "/act/Relu")], ["y"]
    )
    yield "compile", ask("compile", model, "-o", "model.tgl")
    for command in ("inspect", "profile"):
        yield command, ask(command, model)


def list_documents():
    yield "ops", ask("ops")
    yield "targets", ask("targets")
    yield "targets NAME", ask("targets", "npu1")
    yield "devices", ask("devices")
    yield "devices", ask("devices", TEGULA_OPENCL_LIBRARY="./absent.so")


def json_keys():
    """Writes to the current folder."""
    PICTURE.parent.mkdir()
    PICTURE.write_bytes(b"P5 16 16 255\n" + bytes(range(256)))
    for documents in (
        model_documents,
        profile_documents,
        verify_documents,
        data_documents,
        list_documents,
    ):
        for command, document in documents():
            yield from (f"{command} {key}" for key in keys_of(document))
