"""The prepared audio itself, for detectors that run their own front end while they train."""

import numpy as np

from hearsay_core.features import Feature


class Waveform(Feature):
    """Shape (samples,)."""

    def of(self, wave: np.ndarray) -> np.ndarray:
        return wave
