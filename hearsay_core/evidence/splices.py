"""Splices: the click of a hard cut, or the jump in background rumble between two recordings."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearsay_core.audio import RATE
from hearsay_core.evidence.finding import Finding, clock, unjudged
from hearsay_core.evidence.framing import TINY, Framer

NAME = "splices"
MOST_CLICK_RATIO = 5.5
MOST_RUMBLE_JUMP_DB = 23
MOST_SECONDS = 12
"""Unedited speech passes those limits about once a minute, so in more sound a trace is no flag."""

_SIZE, _HOP = 1024, 512
_WINDOW = np.hanning(_SIZE).astype(np.float32)
_CLICK, _SURROUND = 16, 240  # Samples on each side of a peak.
_RUMBLE_BINS = 3  # Under 40 Hz, where no voice is.
_SIDE = 31  # Frames in a second.
_MOST_LISTED = 20


class Splices:
    """Keep the strongest clicks and rumble jumps, with their times."""

    def __init__(self) -> None:
        self._framer = Framer(_SIZE, _HOP)
        self._rumble = Framer(2 * _SIDE, 1)
        self._sounding = 0
        self._clicks: list[tuple[float, float]] = []
        self._jumps: list[tuple[float, float]] = []

    def feed(self, samples: np.ndarray) -> None:
        from scipy.fft import rfft

        frames, starts = self._framer.feed(samples)
        spectra = rfft(frames * _WINDOW)
        self._sounding += int(frames.any(axis=1).sum())
        ratios, offsets = _clicks(spectra)
        self._clicks = _strongest(self._clicks, ratios, (starts + offsets) / RATE)

        rumble_db = 10 * np.log10(np.sum(np.abs(spectra[:, :_RUMBLE_BINS]) ** 2, axis=1) + TINY)
        spans, firsts = self._rumble.feed(rumble_db)
        before, after = np.median(spans.reshape(-1, 2, _SIDE), axis=2).T
        seconds = (firsts + _SIDE + 0.5) * _HOP / RATE
        self._jumps = _strongest(self._jumps, np.abs(after - before), seconds)

    def finding(self) -> Finding:
        if self._sounding < _SIDE:
            return unjudged(NAME, "it takes a second of sound to find a splice")
        clicks = sorted(round(at, 3) for size, at in self._clicks if size > MOST_CLICK_RATIO)
        jumps = sorted(round(at, 1) for size, at in self._jumps if size > MOST_RUMBLE_JUMP_DB)
        measurements = {
            "largest_click_ratio": round(self._clicks[0][0], 1),
            "largest_rumble_jump_db": round(self._jumps[0][0], 1) if self._jumps else None,
            "click_times": clicks,
            "rumble_jump_times": jumps,
            "times": sorted(clicks + jumps),
        }
        seams = [
            f"{what} near {clock(strongest[0][1])}"
            for what, found, strongest in (
                ("an isolated click", clicks, self._clicks),
                ("a jump in background rumble", jumps, self._jumps),
            )
            if found
        ]
        if not seams:
            sentence = "No isolated click or jump in rumble was found; most edits leave neither."
            return Finding(NAME, False, measurements, sentence)
        seen = " and ".join(seams)
        if self._sounding * _HOP > MOST_SECONDS * RATE:
            sentence = f"Not judged: there is {seen}, as is common in unedited speech this long."
            return Finding(NAME, None, measurements, sentence)
        sentence = f"There is {seen}, which an edit or an ordinary noise can cause."
        return Finding(NAME, True, measurements, sentence)


def _clicks(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's sharpest impulse over its rivals within 15 ms, and where it is.

    Dividing by the spectral envelope is the matched filter for an impulse. A voice's own pulses
    have rivals one pitch period away.
    """
    from scipy.fft import irfft
    from scipy.ndimage import convolve1d

    envelope = convolve1d(np.abs(spectra) ** 2, np.ones(17)) + TINY
    residual = np.abs(irfft(spectra / envelope)) / np.maximum(_WINDOW, 0.15)
    rows = np.arange(len(spectra))
    offsets = residual[:, _HOP // 2 : -_HOP // 2].argmax(axis=1) + _HOP // 2
    around = sliding_window_view(residual, 2 * _SURROUND + 1, axis=1)[rows, offsets - _SURROUND]
    around[:, _SURROUND - _CLICK : _SURROUND + _CLICK + 1] = 0
    return residual[rows, offsets] / (around.max(axis=1) + TINY), offsets


def _strongest(
    kept: list[tuple[float, float]], sizes: np.ndarray, seconds: np.ndarray
) -> list[tuple[float, float]]:
    """Merge new (size, time) pairs into those kept: largest first, and a second or more apart."""
    merged: list[tuple[float, float]] = []
    for size, at in sorted([*kept, *zip(sizes.tolist(), seconds.tolist(), strict=True)])[::-1]:
        if all(abs(at - other) >= 1 for _, other in merged):
            merged.append((size, at))
            if len(merged) == _MOST_LISTED:
                break
    return merged
