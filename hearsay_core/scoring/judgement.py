"""From the readings of a file's windows to its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.prepare import Preparation
from hearsay_core.scoring import passages, windows
from hearsay_core.scoring.coverage import Unscored, unscored
from hearsay_core.scoring.decision import Decision, decide
from hearsay_core.scoring.readings import Reading, Scored
from hearsay_core.scoring.scan import Channel, Scan, Sound
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import (
    BY_SUSPICION,
    LIKELY_REAL,
    NO_SPEECH,
    UNCERTAIN,
    UNREADABLE,
)
from hearsay_core.scoring.windows import Span

_CHANCE_SECONDS, _CHANCE_SHARE = 2.0, 0.02
_LEAST_WINDOWS_FOR_A_CLOSER_LOOK = 4
Pass = Sequence[tuple[Span, Reading]]


@dataclass(frozen=True)
class Progress:
    """A file, and its readings so far: windows end to end, and then the closer looks."""

    scan: Scan
    passes: tuple[Pass, ...] = ()


@dataclass(frozen=True)
class Judgement:
    """The outcome for one file. It keeps none of the audio."""

    path: Path
    seconds: float = 0.0
    problem: str = ""
    """Why it is unreadable, or holds no speech."""
    channels: Mapping[Channel, Decision | None] = field(default_factory=dict)
    """Every channel that sounds. One without speech has no decision."""
    unscored: Sequence[Unscored] = ()
    track_count: int = 0

    @property
    def deciding_channel(self) -> Channel | None:
        """The most suspect channel."""
        ranks = {
            channel: (BY_SUSPICION.index(decision.verdict), -decision.deciding.llr)
            for channel, decision in self.channels.items()
            if decision
        }
        return min(ranks, key=ranks.__getitem__, default=None)

    @property
    def decision(self) -> Decision | None:
        """That of the most suspect channel."""
        channel = self.deciding_channel
        return self.channels[channel] if channel else None

    @property
    def verdict(self) -> str:
        """``likely_real`` is said only of a file whose speech was all scored."""
        decision = self.decision
        if decision is None:
            return NO_SPEECH if self.track_count else UNREADABLE
        is_partial = any(one.may_hold_speech for one in self.unscored)
        return UNCERTAIN if decision.verdict == LIKELY_REAL and is_partial else decision.verdict

    @property
    def suspicion(self) -> tuple[int, float, str]:
        """Sorts the most suspect file first, and those without a score by their problem."""
        llr = self.decision.deciding.llr if self.decision else 0
        return BY_SUSPICION.index(self.verdict), -llr, self.problem

    @property
    def windows(self) -> list[Scored]:
        """The scored windows that lie end to end, channel by channel."""
        return [window for one in self.channels.values() if one for window in one.whole.windows]


def closer_looks(file: Progress, scorer: Scorer) -> list[Span]:
    """Plan windows that overlap the suspect ones, since a passage seldom starts with a window."""
    planned: dict[tuple[Sound, int], Span] = {}
    for sound in file.scan.sounds:
        scored = _with_scores(file.passes[0], sound)
        if len(scored) >= _LEAST_WINDOWS_FOR_A_CLOSER_LOOK:
            llrs = np.array([Scored.of(*one).llr(scorer) for one in scored])
            taken = {span.start for span, _ in scored}
            moved = [one for at in passages.suspects(llrs) for one in windows.moved(scored[at][0])]
            planned |= {(sound, span.start): span for span in moved if span.start not in taken}
    return list(planned.values())


def judge(file: Progress, scorer: Scorer, far: float) -> Judgement:
    """Judge each channel apart."""
    scan = file.scan
    if scan.problem:
        return Judgement(scan.path, problem=scan.problem)
    has_speech = _has_speech(scan, file.passes[0])
    channels: dict[Channel, Decision | None] = {}
    covering: list[Scored] = []
    for sound in scan.sounds:
        laid, closer = ([Scored.of(*one) for one in _with_scores(p, sound)] for p in file.passes)
        channels[sound.channel] = decide(laid, scorer, far, closer) if laid and has_speech else None
        covering += laid * has_speech
    problem = "" if has_speech else _why_no_speech(scan, file.passes[0], scorer.preparation)
    left_out = unscored(scan, covering, scorer.preparation)
    return Judgement(scan.path, scan.seconds, problem, channels, left_out, len(scan.tracks))


def _with_scores(found: Pass, sound: Sound) -> Pass:
    return [(span, one) for span, one in found if span.sound is sound and "parts" in one]


def _has_speech(scan: Scan, found: Pass) -> bool:
    """Among the many windows of some minutes of music, one or two may pass the gate by chance."""
    seconds = sum(reading["speech"] * span.new for span, reading in found if "parts" in reading)
    if not seconds or len(found) <= len(scan.sounds):  # The gate alone decides, as in a study.
        return bool(seconds)
    longest = max(sound.stop - sound.start for sound in scan.sounds) / RATE
    return bool(seconds >= min(_CHANCE_SECONDS, _CHANCE_SHARE * longest))


def _why_no_speech(scan: Scan, found: Pass, preparation: Preparation) -> str:
    most = max((reading["speech"] for _, reading in found), default=0)
    if not scan.sounds:
        return "silent"
    least = preparation.least_speech_seconds
    return f"under {least:g} s of speech" if 0 < most < least else "sound, but no clear speech"
