"""A residual network with contextual-transformer attention, on log-mel bands."""

from collections.abc import Sequence
from itertools import product

import torch
import torchaudio
from torch import Tensor, nn

from hearsay_core.audio import RATE
from hearsay_core.detectors._networks.layers import AttentiveStatistics

_NARROW_RATE = 8000
_GROUPS = 4


class LogMel(nn.Module):
    """Maps waves to (clips, bands, frames) at 8 kHz, in frames of 25 ms every 10 ms."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.mel = nn.Sequential(
            torchaudio.transforms.Resample(RATE, _NARROW_RATE),
            torchaudio.transforms.MelSpectrogram(
                _NARROW_RATE, n_fft=256, win_length=200, hop_length=80, n_mels=bands
            ),
        )
        self.scale = nn.BatchNorm1d(bands, affine=False)

    def forward(self, waves: Tensor) -> Tensor:
        with torch.autocast(waves.device.type, enabled=False):  # Quiet bands would underflow.
            return self.scale((self.mel(waves) + 1e-6).log())


def _convolution(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


class ContextualTransformer(nn.Module):
    """Keys that have seen their 3 x 3 context choose how to weigh the values in it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys = nn.Sequential(_convolution(width, width, 3, groups=_GROUPS), nn.ReLU())
        self.values = _convolution(width, width, 1)
        self.attention = nn.Sequential(
            _convolution(2 * width, width // 2, 1), nn.ReLU(), nn.Conv2d(width // 2, 9 * _GROUPS, 1)
        )

    def forward(self, maps: Tensor) -> Tensor:
        bands, frames = maps.shape[2:]
        keys = self.keys(maps)
        logits = self.attention(torch.cat([keys, maps], 1)).unflatten(1, (9, _GROUPS, 1))
        values = nn.functional.pad(self.values(maps), [1] * 4).unflatten(1, (_GROUPS, -1))
        shifted = (
            values[..., b : b + bands, f : f + frames] for b, f in product(range(3), repeat=2)
        )
        weighed = map(torch.mul, logits.softmax(1).unbind(1), shifted)
        return sum(weighed, keys.unflatten(1, (_GROUPS, -1))).flatten(1, 2)


class Block(nn.Module):
    """A residual block: a convolution, then a contextual transformer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            _convolution(width, width, 3),
            nn.ReLU(),
            ContextualTransformer(width),
            nn.BatchNorm2d(width),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return (maps + self.branch(maps)).relu()


class ResNetCoTNetwork(nn.Module):
    """Maps waves to two logits each."""

    def __init__(
        self,
        bands: int,
        widths: Sequence[int],
        blocks: Sequence[int],
        first_stride: int,
        attention: int,
        embedding: int,
    ) -> None:
        super().__init__()
        self.log_mel = LogMel(bands)
        self.stages, channels = nn.Sequential(), 1
        for width, count, stride in zip(widths, blocks, (first_stride, 2, 2, 2), strict=True):
            adapter = _convolution(channels, width, 3, stride), nn.ReLU()
            self.stages.append(nn.Sequential(*adapter, *(Block(width) for _ in range(count))))
            channels, bands = width, -(-bands // stride)
        self.head = nn.Sequential(
            AttentiveStatistics(channels * bands, attention),
            nn.Linear(2 * channels * bands, embedding),
            nn.BatchNorm1d(embedding),
            nn.ReLU(),
            nn.Linear(embedding, 2),
        )

    def forward(self, waves: Tensor) -> Tensor:
        return self.head(self.stages(self.log_mel(waves)[:, None]).flatten(1, 2).mT)
