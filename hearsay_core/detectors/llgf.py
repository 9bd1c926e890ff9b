"""The LLGF back end of Delgado et al. 2025 (arXiv 2509.26471), on a frozen encoder."""

from typing import TYPE_CHECKING

from pydantic import Field, PositiveInt

from hearsay_core.detectors._neural import BackEnd

if TYPE_CHECKING:
    from torch import nn


class LLGF(BackEnd):
    """A light CNN, two bidirectional LSTM layers, average pooling and two logits."""

    projection_units: PositiveInt = 128
    """Values that each frame is reduced to before the light CNN."""
    width: int = Field(32, gt=0, multiple_of=2)
    """Channels of the light CNN's first and last layers. The widest has twice as many."""
    dropout: float = Field(0.7, ge=0, lt=1)
    """Share of the light CNN's output that is dropped in training."""

    def network(self, shape: tuple[int, ...]) -> "nn.Module":
        from hearsay_core.detectors._networks.llgf import LLGFNetwork

        layers, units = shape
        return LLGFNetwork(layers, units, self.projection_units, self.width, self.dropout)


KIND = LLGF
