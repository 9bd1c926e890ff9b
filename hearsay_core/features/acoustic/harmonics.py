"""The fine structure of the spectrum: how harmonic each band is, and how long its detail lasts."""

import numpy as np

from hearsay_core.features.acoustic._clip import FINE_BANDS, FRAME_RATE, HZ, Clip
from hearsay_core.features.acoustic._summaries import Measures, moments


def measure(clip: Clip) -> Measures:
    """Measure each band of the residual's spectrum."""
    power = np.abs(clip.residual) ** 2 + 1e-6
    angle = np.pi * HZ / clip.pitch.hz[:, None]  # pi at the first harmonic, 2 pi at the second
    waves = np.stack([np.cos(2 * angle), np.sin(2 * angle), np.cos(angle)])
    harmonic: dict[str, np.ndarray] = {}
    detail = {}
    for name, band in FINE_BANDS.items():
        share = power[:, band] / power[:, band].sum(axis=1, keepdims=True)
        on_grid, off_grid, even = np.einsum("tb,wtb->wt", share, waves[..., band])
        harmonic |= {
            f"periodicity_{name}": np.hypot(on_grid, off_grid),
            f"in_tune_{name}": on_grid,
            f"even_over_odd_{name}": even,
        }
        levels = np.log(share * share.shape[1])
        detail[f"flatness_{name}"] = levels.mean(axis=1)
        for lag in (1, 3):
            detail[f"persistence_{lag * 1000 // FRAME_RATE}ms_{name}"] = _persistence(levels, lag)
    return moments(harmonic, clip.pitch.voiced) | clip.by_voicing(detail)


def _persistence(levels: np.ndarray, lag: int) -> np.ndarray:
    """Correlate each frame's peaks and dips with those of an earlier frame."""
    swing = levels - levels.mean(axis=1, keepdims=True)
    swing /= swing.std(axis=1, keepdims=True) + 1e-3
    return np.pad((swing[lag:] * swing[:-lag]).mean(axis=1), (lag - lag // 2, lag // 2), "edge")
