"""What of a file was not scored, and whether it may hold speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.packets import HARMLESS_SECONDS
from hearsay_core.audio.prepare import Preparation
from hearsay_core.audio.selection import Selection
from hearsay_core.audio.sounds import covered
from hearsay_core.audio.speech import FRAME, SURE_PROBABILITY
from hearsay_core.scoring.readings import Scored
from hearsay_core.scoring.scan import Scan, Sound, Track

FAINT, BRIEF, UNCLEAR = "speech too faint", "speech too brief", "speech too unclear"
OTHER_SOUND = "tones, music or a knock"
_LEAST_SPEECH_SECONDS = 0.25
_LONGEST_PAUSE_FRAMES = RATE // FRAME


@dataclass(frozen=True)
class Unscored:
    """A stretch without a score. Times are seconds, and an end may be unknown."""

    track: int
    """Counted from 1."""
    channel: str | None
    """None if it concerns the whole track."""
    start: float
    end: float | None
    cause: str
    may_hold_speech: bool
    """Whether it could hold enough speech to score, in which case the file is not cleared."""


def unscored(scan: Scan, windows: Sequence[Scored], preparation: Preparation) -> list[Unscored]:
    """List all but the silence and noise that the scored windows leave out, in order of time."""
    found = [one for track in scan.tracks for one in _undecoded(track)]
    for sound in scan.sounds:
        if sound.heard:
            own = [window for window in windows if window.channel == sound.channel.name]
            found += _left_out(sound, sound.heard, own, preparation)
    return sorted(found, key=lambda one: (one.start, one.track))


def _undecoded(track: Track) -> Iterator[Unscored]:
    if track.problem:
        yield Unscored(track.number + 1, None, 0.0, None, track.problem, True)
    is_much = bool(sum(loss.seconds for loss in track.losses) >= HARMLESS_SECONDS)
    for loss in track.losses:
        yield Unscored(track.number + 1, None, *loss, is_much)


def _left_out(
    sound: Sound, heard: Selection, windows: Sequence[Scored], preparation: Preparation
) -> Iterator[Unscored]:
    place = sound.channel.track + 1, sound.channel.name
    for start, stop in heard.cuts.stretches():
        yield Unscored(*place, start / RATE, stop / RATE, OTHER_SOUND, False)
    frame_seconds = FRAME / RATE
    scored = [(int(w.start / frame_seconds), int(w.end / frame_seconds) + 1) for w in windows]
    is_speech = heard.own_speech > preparation.speech_probability
    frames = np.flatnonzero(is_speech & ~covered(scored, len(is_speech)))
    for utterance in np.split(frames, np.flatnonzero(np.diff(frames) > _LONGEST_PAUSE_FRAMES) + 1):
        seconds = len(utterance) * frame_seconds
        if seconds < _LEAST_SPEECH_SECONDS:
            continue
        is_enough = seconds >= preparation.least_speech_seconds
        if np.mean(heard.probabilities[utterance] == 0) > 0.5:
            cause = FAINT
        else:
            is_clear = np.mean(heard.own_speech[utterance] > SURE_PROBABILITY) > 0.5
            cause = BRIEF if is_clear or not is_enough else UNCLEAR
        times = float(utterance[0] * frame_seconds), float((utterance[-1] + 1) * frame_seconds)
        yield Unscored(*place, *times, cause, is_enough)
