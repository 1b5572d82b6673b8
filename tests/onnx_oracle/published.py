"""Public models from Hugging Face."""

import numpy as np
import onnx
from builder import Builder
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file


def minilm():
    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def save_resnet18(path):
    """timm's weights in the graph that PyTorch exports, with batch normalisation left unfolded."""
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    b = Builder(opset=17)

    def normalised(x, conv, norm, stride):
        kernel = weights[f"{conv}.weight"]
        x = b.Conv(x, kernel, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return b.BatchNormalization(x, *(weights[f"{norm}.{part}"] for part in parts))

    x = b.Relu(normalised(b.input(1, 3, 224, 224), "conv1", "bn1", 2))
    x = b.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, index in np.ndindex(4, 2):
        block, stride = f"layer{stage + 1}.{index}", 2 if stage > 0 and index == 0 else 1
        y = b.Relu(normalised(x, f"{block}.conv1", f"{block}.bn1", stride))
        y = normalised(y, f"{block}.conv2", f"{block}.bn2", 1)
        if stride == 2:
            x = normalised(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = b.Relu(b.Add(y, x))
    x = b.Gemm(
        b.Flatten(b.GlobalAveragePool(x)), weights["fc.weight"], weights["fc.bias"], transB=1
    )
    onnx.save(onnx.shape_inference.infer_shapes(b.model(x)), path)
    return b.inputs
