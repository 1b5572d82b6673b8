"""The ways in which a model reaches ONNX: PyTorch's two exporters, a quantizer, or a download."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import onnx
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime import quantization
from torch import nn

Feed = dict[str, NDArray[Any]]
FreeAxes = dict[int, str]


def alive(model: nn.Module, *samples: torch.Tensor) -> nn.Module:
    """Gives a random model the batch statistics of the samples, so that no layer's values die."""
    model.eval()
    for layer in model.modules():
        if isinstance(layer, nn.modules.batchnorm._BatchNorm):
            layer.reset_running_stats()
            layer.momentum = None
            layer.weight.data.uniform_(0.4, 0.8)
            layer.bias.data.normal_(0.3, 0.2)
            layer.train()
    with torch.no_grad():
        model(*samples)
    return model.eval()


class Call(nn.Module):
    """Calls a model through a function that turns its dictionaries and lists into tensors."""

    def __init__(self, model: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, a: torch.Tensor, b: torch.Tensor | None = None) -> Any:
        return self.function(self.model, a) if b is None else self.function(self.model, a, b)


@dataclass
class Export:
    model: nn.Module
    inputs: dict[str, torch.Tensor]
    outputs: tuple[str, ...] = ("output",)
    free: dict[str, FreeAxes] = field(default_factory=dict)
    legacy: bool = False

    def write(self, path: Path) -> Feed:
        options: dict[str, Any] = {"input_names": [*self.inputs], "output_names": [*self.outputs]}
        traced = dict(self.inputs)
        if self.legacy:
            options |= {"dynamo": False, "opset_version": 17, "dynamic_axes": self.free}
        elif self.free:
            options["dynamic_shapes"] = tuple(self.free.get(name) for name in self.inputs)
            # torch.export takes a size of 1 for a constant, so a free batch is traced as 2.
            traced |= {n: torch.cat([x, x]) for n, x in traced.items() if 0 in self.free.get(n, {})}
        torch.onnx.export(self.model.eval(), (*traced.values(),), path, verbose=False, **options)
        return {name: x.numpy() for name, x in self.inputs.items()}


@dataclass
class Download:
    repository: str
    file: str
    feed: Feed

    def write(self, path: Path) -> Feed:
        shutil.copyfile(hf_hub_download(self.repository, self.file), path)
        return self.feed


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[Feed]) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> Feed | None:
        return next(self.feeds, None)


@dataclass
class Quantized:
    """ONNX Runtime's static quantizer, with a scale per channel."""

    source: Export
    pictures: torch.Tensor

    def write(self, path: Path) -> Feed:
        floats = path.with_name("floats.onnx")
        feed = self.source.write(floats)
        # The quantizer loses external data, so it is given one file.
        onnx.save(onnx.load(floats), floats)
        (name,) = feed
        samples = Calibration({name: picture[None].numpy()} for picture in self.pictures)
        form = quantization.QuantFormat.QDQ
        quantization.quantize_static(floats, path, samples, quant_format=form, per_channel=True)
        for file in path.parent.glob("floats.*"):
            file.unlink()
        return feed
