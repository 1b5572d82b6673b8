"""The zoo's networks that torchvision and timm do not have."""

import torch
import torchvision
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    product = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(product, nn.BatchNorm2d(outputs), nn.SiLU())


def rectified(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]


class C2f(nn.Module):
    def __init__(self, inputs: int, outputs: int, depth: int = 1, shortcut: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.first, self.last = conv(inputs, outputs), conv((2 + depth) * half, outputs)
        self.shortcut = shortcut
        self.blocks = nn.ModuleList(
            nn.Sequential(conv(half, half, 3), conv(half, half, 3)) for _ in range(depth)
        )

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.first(x).chunk(2, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]) if self.shortcut else block(parts[-1]))
        return self.last(torch.cat(parts, 1))


class PyramidPool(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.last = conv(channels, channels // 2), conv(channels * 2, channels)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.first(x)]
        for _ in range(3):
            parts.append(max_pool2d(parts[-1], 5, 1, 2))
        return self.last(torch.cat(parts, 1))


class Yolo(nn.Module):
    """YOLOv8n's layers. For each anchor it gives a box in pixels, and then 80 scores."""

    def __init__(self) -> None:
        super().__init__()
        stem = [conv(3, 16, 3, 2), conv(16, 32, 3, 2), C2f(32, 32, 1, True)]
        self.p3 = nn.Sequential(*stem, conv(32, 64, 3, 2), C2f(64, 64, 2, True))
        self.p4 = nn.Sequential(conv(64, 128, 3, 2), C2f(128, 128, 2, True))
        self.p5 = nn.Sequential(conv(128, 256, 3, 2), C2f(256, 256, 1, True), PyramidPool(256))
        self.up4, self.up3 = C2f(384, 128), C2f(192, 64)
        self.out4, self.out5 = C2f(192, 128), C2f(384, 256)
        self.down3, self.down4 = conv(64, 64, 3, 2), conv(128, 128, 3, 2)
        self.boxes, self.classes = self.heads(64), self.heads(80)
        for head in self.classes:
            head[-1].weight.data *= 3
            head[-1].bias.data.fill_(-4)
        self.expectation = nn.Conv2d(16, 1, 1, bias=False)
        self.expectation.weight.data = torch.arange(16.0).view(1, 16, 1, 1)

    @staticmethod
    def heads(n: int) -> nn.Module:
        return nn.ModuleList(
            nn.Sequential(conv(c, n, 3), conv(n, n, 3), nn.Conv2d(n, n, 1)) for c in (64, 128, 256)
        )

    def forward(self, x: Tensor) -> Tensor:
        p3 = self.p3(x)
        p4 = self.p4(p3)
        p5 = self.p5(p4)
        p4 = self.up4(torch.cat([interpolate(p5, scale_factor=2.0), p4], 1))
        p3 = self.up3(torch.cat([interpolate(p4, scale_factor=2.0), p3], 1))
        p4 = self.out4(torch.cat([self.down3(p3), p4], 1))
        p5 = self.out5(torch.cat([self.down4(p4), p5], 1))
        rows, anchors, strides = [], [], []
        for i, level in enumerate((p3, p4, p5)):
            h, w = level.shape[2:]
            rows.append(torch.cat([self.boxes[i](level), self.classes[i](level)], 1).flatten(2))
            ys, xs = torch.meshgrid(torch.arange(h) + 0.5, torch.arange(w) + 0.5, indexing="ij")
            anchors.append(torch.stack([xs, ys]).flatten(1))
            strides.append(torch.full((1, h * w), float(8 << i)))
        box, score = torch.cat(rows, 2).split([64, 80], 1)
        b, _, n = box.shape
        bins = box.view(b, 4, 16, n).transpose(2, 1).softmax(1)
        near, far = self.expectation(bins).view(b, 4, n).chunk(2, 1)
        low, high = torch.cat(anchors, 1) - near, torch.cat(anchors, 1) + far
        boxes = torch.cat([(low + high) / 2, high - low], 1) * torch.cat(strides, 1)
        return torch.cat([boxes, score.sigmoid()], 1)


def with_nms(model: Yolo, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    rows = model(x)[0].T
    scores, labels = rows[:, 4:].max(1)
    keep = scores > 0.25
    boxes = torchvision.ops.box_convert(rows[keep, :4], "cxcywh", "xyxy")
    scores, labels = scores[keep], labels[keep]
    keep = torchvision.ops.nms(boxes + labels[:, None] * 4096.0, scores, 0.45)[:300]
    return boxes[keep], scores[keep], labels[keep]


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        steps = ((3, 16), (16, 32), (32, 64), (64, 128))
        self.down = nn.ModuleList(self.twice(a, b) for a, b in steps)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * c, c, 2, 2) for c in (64, 32, 16))
        self.merge = nn.ModuleList(self.twice(2 * c, c) for c in (64, 32, 16))
        self.head = nn.Conv2d(16, 2, 1)

    @staticmethod
    def twice(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(*rectified(inputs, outputs), *rectified(outputs, outputs))

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for block in self.down:
            x = block(max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for up, merge, skip in zip(self.up, self.merge, skips[-2::-1], strict=True):
            x = merge(torch.cat([skip, up(x)], 1))
        return self.head(x)


class TextReader(nn.Module):
    """A CRNN: convolutions over a line of text, and then an LSTM along it."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for a, b, pool in ((1, 32, 2), (32, 64, 2), (64, 128, (2, 1)), (128, 128, (4, 1))):
            self.features.extend([*rectified(a, b), nn.MaxPool2d(pool)])
        self.lstm, self.head = nn.LSTM(128, 128, 2, bidirectional=True), nn.Linear(256, 97)

    def forward(self, x: Tensor) -> Tensor:
        columns = self.features(x).squeeze(2).permute(2, 0, 1)
        return self.head(self.lstm(columns)[0]).log_softmax(2)


def video_classifier() -> nn.Module:
    layers = []
    for a, b, groups in ((3, 16, 1), (16, 32, 1), (32, 32, 32), (32, 64, 1)):
        layers += [nn.Conv3d(a, b, 3, padding=1, groups=groups), nn.BatchNorm3d(b), nn.ReLU()]
        layers.append(nn.MaxPool3d((1 if a == 3 else 2, 2, 2)))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Linear(64, 10))


class KeywordSpotter(nn.Module):
    """Convolutions over a mel spectrogram that the model computes itself."""

    def __init__(self) -> None:
        super().__init__()
        edges = 700 * (10 ** (torch.linspace(0, 2840, 42) / 2595) - 1)
        slopes = torch.linspace(0, 8000, 201)[None] - edges[:, None]
        widths = edges.diff()[:, None]
        triangles = torch.minimum(slopes[:-2] / widths[:-1], -slopes[2:] / widths[1:])
        self.register_buffer("mel", triangles.clamp(min=0))
        self.register_buffer("window", torch.hann_window(400))
        body = [conv(1, 32, 3, 2), conv(32, 64, 3, 2), conv(64, 64, 3)]
        self.net = nn.Sequential(*body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 12))

    def forward(self, x: Tensor) -> Tensor:
        power = torch.stft(x, 400, 160, window=self.window, return_complex=True).abs() ** 2
        return self.net(torch.log(self.mel @ power + 1e-6)[:, None])
