"""Nes2Net: Res2Net blocks nested in a Res2Net, on an encoder's units with no projection."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from hearsay_core.detectors._networks.layers import LayerMix
from hearsay_core.errors import HearsayError


class Cascade(nn.Module):
    """Res2Net's split: each group of channels goes through its step with the previous result.

    There is one group more than steps, and that one passes unchanged.
    """

    def __init__(self, steps: Iterable[nn.Module]) -> None:
        super().__init__()
        self.steps = nn.ModuleList(steps)

    def forward(self, frames: Tensor) -> Tensor:
        *groups, unchanged = frames.chunk(len(self.steps) + 1, 1)
        results: list[Tensor] = []
        for step, group in zip(self.steps, groups, strict=True):
            results.append(step(group + results[-1] if results else group))
        return torch.cat([*results, unchanged], 1)


def _activated(module: nn.Module, width: int) -> nn.Module:
    return nn.Sequential(module, nn.ReLU(), nn.BatchNorm1d(width))


class InnerBlock(nn.Module):
    """A residual Res2Net block over time, with squeeze and excitation."""

    def __init__(self, width: int, groups: int, dilation: int, squeeze: int) -> None:
        super().__init__()
        part, narrow = width // groups, max(1, width // squeeze)
        self.branch = nn.Sequential(
            _activated(nn.Conv1d(width, width, 1), width),
            Cascade(
                _activated(nn.Conv1d(part, part, 3, padding=dilation, dilation=dilation), part)
                for _ in range(groups - 1)
            ),
            _activated(nn.Conv1d(width, width, 1), width),
        )
        self.gate = nn.Sequential(
            nn.Linear(width, narrow), nn.ReLU(), nn.Linear(narrow, width), nn.Sigmoid()
        )

    def forward(self, frames: Tensor) -> Tensor:
        found = self.branch(frames)
        return frames + found * self.gate(found.mean(2))[..., None]


class Nes2NetNetwork(nn.Module):
    """Maps (clips, frames, layers, units) to two logits a clip."""

    def __init__(
        self, layers: int, units: int, outer: int, inner: int, dilation: int, squeeze: int
    ) -> None:
        super().__init__()
        if units % (outer * inner):
            raise HearsayError(
                f"The encoder's {units} units do not split into {outer} groups of {inner}. "
                "Change the nes2net detector's outer_groups or inner_groups."
            )
        width = units // outer
        blocks = (InnerBlock(width, inner, dilation, squeeze) for _ in range(outer - 1))
        self.mix = LayerMix(layers)
        self.nested = nn.Sequential(
            Cascade(_activated(block, width) for block in blocks), nn.BatchNorm1d(units), nn.ReLU()
        )
        self.output = nn.Linear(units, 2)

    def forward(self, states: Tensor) -> Tensor:
        return self.output(self.nested(self.mix(states).mT).mean(2))
