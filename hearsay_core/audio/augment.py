"""Degrade training clips at random. No step sees a label, so none can become a cue for one."""

from typing import Annotated, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from hearsay_core.audio import effects, presentation
from hearsay_core.audio.codecs import Codec, check_bit_rate, round_trip
from hearsay_core.settings import Settings

T = TypeVar("T")


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"a range is written [lowest, highest], not {list(ends)}")
    return ends


Range = Annotated[tuple[T, T], AfterValidator(_ordered)]
"""A value is drawn uniformly between the two ends."""
Choices = Annotated[tuple[T, ...], Field(min_length=1)]
"""One entry is drawn."""


class Weights(Settings):
    """How often each operation is drawn, relative to the others. They act in this order."""

    speed: NonNegativeFloat = 0
    reverb: NonNegativeFloat = 1
    noise: NonNegativeFloat = 1
    tilt: NonNegativeFloat = 1
    gain: NonNegativeFloat = 1
    band_limit: NonNegativeFloat = 2
    codec: NonNegativeFloat = 1
    playback: NonNegativeFloat = 0
    injection: NonNegativeFloat = 0

    @model_validator(mode="after")
    def _some_operation_is_drawn(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one weight must be above 0")
        return self


class Augmentation(Settings):
    """What may be done to an augmented clip."""

    weights: Weights = Weights()
    """How often each operation is drawn. Weights that are not given keep their defaults."""
    second_operation_probability: float = Field(0.4, ge=0, le=1)
    """Chance of two different operations instead of one."""
    speed: Range[Annotated[float, Field(ge=0.5, le=2)]] = (0.95, 1.05)
    """Speed: playback rate, pitch included."""
    snr_db: Range[float] = (5, 30)
    """Noise: signal-to-noise ratio."""
    noise_exponents: Choices[Annotated[float, Field(ge=-4, le=4)]] = (0, 1)
    """Noise: colours, as the power of 1/f. 0 is white, 1 pink, 2 brown and -1 blue."""
    band_limits_hz: Choices[Annotated[float, Field(ge=500)]] = (3400, 4000)
    """Band limit: cutoffs of the order-8 Butterworth low-pass."""
    rt60_seconds: Range[Annotated[float, Field(gt=0, le=10)]] = (0.2, 0.8)
    """Reverb: time to decay by 60 dB."""
    direct_db: Range[float] = (0, 10)
    """Reverb: energy of the direct sound over that of the tail."""
    gain_db: Range[float] = (-12, 12)
    """Gain: what rises above the clip's own peak is clipped."""
    codecs: Choices[tuple[Codec, Choices[int]]] = (
        ("mp3", (24_000, 32_000, 48_000, 64_000, 128_000)),
        ("aac", (24_000, 32_000, 48_000, 64_000)),
        ("opus", (12_000, 16_000, 24_000, 32_000)),
        ("mulaw", (64_000,)),
    )
    """Codec: pairs of a name and its bit rates, in bits a second."""
    tilt_db_per_khz: Range[float] = (-4, 4)
    """Tilt: slope of the spectrum."""
    tilt_cutoff_hz: Range[Annotated[float, Field(ge=500)]] = (4500, 7000)
    """Tilt: cutoff of the low-pass that goes with it."""
    rawboost_probability: float = Field(0.25, ge=0, le=1)
    """Chance of notches and distortion as well, in the manner of RawBoost (Tak et al. 2022)."""
    notches: Range[Annotated[int, Field(ge=0, le=50)]] = (1, 5)
    """RawBoost: number of notches."""
    notch_hz: Range[PositiveFloat] = (100, 7000)
    """RawBoost: centre of a notch."""
    notch_width_hz: Range[PositiveFloat] = (100, 1000)
    """RawBoost: width of a notch at half its depth."""
    notch_depth_db: Range[PositiveFloat] = (5, 20)
    """RawBoost: depth of a notch."""
    distortion: NonNegativeFloat = 0.3
    """RawBoost: largest size of the square and cube terms, at the clip's peak."""

    @model_validator(mode="after")
    def _codecs_take_their_bit_rates(self) -> Self:
        for codec, bit_rates in self.codecs:
            for bit_rate in bit_rates:
                check_bit_rate(codec, bit_rate)
        return self

    def apply(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Apply one or two drawn operations, and sometimes RawBoost before them."""
        if rng.random() < self.rawboost_probability:
            samples = self._rawboost(samples, rng)
        operations: dict[str, effects.Degradation] = {
            "speed": self._speed,
            "reverb": self._reverb,
            "noise": self._noise,
            "tilt": self._tilt,
            "gain": self._gain,
            "band_limit": self._band_limit,
            "codec": self._codec,
            "playback": presentation.playback,
            "injection": presentation.injection,
        }
        for name in self.draw_operations(rng):
            samples = operations[name](samples, rng)
        return samples

    def draw_operations(self, rng: np.random.Generator) -> list[str]:
        """Draw the names of one or two operations, in the order in which they act."""
        names, weights = zip(*self.weights, strict=True)
        wanted = 2 if rng.random() < self.second_operation_probability else 1
        count = min(wanted, int(np.count_nonzero(weights)))
        drawn = rng.choice(len(names), count, replace=False, p=np.divide(weights, sum(weights)))
        return [names[index] for index in sorted(drawn)]

    def _speed(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return effects.change_speed(samples, rng.uniform(*self.speed))

    def _reverb(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rt60, direct_db = rng.uniform(*self.rt60_seconds), rng.uniform(*self.direct_db)
        return effects.reverberate(samples, rng, rt60, direct_db)

    def _noise(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        snr_db, exponent = rng.uniform(*self.snr_db), rng.choice(self.noise_exponents)
        return effects.add_noise(samples, rng, snr_db, exponent)

    def _tilt(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        tilted = effects.tilt(samples, rng.uniform(*self.tilt_db_per_khz))
        return effects.band_limit(tilted, high_hz=rng.uniform(*self.tilt_cutoff_hz))

    def _gain(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return effects.gain_and_clip(samples, rng.uniform(*self.gain_db))

    def _band_limit(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return effects.band_limit(samples, high_hz=rng.choice(self.band_limits_hz))

    def _codec(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        codec, bit_rates = self.codecs[rng.integers(len(self.codecs))]
        return round_trip(samples, codec, int(rng.choice(bit_rates)))

    def _rawboost(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        count = rng.integers(*self.notches, endpoint=True)
        centres, widths, depths = (
            rng.uniform(*ends, count)
            for ends in (self.notch_hz, self.notch_width_hz, self.notch_depth_db)
        )
        notched = effects.resonances(samples, centres, widths, -depths)
        return effects.distort(notched, *rng.uniform(-self.distortion, self.distortion, 2))
