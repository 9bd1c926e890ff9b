"""Whisper's encoder, run on a clip's own length: the stock one pads everything to 30 s."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearsay_core.audio import RATE
from hearsay_core.audio.short_time import hann, triangular_filters
from hearsay_core.features.architectures import FRAME_SAMPLES, Architecture, numbered
from hearsay_core.features.encoder import Tap

if TYPE_CHECKING:
    from torch import Tensor, nn

_WINDOW, _HOP = 400, 160


class Whisper(Architecture):
    """Takes log-mel bands, of shape (waves, bands, hops)."""

    model_type = "whisper"
    version = 1
    time_axis = 2
    overrides = {"decoder_layers": 0}
    unused_weights = ("decoder.",)

    @property
    def most_samples(self) -> int:
        # Each frame needs a row of the table of positions. A last, partial hop is dropped.
        return self.config.get("max_source_positions", 1500) * FRAME_SAMPLES + _HOP - 1

    def front_end(self, waves: np.ndarray) -> np.ndarray:
        from scipy.fft import rfft

        centred = np.pad(waves, [(0, 0), (_WINDOW // 2, _WINDOW // 2)], "reflect")
        windows = sliding_window_view(centred, _WINDOW, axis=1)[:, ::_HOP][:, :-1]
        power = np.square(np.abs(rfft(windows * hann(_WINDOW))))
        bands = _filters(self.config.get("num_mel_bins", 80)) @ power.transpose(0, 2, 1)
        levels = np.log10(np.maximum(bands, 1e-10))
        floor = levels.max(axis=(1, 2), keepdims=True) - 8
        return ((np.maximum(levels, floor) + 4) / 4).astype(np.float32)

    def body(self, model: Any) -> Any:
        from torch import nn

        encoder = model.encoder
        convolutions = [nn.Sequential(layer, nn.GELU()) for layer in (encoder.conv1, encoder.conv2)]
        # A fine-tuned model's weights are stored under these names.
        return nn.ModuleDict(
            {
                "encoder": encoder,
                "convolutions": nn.Sequential(*convolutions),
                "entry": nn.Identity(),
            }
        )

    def run(self, body: Any, inputs: "Tensor") -> None:
        states = body.convolutions(inputs).transpose(1, 2)
        states = body.entry(states + body.encoder.embed_positions.weight[: states.shape[1]])
        for layer in body.encoder.layers:
            states = layer(states, None)

    def tap_modules(self, body: Any) -> dict[Tap, "nn.Module"]:
        layers = body.encoder.layers
        return (
            numbered("conv", body.convolutions)
            | numbered("hidden", [body.entry, *layers], first=0)
            | numbered("inner", [layer.fc2 for layer in layers])
        )


@cache
def _filters(bands: int) -> np.ndarray:
    """Slaney's filters have equal areas, on a scale that is linear up to 15 mel at 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp((mels - 15) * step))
    heights = (2 / (edges[2:] - edges[:-2])).astype(np.float32)
    return triangular_filters(np.fft.rfftfreq(_WINDOW, 1 / RATE), edges) * heights[:, None]


KIND = Whisper
