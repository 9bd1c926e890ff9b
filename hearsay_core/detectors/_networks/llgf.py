"""LLGF: a light CNN, bidirectional LSTMs, global average pooling and a fully connected output."""

import math

import torch
from torch import Tensor, nn

from hearsay_core.detectors._networks.layers import LayerMix

_POOLED_BY = 16
"""The light CNN halves both axes four times."""


class MaxFeatureMap(nn.Conv2d):
    """A convolution that keeps the larger of each pair of channels."""

    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__(inputs, 2 * outputs, size, padding="same")

    def forward(self, maps: Tensor) -> Tensor:
        first, second = super().forward(maps).chunk(2, 1)
        return first.maximum(second)


def _light_cnn(width: int) -> nn.Module:
    def pool() -> nn.Module:
        return nn.MaxPool2d(2, ceil_mode=True)  # Even one frame then gives an output.

    def normalise(channels: int) -> nn.Module:
        return nn.BatchNorm2d(channels, affine=False)

    def pair(inputs: int, outputs: int) -> list[nn.Module]:
        mixing = MaxFeatureMap(inputs, inputs, 1)
        return [mixing, normalise(inputs), MaxFeatureMap(inputs, outputs, 3)]

    wider, widest = width * 3 // 2, width * 2
    return nn.Sequential(
        *(MaxFeatureMap(1, width, 5), pool()),
        *(*pair(width, wider), pool(), normalise(wider)),
        *(*pair(wider, widest), pool()),
        *(*pair(widest, width), normalise(width)),
        *(*pair(width, width), pool()),
    )


class LLGFNetwork(nn.Module):
    """Maps (clips, frames, layers, units) to two logits a clip."""

    def __init__(self, layers: int, units: int, projection: int, width: int, drop: float) -> None:
        super().__init__()
        self.entry = nn.Sequential(LayerMix(layers), nn.Linear(units, projection))
        self.convolutions = nn.Sequential(_light_cnn(width), nn.Dropout(drop))
        size = width * math.ceil(projection / _POOLED_BY)
        self.recurrent = nn.LSTM(size, size // 2, 2, batch_first=True, bidirectional=True)
        self.output = nn.Linear(size, 2)

    def forward(self, states: Tensor) -> Tensor:
        frames = self.convolutions(self.entry(states)[:, None]).transpose(1, 2).flatten(2)
        # Autocast would run cuDNN's LSTM in float16, even where the rest is in bfloat16.
        with torch.autocast(frames.device.type, enabled=False):
            remembered, _ = self.recurrent(frames.float())
        return self.output((frames + remembered).mean(1))
