"""Inputs for the zoo's models: crops of scikit-image's photos, a chirp, and a sentence."""

from importlib.resources import files
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoTokenizer

PHOTOS = [
    "chelsea.png", "coffee.png", "astronaut.png", "rocket.jpg", "motorcycle_left.png",
    "camera.png", "coins.png", "brick.png", "grass.png", "ihc.png",
]  # fmt: skip
SENTENCE = "The camera on the loading dock saw a red truck arrive just before noon."
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


def photos(
    count: int, height: int, width: int = 0, normalize: bool = True, seed: int = 0
) -> torch.Tensor:
    """Channels come first. With the default seed, the first is a whole picture of a cat."""
    random, crops = np.random.default_rng(seed), []
    for i in range(count):
        image = Image.open(str(files("skimage") / "data" / PHOTOS[i % len(PHOTOS)])).convert("RGB")
        w, h = image.size
        share = 1 if i == 0 and seed == 0 else random.uniform(0.5, 1)
        x, y = random.uniform(0, 1 - share, 2) * (w, h)
        box = (x, y, x + share * w, y + share * h)
        crop = image.resize((width or height, height), Image.BILINEAR, box=box)
        crops.append(np.asarray(crop, np.float32) / 255)
    array = np.stack(crops)
    if normalize:
        array = (array - IMAGENET_MEAN) / IMAGENET_SPREAD
    return torch.from_numpy(np.ascontiguousarray(array.transpose(0, 3, 1, 2)))


def audio(count: int, samples: int) -> torch.Tensor:
    t = torch.arange(samples) / 16000
    return 0.3 * torch.sin(2 * torch.pi * (200 + 400 * t) * t) + 0.05 * torch.randn(count, samples)


def tokens(repository: str) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(repository)
    return tokenizer(SENTENCE, return_tensors="pt", padding="max_length", max_length=32)
