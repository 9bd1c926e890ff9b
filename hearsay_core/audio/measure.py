"""Plain measurements that should say nothing about a label, and too often do."""

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.prepare import Preparation, rms, sounding

CUES = ("seconds", "level_db", "edge_silence_seconds", "bandwidth_hz")
_FRAME = 256
_BANDWIDTH_DB = 50


def cues(samples: np.ndarray) -> dict[str, float]:
    """Measure duration, level, edge silence, and where the spectrum falls 50 dB under its peak."""
    kept = sounding(samples, Preparation(trim_keep_seconds=0))
    frames = np.pad(samples, (0, -len(samples) % _FRAME)).reshape(-1, _FRAME)
    power = np.square(np.abs(np.fft.rfft(frames * np.hanning(_FRAME)))).mean(axis=0)
    highest = np.flatnonzero(power >= power.max() * 10 ** (-_BANDWIDTH_DB / 10))[-1]
    return {
        "seconds": len(samples) / RATE,
        "level_db": round(20 * np.log10(max(rms(samples), 1e-10)), 2),
        "edge_silence_seconds": (len(samples) - (kept.stop - kept.start)) / RATE,
        "bandwidth_hz": highest * RATE / _FRAME,
    }
