"""Steady tones under the speech.

An upsampling network repeats a faint pattern in every frame, which shows as tones at multiples of
its frame rate. A room adds narrow peaks too, but on no such grid.
"""

import numpy as np
from scipy import fft

from hearsay_core.audio import RATE
from hearsay_core.features.acoustic import _lines
from hearsay_core.features.acoustic._clip import Clip
from hearsay_core.features.acoustic._lines import BINS_PER_HZ
from hearsay_core.features.acoustic._summaries import Measures, bands

_HZ = np.fft.rfftfreq(_lines.FFT, 1 / RATE)
_BANDS = bands(_HZ, [100, 1000, 3000, 5000, 6900])
_ABOVE_HUM = slice(900 * BINS_PER_HZ, 6900 * BINS_PER_HZ)
_COMB_SPANS = [(900, 3000), (3000, 5000), (5000, 6900), (900, 6900)]
_SPACINGS = slice(40 * BINS_PER_HZ, 425 * BINS_PER_HZ)
_TOOTH_CAP = 8


def measure(clip: Clip) -> Measures:
    """Measure combs of tones, and the grain of the long-term spectrum."""
    return _lines.averaged(_measure_stretch, clip.whitened)


def comb_heights(clip: Clip) -> dict[float, float]:
    """Return the mean height of the tones at the multiples of each frame rate. Noise gives 1."""
    lines = np.minimum(_lines.prominence(fft.rfft(clip.whitened[0], _lines.FFT)), _TOOTH_CAP)
    return {hz: _lines.teeth(lines, hz, *_COMB_SPANS[-1]).mean() for hz in _lines.FRAME_RATES}


def _measure_stretch(samples: np.ndarray) -> Measures:
    lines = _lines.prominence(fft.rfft(samples, _lines.FFT))
    independent = len(samples) / _lines.FFT  # the share of bins that zero padding did not make
    measures = {"any_comb": _any_comb(lines[_ABOVE_HUM], independent)}
    for low, high in _COMB_SPANS:
        found = {rate: _lines.teeth(lines, rate, low, high) for rate in _lines.FRAME_RATES}
        measures |= _lines.combs(f"comb_{low}-{high}hz", found, _TOOTH_CAP)
    for name, band in _BANDS.items():
        grain = _grain(lines[band], independent)
        measures |= {f"{key}_{name}": value for key, value in grain.items()}
    return measures


def _any_comb(lines: np.ndarray, independent: float) -> float:
    """Score the best evenly spaced set of tones, whatever its spacing, in standard errors."""
    size = fft.next_fast_len(len(lines) + _SPACINGS.stop, real=True)
    lagged = fft.irfft(np.abs(fft.rfft(lines - 1, size)) ** 2, size)
    return np.arcsinh(lagged[_SPACINGS].max() * np.sqrt(independent / len(lines)))


def _grain(lines: np.ndarray, independent: float) -> Measures:
    """Describe a band's peaks and dips, and how wide they are."""
    levels = np.log(lines + 0.01)
    swing = levels - levels.mean()
    measures = {
        # The highest of n bins of noise is about ln n.
        "tallest": np.log(lines.max() / np.log(independent * len(lines))),
        "peakiness": np.log(np.square(lines).mean()),
        "flatness": levels.mean(),
    }
    for hz in (2, 4, 8):
        lag = hz * BINS_PER_HZ
        likeness = (swing[lag:] * swing[:-lag]).mean() / (swing.var() + 1e-6)
        measures[f"likeness_{hz}hz_apart"] = likeness
    return measures
