"""Compression history: the holes that MP3, AAC and Vorbis leave where they spend no bits."""

import numpy as np

from hearsay_core.evidence.finding import Finding, unjudged
from hearsay_core.evidence.framing import Framer, power_spectra

NAME = "compression"
HOLE_DEPTH_DB = 30
MOST_HOLE_SHARE = 0.004

_BAND = slice(120, 456)  # 2 to 7 kHz and a margin, in bins of 15.6 Hz.
_REACH = 16
_LEAST_FRAMES = 15


class Compression:
    """Count narrow gaps in the spectrum. A low-pass has one edge; a hole needs two."""

    def __init__(self) -> None:
        self._framer = Framer(1024, 512)
        self._frames = 0
        self._holes = 0.0

    def feed(self, samples: np.ndarray) -> None:
        from scipy.ndimage import convolve1d, maximum_filter1d

        power = power_spectra(self._framer.feed(samples)[0])
        energy = power.sum(axis=1)
        loud = power[energy > max(energy.max(initial=0) / 1000, 1e-12)]
        level = convolve1d(loud[:, _BAND], np.ones(4))
        highest = maximum_filter1d(level, _REACH + 1)
        rim = np.minimum(highest[:, :-_REACH], highest[:, _REACH:])
        holes = level[:, _REACH // 2 : -_REACH // 2] < rim * 10 ** (-HOLE_DEPTH_DB / 10)
        self._frames += len(loud)
        self._holes += float(holes.mean(axis=1).sum())

    def finding(self) -> Finding:
        if self._frames < _LEAST_FRAMES:
            return unjudged(NAME, "it takes half a second of sound to find a codec's traces")
        share = self._holes / self._frames
        flagged = share > MOST_HOLE_SHARE
        sentence = (
            f"Deep, narrow holes cover {share:.1%} of the spectrum from 2 to 7 kHz, "
            "as after lossy compression of this file or of an earlier copy."
            if flagged
            else "The spectrum has few of the holes that compression at a low bit rate leaves."
        )
        return Finding(NAME, flagged, {"hole_share": round(share, 5)}, sentence)
