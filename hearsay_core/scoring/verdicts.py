"""Turn a log-likelihood ratio into a verdict, by inner scores of the same condition."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from hearsay_core import metrics
from hearsay_core.settings import Settings

LIKELY_REAL, UNCERTAIN, LIKELY_SYNTHETIC = "likely_real", "uncertain", "likely_synthetic"
NO_SPEECH, UNREADABLE = "no_speech", "unreadable"
BY_SUSPICION = (LIKELY_SYNTHETIC, UNCERTAIN, LIKELY_REAL, NO_SPEECH, UNREADABLE)
MISS_RATE = 0.015
"""The share of a condition's synthetic views that may be called ``likely_real``. It is low because
most views are easy, and the misses crowd in the few that went through a loudspeaker."""


@dataclass(frozen=True)
class Thresholds:
    """Log-likelihood ratios between which the verdict is ``uncertain``."""

    real_below: float = -np.inf
    synthetic_above: float = np.inf

    def verdict(self, llr: float, is_disputed: bool = False) -> str:
        """Name the side that a score falls on. One that a member disputes clears nothing."""
        if llr > self.synthetic_above:
            return LIKELY_SYNTHETIC
        return LIKELY_REAL if llr < self.real_below and not is_disputed else UNCERTAIN


class Baseline(Settings):
    """How a model scored the inner clips of one condition, out of fold."""

    real: tuple[float, ...] = Field(min_length=1)
    """Scores of the real views, on the study's scale."""
    fake: tuple[float, ...] = Field(min_length=1)
    """Scores of the synthetic views."""
    clean_real: tuple[float, ...] = ()
    """Those of the real views that are unaltered, if there are enough to hold a rate on alone."""
    real_clips: PositiveInt
    """Distinct clips among the real views."""
    fake_clips: PositiveInt
    """Distinct clips among the synthetic views."""
    spread: NonNegativeFloat
    """Standard deviation of one real speaker's scores, on the study's scale."""
    slope: PositiveFloat = 1.0
    """With ``offset``, maps the study's scale to log-likelihood ratios for this condition."""
    offset: float = 0.0
    miss_rate: float = Field(MISS_RATE, gt=0, lt=1)
    """The share of synthetic clips that may be called ``likely_real``."""
    needs_agreement: bool = True
    """Whether ``likely_real`` needs every member of the rule to lean that way. A member whose cue
    is masked hears real speech, and must not clear a clip alone."""

    def llr(self, score: float) -> float:
        """Recalibrate a score."""
        return self.slope * score + self.offset

    def disputes(self, member_score: float) -> bool:
        """Say whether a member of the rule that gives this score stands against ``likely_real``."""
        return self.needs_agreement and self.llr(member_score) > 0

    @lru_cache(maxsize=64)  # noqa: B019 (a few baselines live on, and spare each file a sort)
    def thresholds(self, far: float) -> Thresholds:
        """Hold both error rates. No verdict goes against the sign of the evidence."""
        real_below = -_limit(-np.array(self.fake), self.fake_clips, self.miss_rate)
        synthetic_above = _limit(np.array(self.real), self.real_clips, far)
        # Degraded copies may score lower than real recordings do, and would hide their errors.
        clean_limit = _limit(np.array(self.clean_real), len(self.clean_real), far)
        if np.isfinite(clean_limit):
            synthetic_above = max(synthetic_above, clean_limit)
        return Thresholds(min(0.0, self.llr(real_below)), max(0.0, self.llr(synthetic_above)))

    @lru_cache(maxsize=64)  # noqa: B019
    def shares(self, limits: Thresholds) -> dict[str, tuple[float, float]]:
        """Return the shares of real and of synthetic views whose score falls under each verdict."""
        verdicts = [
            np.array([limits.verdict(self.llr(score)) for score in scores])
            for scores in (self.clean_real or self.real, self.fake)
        ]
        return {
            name: (float(np.mean(verdicts[0] == name)), float(np.mean(verdicts[1] == name)))
            for name in (LIKELY_SYNTHETIC, UNCERTAIN, LIKELY_REAL)
        }


class CallRates(Settings):
    """How the verdicts fell on made-up calls of one length, on one kind of line."""

    condition: str
    """The line: ``wideband`` or ``narrowband``."""
    call_seconds: PositiveInt
    passage_seconds: PositiveInt
    real: dict[str, int]
    """How many wholly real calls got each verdict."""
    spliced: dict[str, int]
    """The same for calls with a synthetic passage."""


def _limit(scores: np.ndarray, clips: int, rate: float) -> float:
    """Return the score that a new clip exceeds at this rate at most; infinity if too few tell.

    A new clip is as likely to take any of ``clips + 1`` ranks, so even the highest score seen
    is exceeded at a rate of 1 / (clips + 1).
    """
    allowed = rate * (clips + 1) - 1
    return metrics.threshold_at_far(scores, allowed / clips) if allowed >= 0 else np.inf
