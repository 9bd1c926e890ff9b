"""Melody, loudness and pauses."""

import numpy as np

from hearsay_core.features.acoustic._clip import FRAME_RATE, Clip
from hearsay_core.features.acoustic._summaries import Measures, deviation, mean, moments

_LEAP_SEMITONES = 2  # a larger step in 10 ms is the tracker's slip, not the voice's


def measure(clip: Clip) -> Measures:
    """Measure pitch (in semitones over 100 Hz), loudness, and how they move."""
    hz, periodicity, voiced = clip.pitch
    semitones = 12 * np.log2(hz / 100)
    step = np.diff(semitones)
    glides = voiced[1:] * voiced[:-1] * np.clip(_LEAP_SEMITONES - np.abs(step), 0, 1)
    crossings = np.signbit(clip.samples[1:] * clip.samples[:-1])
    return {
        **moments({"pitch_semitones": semitones, "periodicity": periodicity}, voiced),
        "pitch_step": float(mean(np.abs(step), glides)),
        "pitch_bend": float(mean(np.abs(np.diff(step)), glides[1:] * glides[:-1])),
        "voiced_share": voiced.sum() / clip.active.sum(),
        "voicing_onsets_per_s": np.abs(np.diff(voiced)).mean() * FRAME_RATE / 2,
        "loudness_std_db": float(deviation(clip.level, clip.active)),
        "loudness_step_db": float(mean(np.abs(np.diff(clip.level)), clip.active[1:])),
        "pause_share": 1 - clip.active.mean(),
        "pauses_per_s": np.abs(np.diff(clip.active)).mean() * FRAME_RATE / 2,
        "zero_crossing_share": crossings.mean(),
    }
