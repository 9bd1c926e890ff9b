"""wav2vec 2.0 and XLS-R: convolutions on the waveform, then a transformer."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hearsay_core.features.architectures import Architecture, numbered
from hearsay_core.features.encoder import Tap

if TYPE_CHECKING:
    from torch import nn


class Wav2Vec2(Architecture):
    """Takes waves of zero mean and unit variance."""

    model_type = "wav2vec2"
    version = 1
    time_axis = 1

    def front_end(self, waves: np.ndarray) -> np.ndarray:
        centred = waves - waves.mean(axis=1, keepdims=True)
        return (centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-7)).astype(np.float32)

    def tap_modules(self, body: Any) -> dict[Tap, "nn.Module"]:
        layers = body.encoder.layers
        return (
            numbered("conv", body.feature_extractor.conv_layers)
            | numbered("hidden", [body.encoder.dropout, *layers], first=0)
            | numbered("inner", [layer.feed_forward.output_dense for layer in layers])
        )

    def never_tuned(self, body: Any) -> list["nn.Module"]:
        return [body.feature_extractor]


KIND = Wav2Vec2
