import gzip
from pathlib import Path

import numpy as np
import published
import pytest
import tegula
from builder import assert_close, onnx_runtime, openvino_ir, quantize_statically
from command import backends_of, error_of, quantize
from onnxruntime.quantization import quant_pre_process
from PIL import Image

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "models"
needs_shared = pytest.mark.skipif(
    not SHARED.exists(), reason="the real models are not beside this checkout"
)


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    path = tmp_path_factory.mktemp("resnet") / "resnet18.onnx"
    return path, published.save_resnet18(path)


def test_minilm_matches_onnx_runtime():
    tokens = np.random.default_rng(0).integers(0, 30000, (2, 24))
    mask = (np.arange(24) < np.array([[24], [9]])).astype(np.int64)
    inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * mask}
    session = tegula.InferenceSession(published.minilm(), shapes=[{"input_ids": tokens.shape}])
    assert_close(session.run(None, inputs), onnx_runtime(published.minilm()).run(None, inputs))


def test_resnet_matches_onnx_runtime_and_openvino(resnet, tmp_path):
    path, inputs = resnet
    assert_close(
        tegula.InferenceSession(path).run(None, inputs), onnx_runtime(path).run(None, inputs)
    )
    expected = openvino_ir(path, tmp_path / "model.xml", half=True)(inputs)
    assert_close(tegula.InferenceSession(tmp_path / "model.xml").run(None, inputs), expected)


@needs_shared
@pytest.mark.parametrize("half", [False, True])
def test_yunet_matches_openvino(half, tmp_path):
    run = openvino_ir(SHARED / "onnx_yunet" / "model.onnx", tmp_path / "model.xml", half)
    inputs = {"input": np.load(SHARED / "onnx_yunet" / "case0" / "input_0.npy")}
    assert_close(
        tegula.InferenceSession(tmp_path / "model.xml").run(None, inputs), run(inputs), 1e-3
    )


def crops(count):
    random = np.random.default_rng(0)
    pictures = [
        Image.open(SHARED / "images" / name).convert("RGB")
        for name in ("cat.bmp", "grace_hopper.bmp", "hot_dog.jpg")
    ]
    for i in range(count):
        picture = pictures[i % len(pictures)]
        side = random.uniform(0.3, 1) * min(picture.size)
        left, top = (random.uniform(0, size - side) for size in picture.size)
        pixels = (
            np.asarray(picture.resize((224, 224), box=(left, top, left + side, top + side))) / 255
        )
        yield {
            "x0": np.float32((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(
                2, 0, 1
            )[None]
        }


@needs_shared
def test_quantized_resnet_is_as_close_to_float_as_onnx_runtimes(resnet, tmp_path):
    path, _ = resnet
    samples = list(crops(56))
    calibration, unseen = samples[:32], samples[32:]
    report = quantize(path, tmp_path / "own.tgl", calibration)
    assert {layer["op"] for layer in report["layers"] if layer["backend"] != "npu"} == {
        "QUANTIZE",
        "DEQUANTIZE",
    }
    assert backends_of(report, "Conv", "Gemm") == {"npu"}
    on_cpu = tegula.InferenceSession(tmp_path / "own.tgl", ["cpu"])
    assert_close(
        tegula.InferenceSession(tmp_path / "own.tgl").run(None, unseen[0]),
        on_cpu.run(None, unseen[0]),
        0,
    )

    quant_pre_process(path, tmp_path / "folded.onnx", skip_symbolic_shape=True)
    quantize_statically(
        tmp_path / "folded.onnx", tmp_path / "peer.onnx", calibration, per_channel=True
    )
    own, peer = (
        error_of(s, onnx_runtime(path), unseen)
        for s in (on_cpu, onnx_runtime(tmp_path / "peer.onnx"))
    )
    print(f"error of the logits: tegula {own:.2%}, ONNX Runtime {peer:.2%}")
    assert own <= peer


def fashion(name, header):
    return np.frombuffer(
        gzip.decompress(Path(f"/usr/share/datasets/fashion-mnist/{name}-ubyte.gz").read_bytes()),
        np.uint8,
        offset=header,
    )


def test_quantizing_the_demo_loses_at_most_half_a_point(tmp_path):
    train, test = (
        np.float32(fashion(f"{part}-images-idx3", 16)).reshape(-1, 1, 28, 28, 1) / 255
        for part in ("train", "t10k")
    )
    source = ROOT / "demo" / "fashion_float.tflite"
    quantize(source, tmp_path / "int8.tgl", [{"picture": x} for x in train[:200]])
    scores = []
    for model in (source, tmp_path / "int8.tgl"):
        session = tegula.InferenceSession(model, ["cpu"])
        classes = [session.run(None, {"picture": x})[0].argmax() for x in test]
        scores.append(100 * np.mean(classes == fashion("t10k-labels-idx1", 8)))
    print(f"accuracy: float {scores[0]:.2f}%, int8 {scores[1]:.2f}%")
    assert scores[1] >= scores[0] - 0.5
