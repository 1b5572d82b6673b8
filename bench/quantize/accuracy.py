"""Quantizes the zoo's float models with default settings, and exports them.

It prints each one's error on samples that it was not calibrated on, beside ONNX Runtime's
quantizer, and what TensorFlow Lite, LiteRT, Vela and ONNX Runtime make of the exported files.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime
import tegula
import vendors
from cases import CALIBRATED, CASES, Feed
from vendors import Outputs

# TensorFlow Lite's reference kernels are slow.
IN_TFLITE = 2


def error_of(actual: Outputs, expected: Outputs) -> str:
    got, wanted = (np.array([each[0] for each in side], np.float64) for side in (actual, expected))
    return f"{np.linalg.norm(got - wanted) / np.linalg.norm(wanted):.2%}"


def agreement_of(actual: Outputs, expected: Outputs, feeds: list[Feed]) -> str:
    """On the class for a classifier, and on the mean of the tokens for a text encoder."""
    got, wanted = (np.concatenate([each[0] for each in side]) for side in (actual, expected))
    if "attention_mask" in feeds[0]:
        mask = np.concatenate([feed["attention_mask"] for feed in feeds])[..., None]
        a, b = ((side * mask).sum(1) for side in (got, wanted))
        cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
        return f"cosine {cosines.mean():.4f}"
    return f"top-1 {np.mean(got.argmax(1) == wanted.argmax(1)):.1%}" if got.ndim == 2 else ""


def measure(name: str, source: Path, folder: Path) -> list[str]:
    inputs = onnxruntime.InferenceSession(source).get_inputs()
    dtype = np.float16 if inputs[0].type == "tensor(float16)" else None
    feeds = CASES[name].feeds([each.name for each in inputs])
    feeds = [{key: np.asarray(array, dtype) for key, array in feed.items()} for feed in feeds]
    calibration, unseen = feeds[:CALIBRATED], feeds[CALIBRATED:]
    expected = vendors.in_onnx_runtime(source, unseen)

    package, started = folder / "model.tgl", time.perf_counter()
    shape = {key: array.shape for key, array in feeds[0].items()}
    report = tegula.compile(source, package, shape=shape, quantize="int8", calibration=calibration)
    seconds = time.perf_counter() - started
    macs = {layer["name"]: layer["macs"] for layer in report["layers"]}
    by_type: Counter[str] = Counter()
    for row in report["quantization"]:
        by_type[row["dtype"]] += macs[row["name"]]
    session = tegula.InferenceSession(package)
    own = [session.run(None, feed) for feed in unseen]
    peer = ""
    if CASES[name].is_cnn and dtype is None:
        path = vendors.quantized_by_onnx_runtime(source, calibration, folder / "peer.onnx")
        peer = error_of(vendors.in_onnx_runtime(path, unseen), expected)

    tegula.export(package, lite := folder / "model.tflite")
    tegula.export(package, qdq := folder / "model.onnx")
    reference = vendors.in_tflite(lite, unseen[:IN_TFLITE], expected, with_xnnpack=False)
    is_same = all(np.array_equal(a[0], b[0]) for a, b in zip(reference, own, strict=False))
    on_cpu = Counter(vendors.left_on_cpu_by_vela(lite)) if CASES[name].is_cnn else None
    return [
        f"{seconds:.0f}",
        " ".join(
            f"{kind} {count / by_type.total():.0%}" for kind, count in by_type.items() if count
        ),
        error_of(own, expected),
        peer,
        agreement_of(own, expected, unseen),
        "same bytes" if is_same else error_of(reference, own[:IN_TFLITE]),
        error_of(vendors.in_tflite(lite, unseen[:24], expected, with_xnnpack=True), expected[:24]),
        error_of(vendors.in_onnx_runtime(qdq, unseen[:24]), expected[:24]),
        "" if on_cpu is None else ", ".join(f"{count} {op}" for op, count in on_cpu.items()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("names", nargs="*", default=list(CASES), metavar="NAME")
    arguments = parser.parse_args()
    print(
        "| model | seconds | products | error | ONNX Runtime's | agreement | TFLite's reference ",
        end="",
    )
    print("| error in XNNPACK | error as QDQ | left to the CPU by Vela |\n" + "|---" * 10 + "|")
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(name, arguments.zoo / name / "model.onnx", Path(folder))
        print("|", " | ".join([f"`{name}`", *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
