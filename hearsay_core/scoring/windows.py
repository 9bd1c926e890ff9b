"""Lay windows over a channel, and cut them out of its file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.gate import Speech, find_selected_speech, find_speech
from hearsay_core.audio.prepare import Preparation, prepare, prepare_trimmed
from hearsay_core.scoring.scan import Sound, Track

_LEAST_TAIL = RATE // 2
_STEPS = 3
"""A window that is moved goes in steps of its length over this."""


class Span(NamedTuple):
    """Where a window lies, in samples."""

    sound: Sound
    start: int
    stop: int
    new: float = 1.0
    """The share of its speech that the windows beside it do not cover."""
    margin: int = 0
    """Samples to either side that are handed to `prepare` as well, for it to trim."""


@dataclass(frozen=True)
class Window:
    """A span and its samples."""

    span: Span
    samples: np.ndarray

    def speech(self, preparation: Preparation) -> Speech:
        """Put it through the speech gate."""
        sound = self.span.sound
        if sound.selection is None:
            return find_speech(self.samples, preparation, sound.peak)
        start, stop = _kept(sound, self.span.start, self.span.stop)
        return find_selected_speech(sound.selection, start, stop, preparation)

    def prepared(self, preparation: Preparation) -> np.ndarray:
        """Return what the detectors see of it."""
        if self.span.sound.selection is None:
            return prepare(self.samples, preparation)
        return prepare_trimmed(self.samples, preparation)


def spans(sound: Sound, preparation: Preparation) -> list[Span]:
    """Lay windows end to end from the first sounding sample. The last one ends on the last.

    The speech detector only picks among these, or moves a single one. Were it to place them, one
    frame that it judged otherwise in a copy of the file would move every later window. A window
    reaches across what was cut out, so that it still has its full length.
    """
    size = round(preparation.window_seconds * RATE)
    selection = sound.selection
    if selection is None:
        margin = size if sound.stop - sound.start <= size else 0
        return [Span(sound, *place, margin) for place in _laid(sound.start, sound.stop, size)]
    laid = [
        Span(sound, *selection.cuts.in_recording(start, stop), new)
        for start, stop, new in _laid(selection.start, selection.stop, size)
        if stop > start
    ]
    return sorted((_onto_speech(span, preparation) for span in laid), key=lambda span: span.start)


def moved(span: Span) -> list[Span]:
    """Return the windows that overlap one, nearest first, as far as its sound reaches."""
    sound = span.sound
    start, stop, first, last = _kept(sound, span.start, span.stop, sound.start, sound.stop)
    steps = sorted((step for step in range(1 - _STEPS, _STEPS) if step), key=abs)
    shifts = [step * (stop - start) // _STEPS for step in steps]
    places = [(start + by, stop + by) for by in shifts if first <= start + by and stop + by <= last]
    if sound.selection:
        places = [sound.selection.cuts.in_recording(*place) for place in places]
    return [Span(sound, *place) for place in places]


def _onto_speech(span: Span, preparation: Preparation) -> Span:
    """Move a window that holds only the edge of an utterance until it holds enough to score."""

    def speech(one: Span) -> Speech:
        return Window(one, np.zeros(0)).speech(preparation)

    own = speech(span)
    if not (own.reason and own.seconds):
        return span
    enough = (one for one in moved(span) if not speech(one).reason)
    found = next((one for one in enough if _speech_in(one, span) >= _speech_in(span, span)), None)
    return found._replace(new=span.new * own.seconds / speech(found).seconds) if found else span


def _speech_in(one: Span, other: Span) -> int:
    """Count the frames of speech that two spans of a selection share."""
    start, stop = _kept(one.sound, max(one.start, other.start), min(one.stop, other.stop))
    selection = one.sound.selection
    return int((selection.probabilities_in(start, stop) > 0.5).sum()) if selection else 0


def _laid(start: int, stop: int, size: int) -> list[tuple[int, int, float]]:
    """Return each window's start and stop, and the share of it that is new."""
    if stop - start <= size:
        return [(start, stop, 1.0)]
    whole, tail = divmod(stop - start, size)
    windows = [(first, first + size, 1.0) for first in range(start, start + whole * size, size)]
    if tail >= _LEAST_TAIL:
        windows.append((stop - size, stop, tail / size))
    return windows


def cut(track: Track, wanted: Sequence[Span]) -> Iterator[Window]:
    """Yield those spans that lie in a track, as they end, holding only a few seconds."""

    def reach(span: Span) -> tuple[int, int]:
        return max(0, span.start - span.margin), min(track.length, span.stop + span.margin)

    waiting = [span for span in wanted if span.sound in track.sounds]
    waiting.sort(key=lambda span: reach(span)[1], reverse=True)
    if not waiting:
        return
    kept = [_kept(span.sound, *reach(span)) for span in waiting]
    longest = max(stop - start for start, stop in kept)
    held = {span.sound: np.zeros(0, np.float32) for span in waiting}
    end = 0
    for block in track.blocks():
        for sound in held:
            samples = block @ sound.channel.gains
            if sound.selection:
                samples = sound.selection.cuts.apply(samples, end)
            held[sound] = np.concatenate([held[sound][-longest:], samples])
        end += len(block)
        while waiting and reach(waiting[-1])[1] <= end:
            span = waiting.pop()
            start, stop, held_end = _kept(span.sound, *reach(span), end)
            held_start = held_end - len(held[span.sound])
            yield Window(span, held[span.sound][start - held_start : stop - held_start].copy())


def _kept(sound: Sound, *places: int) -> list[int]:
    """Return where some places of the file lie in what is kept of a sound."""
    selection = sound.selection
    return selection.cuts.in_kept(np.array(places)).tolist() if selection else list(places)
