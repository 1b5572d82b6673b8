"""The zoo's models. Those that are not downloaded or pretrained have seeded random weights."""

from collections.abc import Callable

import networks
import numpy as np
import timm
import transformers
from exporting import Call, Download, Export, FreeAxes, Quantized, alive
from samples import audio, photos, tokens
from torch import nn
from torchvision import models

BATCH = {0: "batch"}
PICTURE = {0: "batch", 2: "height", 3: "width"}
SEQUENCE = {0: "batch", 1: "sequence"}
DETECTIONS = ("boxes", "scores", "labels")


def classifier(model: nn.Module, free: FreeAxes | None = None, size: int = 224) -> Export:
    return Export(model, {"input": photos(1, size)}, ("logits",), {"input": free} if free else {})


def untrained(model: nn.Module, free: FreeAxes | None = None, size: int = 224) -> Export:
    return classifier(alive(model, photos(8, size)), free, size)


def resnet50() -> Export:
    return classifier(timm.create_model("resnet50.a1_in1k", pretrained=True), BATCH)


def efficientnet_b0() -> Export:
    return untrained(models.efficientnet_b0())


def deit_tiny() -> Export:
    return untrained(timm.create_model("deit_tiny_patch16_224"), BATCH)


def resnet18_half() -> Export:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).half()
    return Export(model, {"input": photos(1, 224).half()}, ("logits",))


def vit_base() -> Export:
    name = "google/vit-base-patch16-224"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    picture = photos(1, 224, normalize=False) * 2 - 1
    return Export(Call(model, lambda m, x: m(x).logits), {"input": picture}, ("logits",))


def yolo(height: int = 640) -> Export:
    model = alive(networks.Yolo(), photos(4, 320, normalize=False))
    return Export(model, {"images": photos(1, height, 640, normalize=False)})


def yolo_dynamic() -> Export:
    fixed = yolo(384)
    return Export(fixed.model, fixed.inputs, free={"images": PICTURE}, legacy=True)


def yolo_nms() -> Export:
    plain = yolo()
    return Export(Call(plain.model, networks.with_nms), plain.inputs, DETECTIONS)


def detector(build: Callable[..., nn.Module], classes: int) -> Export:
    model = build(weights_backbone=None, num_classes=classes)
    alive(model, photos(4, 320, normalize=False))
    call = Call(model, lambda m, x: tuple(map(m([x[0]])[0].get, DETECTIONS)))
    return Export(call, {"images": photos(1, 320, normalize=False)}, DETECTIONS, legacy=True)


def deeplab() -> Export:
    model = models.segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)
    call = alive(Call(model, lambda m, x: m(x)["out"]), photos(4, 256))
    return Export(call, {"input": photos(1, 320)})


def unet() -> Export:
    model = alive(networks.UNet(), photos(4, 128))
    return Export(model, {"input": photos(1, 256)}, free={"input": PICTURE})


def crnn() -> Export:
    model = alive(networks.TextReader(), photos(8, 32, 160)[:, :1])
    line = photos(1, 32, 320)[:, :1].contiguous()
    return Export(model, {"input": line}, free={"input": {0: "batch", 3: "width"}}, legacy=True)


def raft_small() -> Export:
    first = photos(1, 128, 192, normalize=False) * 2 - 1
    call = Call(models.optical_flow.raft_small(), lambda m, a, b: m(a, b, num_flow_updates=4)[-1])
    return Export(call, {"first": first, "second": first.roll(3, 3)}, ("flow",))


def video3d() -> Export:
    clip = photos(8, 112).transpose(0, 1)[None].contiguous()
    return Export(alive(networks.video_classifier(), clip), {"clip": clip})


def mel_cnn() -> Export:
    return Export(alive(networks.KeywordSpotter(), audio(4, 16000)), {"audio": audio(1, 16000)})


def distilbert() -> Export:
    name = "distilbert/distilbert-base-uncased"
    inputs = {key: tokens(name)[key] for key in ("input_ids", "attention_mask")}
    model = transformers.AutoModel.from_pretrained(name)
    call = Call(model, lambda m, ids, mask: m(ids, attention_mask=mask).last_hidden_state)
    return Export(call, inputs, ("hidden",), dict.fromkeys(inputs, SEQUENCE))


def minilm(file: str) -> Download:
    name = "Xenova/all-MiniLM-L6-v2"
    feed = {key: value.numpy() for key, value in tokens(name).items()}
    return Download(name, file, {"token_type_ids": np.zeros_like(feed["input_ids"]), **feed})


def piper() -> Download:
    feed = {
        "input": np.random.default_rng(0).integers(14, 60, (1, 40)),
        "input_lengths": np.array([40]),
        "scales": np.array([0, 1, 0], np.float32),  # With no noise, every run has one length.
    }
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return Download("rhasspy/piper-voices", voice, feed)


RECIPES: dict[str, Callable[[], Export | Download | Quantized]] = {
    "resnet50": resnet50,
    "mobilenet_v3_large": lambda: untrained(models.mobilenet_v3_large(), BATCH),
    "efficientnet_b0": efficientnet_b0,
    "convnext_tiny": lambda: untrained(models.convnext_tiny(layer_scale=0.3)),
    "squeezenet": lambda: untrained(models.squeezenet1_1(), PICTURE),
    "deit_tiny": deit_tiny,
    "mobilevit_xs": lambda: untrained(timm.create_model("mobilevit_xs"), size=256),
    "resnet18_half": resnet18_half,
    "vit_base": vit_base,
    "yolov8n": yolo,
    "yolov8n_dynamic": yolo_dynamic,
    "yolov8n_nms": yolo_nms,
    "ssdlite320": lambda: detector(models.detection.ssdlite320_mobilenet_v3_large, 21),
    "fasterrcnn_mobilenet": lambda: detector(
        models.detection.fasterrcnn_mobilenet_v3_large_320_fpn, 5
    ),
    "deeplabv3_mobilenet": deeplab,
    "unet": unet,
    "crnn": crnn,
    "raft_small": raft_small,
    "video3d": video3d,
    "mel_cnn": mel_cnn,
    "distilbert": distilbert,
    "minilm": lambda: minilm("onnx/model.onnx"),
    "minilm_dynamic_int8": lambda: minilm("onnx/model_quantized.onnx"),
    "piper": piper,
    "resnet50_qdq": lambda: Quantized(resnet50(), photos(32, 224, seed=1)),
    "efficientnet_b0_qdq": lambda: Quantized(efficientnet_b0(), photos(32, 224, seed=1)),
    "deit_tiny_qdq": lambda: Quantized(deit_tiny(), photos(32, 224, seed=1)),
    "yolov8n_qdq": lambda: Quantized(yolo(), photos(32, 640, normalize=False, seed=1)),
}
