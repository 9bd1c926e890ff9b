"""The Nes2Net back end of Delgado et al. 2025 (arXiv 2509.26471), on a frozen encoder."""

from typing import TYPE_CHECKING

from pydantic import Field, PositiveInt

from hearsay_core.detectors._neural import BackEnd

if TYPE_CHECKING:
    from torch import nn


class Nes2Net(BackEnd):
    """Nested Res2Net blocks, average pooling and two logits."""

    outer_groups: int = Field(8, ge=2)
    """Groups that the encoder's units are split into. All but one get a block."""
    inner_groups: int = Field(8, ge=2)
    """Groups within a block. The encoder's width must divide by both numbers' product."""
    dilation: PositiveInt = 2
    """Frames between the taps of each convolution over time."""
    squeeze: PositiveInt = 8
    """How many times narrower than its block each squeeze-and-excitation gate is."""

    def network(self, shape: tuple[int, ...]) -> "nn.Module":
        from hearsay_core.detectors._networks.nes2net import Nes2NetNetwork

        layers, units = shape
        groups = self.outer_groups, self.inner_groups
        return Nes2NetNetwork(layers, units, *groups, self.dilation, self.squeeze)


KIND = Nes2Net
