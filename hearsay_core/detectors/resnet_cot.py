"""The log-mel system of Delgado et al. 2025 (arXiv 2509.26471). It needs no encoder."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field, PositiveInt

from hearsay_core.detectors._neural import Neural
from hearsay_core.features import Feature
from hearsay_core.features.waveform import Waveform

if TYPE_CHECKING:
    from torch import nn

Width = Annotated[int, Field(gt=0, multiple_of=4)]


class ResNetCoT(Neural):
    """Four residual stages with contextual-transformer attention, then attentive pooling."""

    bands: int = Field(64, ge=1, le=64)
    """Mel bands, up to 4 kHz."""
    widths: tuple[Width, Width, Width, Width] = (32, 64, 128, 256)
    """Channels of each stage, in multiples of four."""
    blocks: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (2, 3, 2, 2)
    """Residual blocks in each stage."""
    first_stride: PositiveInt = 1
    """The first stage's stride on both axes; the others have 2. At 2 the work is a quarter."""
    attention_units: PositiveInt = 128
    """Width of the layer that weighs the frames."""
    embedding_units: PositiveInt = 128
    """Width of the layer between the pooling and the logits."""

    def features(self) -> list[Feature]:
        return [Waveform()]

    def network(self, shape: tuple[int, ...]) -> "nn.Module":
        from hearsay_core.detectors._networks.resnet_cot import ResNetCoTNetwork

        head = self.attention_units, self.embedding_units
        return ResNetCoTNetwork(self.bands, self.widths, self.blocks, self.first_stride, *head)


KIND = ResNetCoT
