"""Tell a channel's own voice from the echo of another, by the levels of their frames."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearsay_core.audio.channels import DROWNED_DB
from hearsay_core.audio.sounds import NEARBY_FRAMES, nearby_peak

_SYLLABLE_FRAMES = 3
_LEAKAGE_DB = 25
"""Only a channel this far under another at the same moment may be its echo."""
_LONGEST_DELAY_FRAMES = 16
_COMPARED_FRAMES = 127
_ECHO_CORRELATION = 0.7
"""Over four seconds, two people's levels seldom rise and fall together this closely."""


def is_echo(levels: np.ndarray, spoken: np.ndarray) -> np.ndarray:
    """Mark the frames that only repeat a louder voice. Each array has a row a channel.

    ``spoken`` has the levels of the frames with speech, and 0 for the others.
    """
    voices = np.array([nearby_peak(channel, NEARBY_FRAMES) for channel in spoken])
    syllables = np.array([nearby_peak(channel, _SYLLABLE_FRAMES) for channel in levels])
    marks = syllables < voices * 10 ** (-DROWNED_DB / 20)
    for quiet, loud in np.ndindex(len(levels), len(levels)):
        is_far_under = voices[quiet] < voices[loud] * 10 ** (-_LEAKAGE_DB / 20)
        if (is_far_under & (spoken[quiet] > 0)).any():
            marks[quiet] |= is_far_under & _follows(levels[quiet], levels[loud])
    return marks


def _follows(quiet: np.ndarray, loud: np.ndarray) -> np.ndarray:
    """Mark the frames near which one level follows another, at any plausible delay."""
    best = np.zeros(len(quiet))
    for delay in range(_LONGEST_DELAY_FRAMES + 1):
        earlier = np.pad(loud, (delay, 0))[: len(loud)]
        best = np.maximum(best, _local_correlation(quiet, earlier))
    # Beside a voice of the channel's own, the correlation fades before the echo ends.
    return nearby_peak(best, _COMPARED_FRAMES // 2) >= _ECHO_CORRELATION


def _local_correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    def mean(values: np.ndarray) -> np.ndarray:
        padded = np.pad(values, _COMPARED_FRAMES // 2, mode="symmetric")
        return sliding_window_view(padded, _COMPARED_FRAMES).mean(axis=1)

    def covariance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return mean(one * other) - mean(one) * mean(other)

    variances = covariance(first, first) * covariance(second, second)
    return covariance(first, second) / np.sqrt(np.maximum(variances, 1e-60))
