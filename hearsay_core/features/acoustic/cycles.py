"""Cyclostationarity: statistics that repeat at a generator's frame and upsampling rates.

Frames modulate the loudness of each band, and upsampling leaves shifted and mirrored images of the
spectrum. Squaring the signal turns each of these into a line at the rate that made it.
"""

import numpy as np
from scipy import fft

from hearsay_core.audio import RATE
from hearsay_core.features.acoustic import _lines
from hearsay_core.features.acoustic._clip import TOP_HZ, Clip
from hearsay_core.features.acoustic._lines import BINS_PER_HZ, FFT, prominence, teeth
from hearsay_core.features.acoustic._summaries import Measures

_RATES = sorted(_lines.FRAME_RATES + _lines.UPSAMPLING_RATES)
_LOWEST_HZ = 500  # the first harmonics would add lines of their own
_BAND_HZ = 1000


def measure(clip: Clip) -> Measures:
    """Measure the lines of the squared signal at each rate."""
    return _lines.averaged(_measure_stretch, clip.whitened)


def _measure_stretch(samples: np.ndarray) -> Measures:
    spectrum = fft.rfft(samples, FFT)[: TOP_HZ * BINS_PER_HZ]
    width = _BAND_HZ * BINS_PER_HZ
    in_bands = fft.ifft(spectrum.reshape(-1, width), 2 * width)  # squaring doubles the bandwidth
    frames = _envelope_lines(in_bands, len(samples) * 2 * _BAND_HZ // RATE)
    spectrum[: _LOWEST_HZ * BINS_PER_HZ] = 0
    analytic = fft.ifft(spectrum, FFT)
    # Two components give a line at their difference in |z|², and at their sum in z².
    differences = _envelope_lines(analytic, len(samples))
    sums = prominence(fft.fft(analytic**2))
    return (
        _lines.combs("frame", {r: teeth(frames, r, 0, 3.5 * r) for r in _lines.FRAME_RATES})
        | _lines.combs("shift", {r: teeth(differences, r, 0, 6100) for r in _RATES})
        | _lines.combs("mirror", {r: teeth(sums, r, 1500, 13000) for r in _RATES})
    )


def _envelope_lines(analytic: np.ndarray, length: int) -> np.ndarray:
    """Find the lines in the power of a signal that is padding after ``length`` samples."""
    power = np.abs(analytic[..., :length]) ** 2
    return prominence(fft.rfft(power - power.mean(axis=-1, keepdims=True), analytic.shape[-1]))
