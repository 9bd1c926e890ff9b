"""Narrow spectral lines at the rates on which neural vocoders and codecs run."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from hearsay_core.audio import RATE
from hearsay_core.features.acoustic._summaries import Measures
from hearsay_core.features.acoustic._whitening import STRETCH_SECONDS

BINS_PER_HZ = STRETCH_SECONDS
FFT = RATE * BINS_PER_HZ
FRAME_RATES = (50, 62.5, 75, 80, 22050 / 256, 24000 / 256, 100)
"""Sample rate over hop, in Hz, for the usual choices of both."""
UPSAMPLING_RATES = (
    *(200, 250, 375, 400, 500, 600, 750, 1000, 1200, 1500, 1600, 2000, 3000, 4000, 6000),
    *(22050 / factor for factor in (64, 32, 16, 8, 4)),
)
"""The rates between a decoder's upsampling layers, on the way from frames to samples."""

_SURROUND_HZ = 40


def prominence(spectrum: np.ndarray) -> np.ndarray:
    """Return each bin's power over its surround's. In noise, its mean and variance are 1."""
    power = np.abs(spectrum) ** 2 + 1e-12
    return power / uniform_filter1d(power, _SURROUND_HZ * BINS_PER_HZ + 1)


def teeth(lines: np.ndarray, rate: float, low: float, high: float) -> np.ndarray:
    """Pick the bins at each multiple of a rate, above ``low`` and up to ``high`` Hz."""
    return lines[..., _multiples(rate, low, high)]


@cache
def _multiples(rate: float, low: float, high: float) -> np.ndarray:
    return np.rint(np.arange(low // rate + 1, high // rate + 1) * rate * BINS_PER_HZ).astype(int)


def combs(prefix: str, found: dict[float, np.ndarray], cap: float = np.inf) -> Measures:
    """Name each comb's mean height, and the best comb's height in standard errors.

    The best comb is what carries over to a generator whose rate was not seen in training. A cap on
    each tooth keeps one loud whistle from passing for a comb.
    """
    best = max((np.minimum(tops, cap).mean() - 1) * np.sqrt(tops.size) for tops in found.values())
    heights = {f"{prefix}_{rate:.0f}hz": np.log(tops.mean() + 0.1) for rate, tops in found.items()}
    return heights | {f"{prefix}_best": np.arcsinh(best)}


def averaged(
    measure: Callable[[np.ndarray], Measures], stretches: Sequence[np.ndarray]
) -> Measures:
    """Average the measures of a clip's stretches."""
    each = [measure(stretch) for stretch in stretches]
    return {name: sum(found[name] for found in each) / len(each) for name in each[0]}
