"""The fixed perturbations under which robustness is measured, the same for both classes."""

from typing import Literal

import numpy as np
import soxr

from hearsay_core.audio import RATE
from hearsay_core.audio.codecs import round_trip
from hearsay_core.audio.effects import Degradation, add_noise
from hearsay_core.audio.presentation import injection, playback

Perturbation = Literal["noise", "mp3", "speed", "shift", "telephone", "injection", "playback"]


def _speed(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Play 2% faster or slower, pitch included."""
    return soxr.resample(samples, RATE * rng.choice((0.98, 1.02)), RATE)


PERTURBATIONS: dict[Perturbation, Degradation] = {
    "noise": lambda samples, rng: add_noise(samples, rng, snr_db=20),
    "mp3": lambda samples, _: round_trip(samples, "mp3", 64_000),
    "speed": _speed,
    "shift": lambda samples, _: np.pad(samples, (1, 0))[:-1],
    "telephone": lambda samples, _: round_trip(samples, "mulaw"),
    "injection": injection,
    "playback": playback,
}
