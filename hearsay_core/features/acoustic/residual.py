"""The glottal pulse, seen in the linear-prediction residual.

A spectrogram does not hold a pulse's shape, so a vocoder has to invent it.
"""

import numpy as np
from scipy import fft

from hearsay_core.features.acoustic._clip import FINE_BANDS, HZ, Clip
from hearsay_core.features.acoustic._summaries import Measures, mean, moments

_ENVELOPE_SAMPLES = 96  # twice the widest band's bins
_CLEAR_SKEW = 0.05


def measure(clip: Clip) -> Measures:
    """Measure how sharp the pulses are in each band, and how lopsided."""
    return _sharpness(clip) | _shape(clip)


def _sharpness(clip: Clip) -> Measures:
    """Return the log kurtosis of each band's envelope."""
    tracks = {}
    for name, band in FINE_BANDS.items():
        power = np.abs(fft.ifft(clip.residual[:, band], _ENVELOPE_SAMPLES)) ** 2 + 1e-12
        tracks[f"kurtosis_{name}"] = np.log(np.square(power).mean(axis=1) / power.mean(axis=1) ** 2)
    return clip.by_voicing(tracks)


def _shape(clip: Clip) -> Measures:
    voiced = clip.pitch.voiced
    skews = {
        f"{name}_under_{hz}hz": _skew(spectra[:, : np.searchsorted(HZ, hz)])
        for hz in (4000, 1000)
        for name, spectra in [("residual", clip.residual), ("wave", clip.stft)]
    }
    # Skew changes sign with polarity, so it is read against the way the residual's pulses point.
    upward = np.tanh(mean(skews["residual_under_4000hz"], voiced).real / _CLEAR_SKEW)
    measures = moments({f"skew_size_{name}": np.abs(skew) for name, skew in skews.items()}, voiced)
    for name, skew in skews.items():
        usual, size = mean(skew, voiced), mean(np.abs(skew), voiced)
        unit = skew / (np.abs(skew) + 1e-3)
        doubled = mean(skew * unit, voiced)  # twice the angle, which needs no polarity
        kept = (unit[1:] * unit[:-1].conj()).real
        measures |= {
            f"skew_{name}": usual.real * upward,
            f"asymmetry_{name}": usual.imag * upward,
            f"shape_cos_{name}": float(doubled.real),
            f"shape_sin_{name}": float(doubled.imag),
            f"shape_consistency_{name}": np.abs(usual) / (size + 1e-6),
            f"shape_steadiness_{name}": float(mean(kept, voiced[1:] * voiced[:-1])),
        }
    return measures


def _skew(spectra: np.ndarray) -> np.ndarray:
    """Return complex skew by frame: real if up and down differ, imaginary if rise and fall do."""
    analytic = fft.ifft(spectra, 2 * spectra.shape[1])
    power = np.abs(analytic) ** 2
    return (analytic * power).mean(axis=1) / (power.mean(axis=1) ** 1.5 + 1e-12)
