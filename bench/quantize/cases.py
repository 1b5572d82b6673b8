"""The zoo's float models, each with samples to calibrate on and others to judge by."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pydoc_data.topics import topics
from typing import Any

import numpy as np
from numpy.typing import NDArray
from samples import photos
from transformers import AutoTokenizer

Feed = dict[str, NDArray[Any]]
CALIBRATED = 32


@dataclass
class Case:
    # From the inputs' names: the calibration's feeds, and then the held-out ones.
    feeds: Callable[[list[str]], list[Feed]]
    is_cnn: bool = True


def crops(
    size: int, held_out: int = 24, normalize: bool = True
) -> Callable[[list[str]], list[Feed]]:
    def feeds(names: list[str]) -> list[Feed]:
        parts = (
            photos(count, size, 0, normalize, seed)
            for count, seed in ((CALIBRATED, 1), (held_out, 2))
        )
        return [{names[0]: crop[None].numpy()} for part in parts for crop in part]

    return feeds


def sentences(names: list[str]) -> list[Feed]:
    """From Python's reference manual, padded to 64 tokens."""
    text = " ".join(" ".join(topics.values()).split())
    found = sorted(set(re.findall(r"(?<=\. )[A-Z][a-z ,]{20,250}\.", text)))
    chosen = np.random.default_rng(0).choice(found, CALIBRATED + 100, replace=False)
    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    options = {
        "padding": "max_length",
        "max_length": 64,
        "truncation": True,
        "return_tensors": "np",
    }
    return [{name: tokenizer(str(each), **options)[name] for name in names} for each in chosen]


CASES = {
    "resnet50": Case(crops(224)),
    "resnet18_half": Case(crops(224)),
    "mobilenet_v3_large": Case(crops(224)),
    "efficientnet_b0": Case(crops(224)),
    "squeezenet": Case(crops(224)),
    "convnext_tiny": Case(crops(224)),
    "yolov8n": Case(crops(640, normalize=False)),
    "deeplabv3_mobilenet": Case(crops(320)),
    "unet": Case(crops(128)),
    "deit_tiny": Case(crops(224), is_cnn=False),
    "vit_base": Case(crops(224, 200), is_cnn=False),
    "minilm": Case(sentences, is_cnn=False),
}
