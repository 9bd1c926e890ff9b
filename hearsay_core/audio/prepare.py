"""Turn decoded audio into what a detector sees: the same steps in training and in scoring."""

from collections.abc import Callable
from functools import cache

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.selection import select
from hearsay_core.audio.settings import Preparation
from hearsay_core.audio.speech import FRAME, SpeechDetector
from hearsay_core.audio.trim import sounding

__all__ = [
    "PREPARATION_VERSION",
    "Preparation",
    "band_match",
    "net_speech",
    "prepare",
    "prepare_trimmed",
    "rms",
    "sounding",
    "speech_frames",
    "speech_probabilities",
    "with_rms",
]

PREPARATION_VERSION = 2
"""Raised when the speech gate, preparation or a cue would give other values."""
_SPEECH_DETECTOR_RMS = 0.1
_NOISE_SAMPLES = 30 * RATE


def prepare(
    samples: np.ndarray,
    settings: Preparation,
    rng: np.random.Generator | None = None,
    degrade: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """Trim, crop, band match and normalise one clip or window.

    With ``rng`` the crop is drawn; without, it is the start. ``degrade`` acts on the crop, so that
    every condition of a clip holds the same words, and the band match follows it.
    """
    return prepare_trimmed(_trimmed(samples, settings), settings, rng, degrade)


def prepare_trimmed(
    samples: np.ndarray,
    settings: Preparation,
    rng: np.random.Generator | None = None,
    degrade: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """Do the steps of `prepare` that follow the trim."""
    if settings.drop_pauses:
        samples = net_speech(samples, settings)
    samples = _crop(samples, settings, rng)
    if degrade:
        samples = degrade(samples)
        if settings.cut_other_sounds:
            samples = _trimmed(samples, settings.model_copy(update={"trim_db": None}))
    samples = samples - samples.mean()
    if settings.noise_floor_db is not None:
        samples = _with_noise_floor(samples, settings.noise_floor_db)
    samples = band_match(samples, settings)
    return with_rms(samples, settings.rms) if settings.rms else samples


def _trimmed(samples: np.ndarray, settings: Preparation) -> np.ndarray:
    """Trim, and cut out other sounds if asked. Audio that is nothing else is only trimmed."""
    if settings.selects_by_speech:
        selection = select(samples, settings)
        if selection.stop > selection.start:
            return selection.kept(samples)
    return samples[sounding(samples, settings)]


def _with_noise_floor(samples: np.ndarray, under_db: float) -> np.ndarray:
    # The noise is lined up with the sound, so it falls alike on a copy that is trimmed otherwise.
    sizes = np.abs(samples)
    landmark = np.argmax(sizes >= sizes.max() / 2)
    noise = _white_noise().take(np.arange(len(samples)) - landmark, mode="wrap")
    return samples + noise * (rms(samples) * 10 ** (-under_db / 20))


@cache
def _white_noise() -> np.ndarray:
    rng = np.random.RandomState(0)  # NumPy promises a lasting stream only for this generator.
    return rng.standard_normal(_NOISE_SAMPLES).astype(np.float32)


def net_speech(samples: np.ndarray, settings: Preparation) -> np.ndarray:
    """Keep the frames that hold speech, or everything if none does."""
    speech = speech_frames(samples, settings)
    return samples[: len(speech) * FRAME][np.repeat(speech, FRAME)] if speech.any() else samples


def speech_frames(samples: np.ndarray, settings: Preparation) -> np.ndarray:
    """Mark the frames that hold speech."""
    return speech_probabilities(samples) > settings.speech_probability


def speech_probabilities(samples: np.ndarray) -> np.ndarray:
    """Return each frame's probability of being speech, whatever the recording's level."""
    return SpeechDetector().feed(with_rms(samples, _SPEECH_DETECTOR_RMS))


def band_match(samples: np.ndarray, settings: Preparation) -> np.ndarray:
    """Low-pass with no delay."""
    if settings.band_hz is None:
        return samples
    taps = _low_pass(settings.band_hz, settings.band_transition_hz, settings.band_attenuation_db)
    return np.convolve(samples, taps)[len(taps) // 2 :][: len(samples)].astype(np.float32)


def rms(samples: np.ndarray) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def with_rms(samples: np.ndarray, level: float) -> np.ndarray:
    """Scale to a level; silence stays silent."""
    return (samples * (level / max(rms(samples), 1e-10))).astype(np.float32)


def _crop(
    samples: np.ndarray, settings: Preparation, rng: np.random.Generator | None
) -> np.ndarray:
    longest = settings.window_seconds
    if rng is None:
        return samples[: round(longest * RATE)]
    size = round(rng.uniform(settings.shortest_crop_seconds or longest, longest) * RATE)
    start = rng.integers(max(0, len(samples) - size) + 1)
    return samples[start : start + size]


@cache
def _low_pass(cutoff_hz: float, transition_hz: float, attenuation_db: float) -> np.ndarray:
    """Design SciPy's ``firwin`` with ``kaiserord``, whose import takes half a second."""
    count = (
        int(np.ceil((attenuation_db - 7.95) / 2.285 / (2 * np.pi * transition_hz / RATE) + 1)) | 1
    )
    over = attenuation_db - 21
    beta = 0.1102 * (attenuation_db - 8.7) if over > 29 else 0.5842 * over**0.4 + 0.07886 * over
    taps = np.sinc(2 * cutoff_hz / RATE * (np.arange(count) - count // 2)) * np.kaiser(count, beta)
    return taps / taps.sum()
