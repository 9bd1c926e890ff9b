"""Pitch by window-corrected autocorrelation (Boersma, 1993), on the band under 1.5 kHz."""

from typing import NamedTuple

import numpy as np
import torch

from hearsay_core.audio import RATE
from hearsay_core.features.acoustic._summaries import peaks

_DECIMATION = 4
_RATE = RATE // _DECIMATION
_SIZE = 180  # 45 ms: nearly three of the longest periods
_FFT = 256
_LAGS = np.arange(2 * _RATE // 450, 2 * _RATE // 60 + 2)  # in half samples: 60 to 450 Hz
_OCTAVES = np.log2(_LAGS / _LAGS[0]).astype(np.float32)
_WINDOW = torch.hann_window(_SIZE)


class Pitch(NamedTuple):
    """One value a frame."""

    hz: np.ndarray
    periodicity: np.ndarray
    """Autocorrelation at one period: 1 for a steady voice."""
    voiced: np.ndarray
    """A weight from 0 to 1."""


def track(spectrum: np.ndarray, hop: int, active: np.ndarray) -> Pitch:
    """Track pitch from a whole clip's spectrum, with a frame for each weight in ``active``."""
    low = spectrum[: (len(spectrum) - 1) // _DECIMATION + 1]
    hz = np.linspace(0, _RATE / 2, len(low), dtype=np.float32)
    gain = np.clip((hz - 40) / 30, 0, 1) * np.clip((1500 - hz) / 1000, 0, 1)
    samples = torch.nn.functional.pad(
        torch.fft.irfft(torch.from_numpy(low * gain)), (_SIZE // 2, 0)
    )
    frames = samples.unfold(0, _SIZE, hop // _DECIMATION)[: len(active)]
    correlation = _autocorrelation(frames * _WINDOW) / _WINDOW_CORRELATION
    # Every multiple of a period correlates too: favour short lags, then the voice's usual one.
    merit = correlation - 0.04 * _OCTAVES
    weight = _voiced(correlation.max(axis=1)) * active + 1e-9
    usual = np.average(_OCTAVES[merit.argmax(axis=1)], weights=weight)
    merit -= 0.2 * np.maximum(np.abs(_OCTAVES - usual) - 0.5, 0)
    lag, height = peaks(correlation, merit)
    return Pitch(2 * _RATE / (lag + int(_LAGS[0])), np.clip(height, 0, 1), _voiced(height) * active)


def _voiced(periodicity: np.ndarray) -> np.ndarray:
    return np.clip((periodicity - 0.6) / 0.2, 0, 1)


def _autocorrelation(frames: torch.Tensor) -> np.ndarray:
    spectra = torch.fft.rfft(frames, _FFT)
    lagged = torch.fft.irfft(spectra * spectra.conj(), 2 * _FFT).numpy()
    return lagged[..., _LAGS] / (lagged[..., :1] + 1e-12)


_WINDOW_CORRELATION = _autocorrelation(_WINDOW)
