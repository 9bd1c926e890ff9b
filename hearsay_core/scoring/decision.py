"""From one channel's windows to its score, its suspect passages and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from hearsay_core.scoring.passages import Timeline, passages
from hearsay_core.scoring.readings import Scored
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import LIKELY_REAL, LIKELY_SYNTHETIC, UNCERTAIN, Thresholds


class Ground(Enum):
    """Why a channel has its verdict. All but the first two make it ``uncertain``."""

    SYNTHETIC = auto()
    REAL = auto()
    PASSAGE = auto()
    NO_THRESHOLDS = auto()
    DISPUTED = auto()
    FEW_REAL_CLIPS = auto()
    BETWEEN = auto()


@dataclass(frozen=True)
class Stretch:
    """A whole channel, or a passage of it."""

    windows: Sequence[Scored]
    start: float
    end: float
    mean: float
    """The mean of its windows' log-likelihood ratios."""
    allowance: float
    """What is taken off a passage for being the highest of many."""
    condition: str
    thresholds: Thresholds
    is_disputed: bool
    """Whether a member of the rule leans towards synthetic."""

    @property
    def llr(self) -> float:
        """Its score."""
        return self.mean - self.allowance

    @property
    def is_synthetic(self) -> bool:
        """Whether its score is above the thresholds."""
        return self.thresholds.verdict(self.llr) == LIKELY_SYNTHETIC

    @property
    def parts(self) -> dict[str, float]:
        """Each detector's mean, on the study's scale."""
        return {name: _mean_score(self.windows, name) for name in self.windows[0].parts}


@dataclass(frozen=True)
class Decision:
    """What one channel's windows come to."""

    whole: Stretch
    passages: Sequence[Stretch] = ()
    """Those that stand out, in order of time."""
    closer_looks: Sequence[Scored] = ()
    """Windows that overlap the suspect ones. They count only towards passages."""

    @property
    def deciding(self) -> Stretch:
        """The stretch that gives the channel its score."""
        return max([self.whole, *self.passages], key=lambda one: (one.is_synthetic, one.llr))

    @property
    def ground(self) -> Ground:
        """A passage that stands out rules ``likely_real`` out, whatever its score."""
        whole, limits = self.whole, self.whole.thresholds
        if self.deciding.is_synthetic:
            return Ground.SYNTHETIC
        if limits == Thresholds():
            return Ground.NO_THRESHOLDS
        if self.passages:
            return Ground.PASSAGE
        if whole.llr < limits.real_below:
            return Ground.DISPUTED if whole.is_disputed else Ground.REAL
        return Ground.FEW_REAL_CLIPS if np.isinf(limits.synthetic_above) else Ground.BETWEEN

    @property
    def verdict(self) -> str:
        """What its ground comes to."""
        sure = {Ground.SYNTHETIC: LIKELY_SYNTHETIC, Ground.REAL: LIKELY_REAL}
        return sure.get(self.ground, UNCERTAIN)

    @property
    def suspect(self) -> Sequence[Stretch]:
        """What to listen to: its passages, or all of it if it is synthetic throughout."""
        return self.passages or [self.whole] * self.whole.is_synthetic


def decide(
    windows: Sequence[Scored], scorer: Scorer, far: float, closer_looks: Sequence[Scored] = ()
) -> Decision:
    """Judge one channel by its windows, which lie end to end, and any closer looks."""
    spreads = {name: one.spread * one.slope for name, one in scorer.baselines.items()}
    weights = [window.speech_seconds for window in windows]
    spread = np.average([spreads.get(w.condition, scorer.spread) for w in windows], weights=weights)
    mean = float(np.average([window.llr(scorer) for window in windows], weights=weights))

    def stretch(part: Sequence[Scored], *figures: float) -> Stretch:
        start, end, level, allowance = map(float, figures)
        names, numbers = np.unique([window.condition for window in part], return_inverse=True)
        condition = str(names[np.bincount(numbers, [w.speech_seconds for w in part]).argmax()])
        baseline = scorer.baselines.get(condition)
        is_disputed = baseline is not None and any(
            baseline.disputes(_mean_score(part, name)) for name in scorer.model.voting_members
        )
        limits = baseline.thresholds(far) if baseline else Thresholds()
        return Stretch(part, start, end, level, allowance, condition, limits, is_disputed)

    every = sorted([*windows, *closer_looks], key=lambda window: window.start)
    rows = [(one.start, one.end, one.llr(scorer), one.speech_seconds) for one in every]
    runs = sorted(passages(Timeline(*np.array(rows).T), mean, float(spread)))
    return Decision(
        stretch(windows, windows[0].start, windows[-1].end, mean, 0),
        [stretch(every[run.first : run.stop], *run[2:]) for run in runs],
        closer_looks,
    )


def _mean_score(windows: Sequence[Scored], name: str) -> float:
    weights = [window.speech_seconds for window in windows]
    return float(np.average([window.parts[name] for window in windows], weights=weights))
