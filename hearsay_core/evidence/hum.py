"""Mains hum: a tone at the electric network frequency (ENF) of 50 or 60 Hz."""

import numpy as np
import soxr

from hearsay_core.audio import RATE
from hearsay_core.evidence.finding import Finding, unjudged
from hearsay_core.evidence.framing import Framer, power_spectra

NAME = "hum"
LEAST_PROMINENCE_DB = 12
LEAST_SHARE = 0.6
STEADY_HZ = 0.25

_RATE = 400
_FFT = 8192
_HZ = np.fft.rfftfreq(_FFT, 1 / _RATE)


class Hum:
    """Follow the peak within 1 Hz of each mains frequency, in 2 s frames."""

    def __init__(self) -> None:
        self._resampler = soxr.ResampleStream(RATE, _RATE, 1)
        self._framer = Framer(2 * _RATE, _RATE // 2)
        self._frames = 0
        self._tones = [_Tone(50), _Tone(60)]

    def feed(self, samples: np.ndarray, last: bool = False) -> None:
        frames, starts = self._framer.feed(self._resampler.resample_chunk(samples, last))
        sounding = frames.any(axis=1)
        power = power_spectra(frames[sounding], _FFT)
        self._frames += len(power)
        for tone in self._tones:
            tone.add(power, starts[sounding] / _RATE)

    def finding(self) -> Finding:
        self.feed(np.zeros(0, np.float32), last=True)
        if not self._frames:
            return unjudged(NAME, "it takes 2 s of sound to find hum")
        tone = max(self._tones, key=lambda tone: (tone.peaks.sum(), tone.total_db))
        share = float(tone.peaks.sum() / self._frames)
        measurements = {
            "mains_hz": tone.mains_hz,
            "share_of_frames": round(share, 3),
            "prominence_db": round(tone.total_db / self._frames, 1),
        }
        if share < LEAST_SHARE:
            sentence = "No lasting tone stands out at the mains frequencies of 50 and 60 Hz."
            return Finding(NAME, False, measurements, sentence)
        mean = float(np.average(_HZ, weights=tone.peaks))
        spread = float(np.average((_HZ - mean) ** 2, weights=tone.peaks) ** 0.5)
        steady = spread <= STEADY_HZ
        sentence = (
            f"A {'steady' if steady else 'wandering'} tone at {mean:.1f} Hz stands out in "
            f"{share:.0%} of the recording"
            + (", as mains hum does." if steady else "; mains hum is usually steadier.")
        )
        track = {"mean_hz": round(mean, 2), "spread_hz": round(spread, 2), "steady": steady}
        return Finding(NAME, True, measurements | track | {"times": tone.times}, sentence)


class _Tone:
    def __init__(self, mains_hz: int) -> None:
        self.mains_hz = mains_hz
        self.peaks = np.zeros(len(_HZ), int)  # How many frames had a prominent peak in each bin.
        self.total_db = 0.0
        self.times: list[float] = []  # Middles of the first and the last such frame.

    def add(self, power: np.ndarray, start_seconds: np.ndarray) -> None:
        away = np.abs(_HZ - self.mains_hz)
        near = np.flatnonzero(away <= 1)
        surround = np.median(power[:, (away >= 2) & (away <= 8)], axis=1)
        prominence = 10 * np.log10(power[:, near].max(axis=1) / surround)
        self.total_db += float(prominence.sum())
        # A tone beside the band is highest at its edge, but higher still beyond it.
        is_inside = power[:, near].max(axis=1) >= power[:, away < 3].max(axis=1)
        heard = (prominence >= LEAST_PROMINENCE_DB) & is_inside
        if heard.any():
            np.add.at(self.peaks, near[power[heard][:, near].argmax(axis=1)], 1)
            first, last = (start_seconds[heard][[0, -1]] + 1).tolist()
            self.times = [min([first, *self.times]), last]
