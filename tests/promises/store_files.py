"""Stores this version's packages and target files in tests/data/formats, until it is released.

Beside each NAME.tgl in the archive, NAME.bin holds the bytes of the inputs and then of the outputs,
for one step after another. The steps take the shape groups in turn. The outputs are the goldens of
TensorFlow Lite, TFLite Micro, LiteRT and ONNX Runtime, copied as `make goldens` may replace them.
"""

import io
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import tegula
from checkout import DATA, DEMO, FORMATS, ROOT, output_of, tiny_onnx

# Tables of int16 functions make a package larger than this, and add nothing after the first.
MOST_BYTES = 100_000
EVEN_IF_LARGE = {"abs"}
PICTURE_CASES = ROOT / "tests" / "files" / "cases"
ON_NPU = ("--backends", "npu,cpu")
# The other goldens are compiled for the cpu backend.
OPTIONS = {
    "add": (*ON_NPU, "--target", "npu2"),
    "assign_variable": ON_NPU,
    "average_pool_2d": (*ON_NPU, "--target", "xcve2302"),
    "batch_matmul": ON_NPU,
    "concatenation": ON_NPU,
    "conv_2d": ON_NPU,
    "depthwise_conv_2d": ON_NPU,
    "fully_connected.litert": ON_NPU,
    "hard_swish": ON_NPU,
    "logical_and": ("--backends", "opencl,cpu"),
    "max_pool_2d": (*ON_NPU, "--target", FORMATS / "target_1.json"),
    "mul": (*ON_NPU, "--place", "MUL=cpu"),
    "mean": ("--backends", "npu,mcu"),
    "pad": ON_NPU,
    "softmax": ON_NPU,
    "svdf": ("--backends", "mcu"),
    "cast": ON_NPU,
    "tile": ("--backends", "reference"),
}


def package_of(model, *options):
    with tempfile.TemporaryDirectory() as folder:
        output_of("tegula", "compile", model, "-o", f"{folder}/model.tgl", *options)
        return Path(folder, "model.tgl").read_bytes()


def case_in(folder, *options):
    golden = b"".join(np.load(path).tobytes() for path in sorted(folder.glob("case0/*.npy")))
    return folder.name, package_of(folder / "model.tflite", *options), golden


def tflite_cases():
    for model in sorted((DATA / "operators").glob("*.tflite")):
        numerics = model.stem.partition(".")[2] or "tflite"
        package = package_of(model, "--numerics", numerics, *OPTIONS.get(model.stem, ()))
        if len(package) <= MOST_BYTES or model.stem in {*OPTIONS, *EVEN_IF_LARGE}:
            yield model.stem, package, model.with_suffix(".bin").read_bytes()
    golden = (FORMATS / "package_1.bin").read_bytes()
    for_chip = (*ON_NPU, "--target", "ethos-u55-64", "--arena-limit", "16K")
    yield "ethos", package_of(DEMO, *for_chip), golden
    yield (
        "ethos_from_vela",
        package_of(DATA / "ethos" / "demo_ethos-u55-32.tflite", *ON_NPU),
        golden,
    )
    yield "demo", package_of(DEMO, *ON_NPU), golden
    yield case_in(DATA / "signatures" / "tflite_two_signatures", "--signature", "encode")
    yield case_in(PICTURE_CASES / "picture_metadata_normalisation")
    pictures = PICTURE_CASES / "picture_package_forgets_std"
    read_as = ("--std", "1", "--bgr", "--resize", "pad")
    quantizing = ("--quantize", "int8", "--calibration", pictures / "calibration", *read_as)
    # No framework quantizes as tegula does, so it has no steps.
    yield "calibrated", package_of(pictures / "model.tflite", *quantizing), b""
    yield "free_with_signature", package_of(DATA / "awkward" / "stored_size.tflite"), b""
    mixing = DATA / "free_rows" / "tflite_free_cumsum"
    shape = np.load(mixing / "case0" / "input_0.npy").shape
    yield case_in(mixing, "--shape", "x".join(map(str, shape)))


def onnx_cases():
    def golden(name):
        return [np.load(path) for path in sorted((DATA / "onnx" / name).glob("*.npy"))]

    def case(name, steps, *options):
        package = package_of(DATA / "onnx" / name / "model.onnx", *options)
        content = b"".join(a.tobytes() for step in steps for a in step)
        return f"onnx_{Path(name).name}", package, content

    names = ("classifier", "dynamic", "encoded", "encoder", "normalized", "recogniser", "segmenter")
    for name in (*names, "corners/timestamps"):
        yield case(name, [golden(name)])
    for name in (
        "bit_shift",
        "long_recurrence",
        "noise",
        "scatter_points",
        "wide_and_narrow_ports",
    ):
        yield case(f"composed/{name}", [golden(f"composed/{name}")])

    cut = ("--outputs", "if4", "--shape", "2x8")
    yield case("kept_source", [golden("kept_source")], *cut)
    yield case("bfloat16", [])  # NumPy alone has no such arrays.
    with tempfile.TemporaryDirectory() as folder:
        nodes = [tiny_onnx.node("Relu", ["x"], "y", "/act/Relu")]
        model = tiny_onnx.save(f"{folder}/model.onnx", {"x": [2]}, nodes, ["y"])
        yield "onnx_module_names", package_of(model), b""
        # Its input stays free, so the package keeps its source, with the tie and the state's shape.
        nodes = [
            tiny_onnx.node("Add", ["x", "last"], "y"),
            tiny_onnx.node("Add", ["last", "one"], "next"),
        ]
        inputs = {"x": [1, "length"], "last": [1, "width"]}
        model = tiny_onnx.save(f"{folder}/model.onnx", inputs, nodes, ["y", "next"], {"one": 1})
        tied = ("--state", "next=last", "--shape", "last=1x1")
        yield "onnx_tied_state", package_of(model, *tied), b""
    # With a past of fixed length, it is a program with each primitive of language models.
    decoder = DATA / "decoders" / "blocks.onnx"
    pasts = [f"past_key_values.{i}.{part}=1x2x4x16" for i in (0, 1) for part in ("key", "value")]
    shapes = ",".join(["input_ids=1x2", "attention_mask=1x6", *pasts])
    yield "onnx_decoder", package_of(decoder, "--shape", shapes), b""
    cached = ("--state", "present.*=past_key_values.*", "--cache-limit", "50", "--last-position")
    yield "onnx_decoder_with_cache", package_of(decoder, *cached), b""
    yield case("ties", [golden("ties")], *ON_NPU)
    # Its rows are independent, so the first is a golden too.
    rows = golden("free_sizes")
    yield case(
        "free_sizes", [[a[:1] for a in rows], rows], "--shape", "x0=1x5", "--shape", "x0=3x5"
    )


def main():
    archive = FORMATS / f"packages_{tegula.__version__}.tar.xz"
    if f"## {tegula.__version__} (unreleased)" not in (ROOT / "CHANGELOG.md").read_text():
        sys.exit(f"error: {tegula.__version__} is released, and what it stored is never rewritten")
    files = {"package.fbs": (ROOT / "src" / "package_file" / "package.fbs").read_bytes()}
    for name, package, golden in (*tflite_cases(), *onnx_cases()):
        files |= {f"{name}.tgl": package, f"{name}.bin": golden}
    with tarfile.open(archive, "w:xz") as out:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            out.addfile(member, io.BytesIO(content))

    # A Versal device differs from the default in much, and lists its shims.
    text = output_of("tegula", "targets", "xcve2302", "--json")
    name = f"target_{json.loads(text)['format']}_from_{tegula.__version__}.json"
    if text not in [path.read_text() for path in FORMATS.glob("target_*.json")]:
        (FORMATS / name).write_text(text)


if __name__ == "__main__":
    main()
