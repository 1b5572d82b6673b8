"""How far each quantized model is from the float one, and whether its bits ever change."""

import html
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import exports
import numpy as np
import onnxruntime
from ggml_files import llama_file
from numpy.typing import NDArray
from players import Llama, Runtime, Tegula, feed_for

# Debian's sqlite3-doc, which is in the public domain.
PAGE = Path("/usr/share/doc/sqlite3/whentouse.html")
INSTRUCTION_SETS = ("portable", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "neon", "neon_dot")
Logits = Callable[[Sequence[int]], NDArray[np.float32]]


def test_windows() -> NDArray[np.int64]:
    text = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", PAGE.read_text("utf-8"))
    return exports.windows_of(" ".join(html.unescape(text).split()), 4)


def of_onnx_runtime(model: Path) -> Logits:
    session = onnxruntime.InferenceSession(model)
    empty = np.zeros((1, 3, 0, 64), np.float32)

    def logits(tokens: Sequence[int]) -> NDArray[np.float32]:
        feed = feed_for(tokens, 0)
        inputs = {each.name: feed.get(each.name, empty) for each in session.get_inputs()}
        return np.asarray(session.run(["logits"], inputs)[0])

    return logits


def of(runtime: Runtime, chunk: int = 512) -> Logits:
    def logits(tokens: Sequence[int]) -> NDArray[np.float32]:
        runtime.reset()
        parts = [runtime.feed(tokens[i : i + chunk]).copy() for i in range(0, len(tokens), chunk)]
        return np.concatenate(parts, axis=1)

    return logits


def log_chances(logits: Logits, windows: NDArray[np.int64]) -> NDArray[np.float32]:
    """Of the second half of each window."""
    x = np.concatenate([logits(window.tolist())[0, 256:] for window in windows])
    x -= x.max(axis=1, keepdims=True)
    return np.asarray(x - np.log(np.exp(x).sum(axis=1, keepdims=True)))


def print_quality() -> None:
    windows = test_windows()
    exact = log_chances(of_onnx_runtime(exports.plain(exports.SMOL) / "model.onnx"), windows)
    int4 = exports.genai("int4") / "model.onnx"
    runs: dict[str, tuple[Path, Callable[[Path], Logits]]] = {
        "GenAI's int4 in ONNX Runtime": (int4, of_onnx_runtime),
        "the same in tegula": (int4, lambda file: of(Tegula(file, 2))),
    }
    for bits in (4, 8):
        runs[f"llama.cpp, Q{bits}_0"] = (
            llama_file(f"Q{bits}_0"),
            lambda file: of(Llama(file, 2, 512, False, True)),
        )
        runs[f"tegula, w{bits}"] = (exports.quantized(f"w{bits}"), lambda file: of(Tegula(file, 2)))
    print("| model | MB | KL | same top token |\n|---|--:|--:|--:|")
    for title, (file, load) in runs.items():
        own = log_chances(load(file), windows)
        size = sum(part.stat().st_size for part in file.parent.glob(file.name + "*"))
        divergence = (np.exp(exact) * (exact - own)).sum(axis=1).mean()
        same = (own.argmax(axis=1) == exact.argmax(axis=1)).mean()
        print(f"| {title} | {size / 1e6:.1f} | {divergence:.4f} | {same:.0%} |", flush=True)


def check_same_bits() -> None:
    import tegula

    tokens = test_windows()[0].tolist()
    for file in (exports.genai("int4") / "model.onnx", exports.quantized("w4")):
        expected = of(Tegula(file, backends="reference"))(tokens).tobytes()
        ways = [("", threads, chunk) for threads in (1, 2, 3, 4) for chunk in (1, 7, 512)]
        for isa, threads, chunk in ways + [(isa, 2, 7) for isa in INSTRUCTION_SETS]:
            os.environ["TEGULA_ISA"] = isa
            try:
                got = of(Tegula(file, threads), chunk)(tokens).tobytes()
            except tegula.Error as error:
                if "this processor runs only" in str(error):
                    continue
                raise
            if got != expected:
                sys.exit(
                    f"error: {file} differs with '{isa}', {threads} threads and chunks of {chunk}"
                )
        del os.environ["TEGULA_ISA"]
        print(f"{file.parent.name}/{file.name}: 512 tokens give the reference's bits in every way")
