"""The rhythm of the loudness envelope, from phrases (1 Hz) to single sounds (32 Hz)."""

import numpy as np
from scipy import fft

from hearsay_core.features.acoustic._clip import FRAME_RATE, Clip
from hearsay_core.features.acoustic._summaries import Measures, bands, decibels

_EDGES = [1, 2, 4, 8, 16, 32]
_FFT = 4096  # holds the longest window, so every length is read on one grid
_HZ = np.fft.rfftfreq(_FFT, 1 / FRAME_RATE)
_BANDS = bands(_HZ, _EDGES)
(_WHOLE,) = bands(_HZ, [_EDGES[0], _EDGES[-1]]).values()


def measure(clip: Clip) -> Measures:
    """Measure each octave's share of the envelope's power, and the mean rate."""
    envelope = 10 ** (clip.level / 40)
    # Without a taper the edges leak into the fast bands, and more so in a short clip.
    from_edge = 1 - np.abs(np.linspace(-1, 1, len(envelope)))
    taper = np.square(np.sin(np.pi * np.minimum(from_edge, 0.5)))  # Tukey's, over half the clip.
    swing = (envelope - (envelope * taper).sum() / taper.sum()) * taper
    power = np.abs(fft.rfft(swing, _FFT)) ** 2
    share = power / (power[_WHOLE].sum() + 1e-9)
    shares = {
        f"share_{name}_db": float(decibels(share[band].sum())) for name, band in _BANDS.items()
    }
    return shares | {"centroid_hz": (share * _HZ)[_WHOLE].sum()}
