"""Layers that several networks share."""

import torch
from torch import Tensor, nn


class LayerMix(nn.Module):
    """A learned softmax weighting: (clips, frames, layers, units) to (clips, frames, units)."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(layers))

    def forward(self, states: Tensor) -> Tensor:
        return (self.logits.softmax(0).expand(*states.shape[:2], 1, -1) @ states).squeeze(2)


class AttentiveStatistics(nn.Module):
    """Mean and deviation under learned attention: (clips, frames, units) to (clips, 2 units)."""

    def __init__(self, units: int, hidden: int) -> None:
        super().__init__()
        self.attention = nn.Sequential(nn.Linear(units, hidden), nn.Tanh(), nn.Linear(hidden, 1))

    def forward(self, frames: Tensor) -> Tensor:
        share, frames = self.attention(frames).float().softmax(1), frames.float()
        mean = (share * frames).sum(1, keepdim=True)
        variance = (share * (frames - mean).square()).sum(1)
        # The root's slope is infinite at zero.
        return torch.cat([mean.squeeze(1), (variance + 1e-6).sqrt()], 1)
