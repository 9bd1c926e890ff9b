"""w2v-BERT 2.0: a conformer on Kaldi's log-mel bands. It has no ``conv`` taps."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearsay_core.audio import RATE
from hearsay_core.audio.short_time import triangular_filters
from hearsay_core.errors import HearsayError
from hearsay_core.features.architectures import Architecture, numbered
from hearsay_core.features.encoder import Tap

if TYPE_CHECKING:
    from torch import nn

_HOPS_A_FRAME = 2
_FULL_SCALE = 2**15  # Kaldi reads 16-bit integers.
_WINDOW, _HOP, _FFT, _PRE_EMPHASIS, _LOWEST_HZ = 400, 160, 512, 0.97, 20
_POVEY = (np.hanning(_WINDOW) ** 0.85).astype(np.float32)


class W2vBert(Architecture):
    """Takes pairs of standardised log-mel spectra, of shape (waves, frames, 2 * bands)."""

    model_type = "wav2vec2-bert"
    version = 1
    time_axis = 1
    attention = "eager"
    overrides = {"add_adapter": False, "use_intermediate_ffn_before_adapter": False}
    # Both are tiny, and rounding the first would cause about as much error as all the layers.
    never_quantised = ("feature_projection", "by_distance")

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        # The other kinds keep a table for the last length, which threads and tracing would share.
        positions = config.get("position_embeddings_type", "relative_key")
        if positions != "relative_key":
            raise HearsayError(
                f"its position_embeddings_type is {positions!r}. Only w2v-BERT 2.0's own, "
                "'relative_key', is supported."
            )

    def front_end(self, waves: np.ndarray) -> np.ndarray:
        from scipy.fft import rfft

        windows = sliding_window_view(waves * _FULL_SCALE, _WINDOW, axis=1)[:, ::_HOP]
        windows = windows - windows.mean(axis=2, keepdims=True)
        before = np.concatenate([windows[..., :1], windows[..., :-1]], axis=2)
        power = np.square(np.abs(rfft((windows - _PRE_EMPHASIS * before) * _POVEY, _FFT)))
        bands = self.config.get("feature_projection_input_dim", 160) // _HOPS_A_FRAME
        levels = np.log(np.maximum(power @ _filters(bands).T, np.finfo(np.float32).eps))
        levels -= levels.mean(axis=1, keepdims=True)
        levels /= np.sqrt(levels.var(axis=1, ddof=1, keepdims=True) + 1e-7)
        frames = levels.shape[1] // _HOPS_A_FRAME
        return (
            levels[:, : frames * _HOPS_A_FRAME].reshape(len(waves), frames, -1).astype(np.float32)
        )

    def body_for_int8(self, body: Any) -> Any:
        from hearsay_core.features.architectures._conformer import rearrange

        for layer in body.encoder.layers:
            rearrange(layer)
        return body

    def tap_modules(self, body: Any) -> dict[Tap, "nn.Module"]:
        layers = body.encoder.layers
        hidden = numbered("hidden", [body.encoder.dropout, *layers], first=0)
        # A conformer layer has two feed-forward blocks. The second has seen the layer's attention.
        return hidden | numbered("inner", [layer.ffn2.output_dense for layer in layers])


@cache
def _filters(bands: int) -> np.ndarray:
    """Kaldi's filters are triangles on the mel scale, not in hertz."""
    lowest, *bins = np.log1p(np.append(_LOWEST_HZ, np.fft.rfftfreq(_FFT, 1 / RATE)) / 700)
    return triangular_filters(np.array(bins), np.linspace(lowest, bins[-1], bands + 2))


KIND = W2vBert
