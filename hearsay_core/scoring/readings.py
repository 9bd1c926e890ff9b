"""Score windows, each only once."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

from hearsay_core import store
from hearsay_core.audio import RATE
from hearsay_core.scoring.conditions import condition_of
from hearsay_core.scoring.model import FUSED
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.windows import Span, Window

Reading = dict[str, Any]
"""A window's ``speech`` in seconds and, if that is enough, its ``condition`` and ``parts``."""
Readings = MutableMapping[str, Reading]
"""Readings by the digest of their samples."""


@dataclass(frozen=True)
class Scored:
    """A window with speech. Times are seconds from the start of the file."""

    channel: str
    start: float
    end: float
    speech_seconds: float
    """Speech that no earlier window holds: its weight."""
    condition: str
    parts: dict[str, float]
    """Each detector's log-likelihood ratio and the fused one, on the study's scale."""

    @classmethod
    def of(cls, span: Span, reading: Reading) -> "Scored":
        """Place a reading that has a score."""
        times, speech = (span.start / RATE, span.stop / RATE), reading["speech"] * span.new
        return cls(span.sound.channel.name, *times, speech, reading["condition"], reading["parts"])

    def llr(self, scorer: Scorer) -> float:
        """Return its log-likelihood ratio, calibrated for its condition."""
        baseline = scorer.baselines.get(self.condition)
        return baseline.llr(self.parts[FUSED]) if baseline else self.parts[FUSED]


def read(windows: Sequence[Window], scorer: Scorer, known: Readings | None) -> list[Reading]:
    """Score the windows that hold speech. With ``known``, the same samples are scored once."""
    preparation = scorer.preparation
    readings: list[Reading] = []
    waves = {}
    for window in windows:
        speech = window.speech(preparation)
        reading: Reading = {"speech": speech.seconds}
        if not speech.reason:
            wave = window.prepared(preparation)
            key = store.samples_key(wave)
            reading |= {} if known is None else known.get(key, {})
            if "parts" not in reading:
                waves[len(readings)] = key, wave
        readings.append(reading)
    if waves:
        scores = scorer.model.score_waves([wave for _, wave in waves.values()]).to_dict("records")
        for (place, (key, wave)), parts in zip(waves.items(), scores, strict=True):
            condition = condition_of(wave, preparation.noise_floor_db)
            found: Reading = {"condition": condition, "parts": parts}
            readings[place] |= found
            if known is not None:
                known[key] = found
    return readings
