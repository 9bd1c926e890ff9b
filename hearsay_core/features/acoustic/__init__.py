"""Signal-level measures of a voice, in families: one module each, with a ``measure`` function."""

from importlib import import_module
from typing import Literal, get_args

import numpy as np
from pydantic import Field, field_validator

from hearsay_core.audio import RATE
from hearsay_core.features import Feature

Family = Literal[
    "spectral",
    "cepstral",
    "phase",
    "prosody",
    "modulation",
    "breath",
    "jitter",
    "residual",
    "harmonics",
    "tones",
    "cycles",
]
FAMILIES: tuple[Family, ...] = get_args(Family)


class Acoustic(Feature):
    """One vector of named measures. None reads above 7 kHz or depends on level or polarity."""

    families: tuple[Family, ...] = Field(FAMILIES, min_length=1)
    """Which families to measure."""

    @field_validator("families")
    @classmethod
    def _in_one_order(cls, families: tuple[Family, ...]) -> tuple[Family, ...]:
        return tuple(family for family in FAMILIES if family in families)

    @property
    def names(self) -> list[str]:
        """The name of each column, as ``family.measure``."""
        return list(self.measures(np.zeros(RATE, np.float32)))

    def of(self, wave: np.ndarray) -> np.ndarray:
        return np.fromiter(self.measures(wave).values(), np.float32)

    def measures(self, wave: np.ndarray) -> dict[str, float]:
        """Measure a prepared waveform. What it lacks, such as a whisper's pitch, reads 0."""
        import torch

        from hearsay_core.features.acoustic._clip import Clip

        torch.set_num_threads(1)  # callers run one clip a thread
        clip = Clip(wave)
        return {
            f"{family}.{name}": float(value)
            for family in self.families
            for name, value in import_module(f"{__name__}.{family}").measure(clip).items()
        }
