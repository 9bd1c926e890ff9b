"""Speaker drift: how far pitch and timbre move. A weak cue, which recognises no speaker."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearsay_core.audio import RATE
from hearsay_core.audio.short_time import mel_filters
from hearsay_core.evidence.finding import Finding, clock, unjudged
from hearsay_core.evidence.framing import Framer, power_spectra

NAME = "speaker_drift"
MOST_DISTANCE = 0.78

_SIZE, _HOP, _FFT = 640, 160, 1024
_HZ = np.fft.rfftfreq(_FFT, 1 / RATE)
_LAGS = np.arange(RATE // 400, RATE // 60 + 1)
_MEL = mel_filters(_HZ, 60, 7000, 40)
_FEATURES = 13  # Pitch in octaves, then cepstral coefficients 1 to 12.
_LEAST_SEGMENTS, _MOST_SEGMENTS, _LONGEST_STRETCH = 10, 128, 20


class Drift:
    """Compare stretches of voiced speech by their mean features.

    Segments start at 0.2 s and double whenever there are too many, which bounds both memory and
    the number of comparisons that could raise a false alarm.
    """

    def __init__(self) -> None:
        self._framer = Framer(_SIZE, _HOP)
        self._segment_frames = 20
        self._sums = np.zeros((_MOST_SEGMENTS, _FEATURES + 1))  # The last column is time.
        self._squares = np.zeros(_FEATURES)
        self._count = 0

    def feed(self, samples: np.ndarray) -> None:
        frames, starts = self._framer.feed(samples)
        features, voiced = _voiced_features(frames)
        while self._count + len(features) > _MOST_SEGMENTS * self._segment_frames:
            pairs = self._sums[::2] + self._sums[1::2]
            self._sums = np.vstack([pairs, np.zeros_like(pairs)])
            self._segment_frames *= 2
        segments = (self._count + np.arange(len(features))) // self._segment_frames
        np.add.at(self._sums, segments, np.column_stack([features, starts[voiced] / RATE]))
        self._squares += np.square(features).sum(axis=0)
        self._count += len(features)

    def finding(self) -> Finding:
        whole = self._count // self._segment_frames
        if whole < _LEAST_SEGMENTS:
            return unjudged(NAME, "it takes 2 s of voiced speech to compare one part with another")
        variance = self._squares / self._count - (self._sums.sum(axis=0)[:-1] / self._count) ** 2
        width = min(2 * whole // 5, _LONGEST_STRETCH)
        segments = self._sums[:whole] / self._segment_frames
        means = sliding_window_view(segments, width, axis=0).mean(axis=2)
        early, late = np.triu_indices(len(means), width)  # Pairs that do not overlap.
        # The floor keeps the rounding noise of a constant tone from counting as change.
        distances = np.mean((means[early] - means[late])[:, :-1] ** 2 / (variance + 1e-3), axis=1)
        distance = float(np.sqrt(distances.max()))
        pair = means[[early[distances.argmax()], late[distances.argmax()]]]
        times = pair[:, -1].round(1).tolist()
        measurements = {
            "distance": round(distance, 2),
            "times": times,
            "pitch_hz": (2 ** pair[:, 0]).round().tolist(),
        }
        if distance <= MOST_DISTANCE:  # It misses most changes of speaker.
            unsure = unjudged(NAME, "no large change shows, and this check misses smaller ones")
            return replace(unsure, measurements=measurements)
        sentence = (
            f"Pitch and timbre near {clock(times[0])} differ from those near {clock(times[1])}, "
            "as with another speaker, microphone or manner of speaking."
        )
        return Finding(NAME, True, measurements, sentence)


def _voiced_features(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the features of the loud, periodic frames, and which frames those are."""
    from scipy.fft import dct

    from hearsay_core.audio.pitch import periodicities

    power = power_spectra(frames, _FFT)
    low = power * ((_HZ > 60) & (_HZ < 1500))
    energy = 2 * low.sum(axis=1) / _FFT
    window_power = power_spectra(np.ones((1, _SIZE), np.float32), _FFT)[0]
    correlation = periodicities(low, window_power, _LAGS, _FFT)
    # Every multiple of a period correlates too, so short lags are favoured.
    best = (correlation - 0.1 * np.log2(_LAGS)).argmax(axis=1)
    periodic = correlation[np.arange(len(best)), best] > 0.7
    voiced = periodic & (energy > max(energy.max(initial=0) / 1000, 1e-12))
    cepstra = dct(np.log(power[voiced] @ _MEL.T), norm="ortho")[:, 1:_FEATURES]
    return np.column_stack([np.log2(RATE / _LAGS[best[voiced]]), cepstra]), voiced
