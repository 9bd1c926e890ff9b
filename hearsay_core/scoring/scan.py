"""The first pass over a file: which channels carry which sound, and where it starts and stops."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.channels import DROWNED_DB, Covariance
from hearsay_core.audio.decode import count_tracks, stream
from hearsay_core.audio.effects import amplitude
from hearsay_core.audio.opening import TOO_LONG, UnreadableError
from hearsay_core.audio.packets import Loss
from hearsay_core.audio.prepare import Preparation
from hearsay_core.audio.selection import Selection, Selector, select_channels
from hearsay_core.audio.speech import SURE_PROBABILITY
from hearsay_core.audio.trim import Edges

MOST_TRACKS = 64
_HELD_SAMPLES = 30 * RATE


@dataclass(frozen=True, eq=False)
class Channel:
    """One channel of an audio track, or several that carry the same sound."""

    track: int
    """Counted from 0."""
    gains: np.ndarray
    """Mixes the track's blocks down to it."""
    earlier: int = 0
    """How many channels the tracks before it have."""

    @property
    def name(self) -> str:
        """Its numbers, counted from 1 through all the file's tracks, such as ``1+2``."""
        return "+".join(str(self.earlier + place + 1) for place in np.flatnonzero(self.gains))


@dataclass(frozen=True, eq=False)
class Sound:
    """Where a channel sounds."""

    channel: Channel
    start: int
    stop: int
    peak: float
    """The level of its loudest frame."""
    heard: Selection | None = None
    """What the speech detector made of it, unless that is turned off."""
    selection: Selection | None = None
    """The same, if the speech detector also helps to decide what is kept."""


@dataclass(frozen=True, eq=False)
class Track:
    """One of a file's audio tracks. It has no sounds if it is silent or has a ``problem``."""

    path: Path
    number: int
    length: int = 0
    channel_count: int = 0
    sounds: tuple[Sound, ...] = ()
    losses: tuple[Loss, ...] = ()
    problem: str = ""
    held: tuple[np.ndarray, ...] = ()
    """A short track's blocks, which spare it a second decoding."""

    def blocks(self) -> Iterator[np.ndarray]:
        """Yield its blocks again, and refuse a file that is no longer the one scanned."""
        length = 0
        for block in self.held or stream(self.path, track=self.number):
            if block.shape[1] != self.channel_count:
                break
            length += len(block)
            yield block
        if length != self.length:
            raise UnreadableError("the file changed while it was being read")


@dataclass(frozen=True, eq=False)
class Scan:
    """What one pass tells of a file. It has no tracks if it has a ``problem``."""

    path: Path
    tracks: tuple[Track, ...] = ()
    problem: str = ""

    @property
    def seconds(self) -> float:
        """The length of its longest track."""
        return max((track.length for track in self.tracks), default=0) / RATE

    @property
    def sounds(self) -> list[Sound]:
        """Those of all its tracks."""
        return [sound for track in self.tracks for sound in track.sounds]


def scan_file(path: Path, preparation: Preparation) -> Scan:
    """Find the sounds of every track, holding only a bounded stretch of audio at a time."""
    if not path.is_file():
        absent = "a link that leads to no file" if path.is_symlink() else "no such file"
        return Scan(path, problem="not a regular file" if path.exists() else absent)
    tracks: list[Track] = []
    try:
        count = count_tracks(path)
        if count > MOST_TRACKS:
            return Scan(path, problem=f"it has over the limit of {MOST_TRACKS} audio tracks")
        for number in range(count):
            earlier = sum(track.channel_count for track in tracks)
            tracks.append(_scan_track(path, number, earlier, preparation))
    except UnreadableError as error:
        return Scan(path, problem=str(error))
    if all(track.problem for track in tracks):
        return Scan(path, problem=tracks[0].problem)
    return Scan(path, tuple(tracks))


def _scan_track(path: Path, number: int, earlier: int, preparation: Preparation) -> Track:
    edges: list[Edges] = []
    losses: list[Loss] = []
    held: tuple[np.ndarray, ...] = ()
    length, covariance = 0, None
    try:
        for block in stream(path, track=number, losses=losses):
            if covariance is None:
                covariance = Covariance(block.shape[1])
                edges = [Edges(preparation) for _ in range(covariance.channels)]
            covariance.feed(block)
            for edge, samples in zip(edges, block.T, strict=True):
                edge.feed(samples)
            length += len(block)
            held = (*held, block) if length <= _HELD_SAMPLES else ()
    except UnreadableError as error:
        if error.reason == TOO_LONG:
            raise
        return Track(path, number, problem=str(error))
    if covariance is None:
        return Track(path, number)
    sounds = tuple(_sounds(number, earlier, edges, covariance, preparation))
    track = Track(path, number, length, len(edges), sounds, tuple(losses), held=held)
    return replace(track, sounds=tuple(_heard(track, preparation))) if sounds else track


def _sounds(
    track: int, earlier: int, edges: list[Edges], covariance: Covariance, preparation: Preparation
) -> Iterator[Sound]:
    peaks = np.array([edge.peak for edge in edges])
    for signs in covariance.sounds(~preparation.is_silent(peaks)):
        places = np.flatnonzero(signs)
        loud = [edges[place].loud() for place in places]
        yield Sound(
            Channel(track, (signs / len(places)).astype(np.float32), earlier),
            start=min(stretch.start for stretch in loud),
            stop=max(stretch.stop for stretch in loud),
            peak=float(peaks[places].mean()),
        )


def _heard(track: Track, preparation: Preparation) -> Iterator[Sound]:
    """Read the track again, now that its channels are known, to find the speech in each."""
    if not (preparation.selects_by_speech or preparation.least_speech_seconds):
        yield from track.sounds
        return
    selectors = [Selector(preparation) for _ in track.sounds]
    for block in track.blocks():
        for selector, sound in zip(selectors, track.sounds, strict=True):
            selector.feed(block @ sound.channel.gains)
    drowned = max(sound.peak for sound in track.sounds) * amplitude(-DROWNED_DB)
    for sound, heard in zip(track.sounds, select_channels(selectors, preparation), strict=True):
        if preparation.selects_by_speech:
            start, stop = heard.cuts.in_recording(heard.start, heard.stop)
            yield Sound(sound.channel, start, stop, heard.peak, heard, heard)
        # Brought up to level, what leaks from a louder channel would pass for speech.
        elif sound.peak >= drowned or (heard.own_speech > SURE_PROBABILITY).any():
            yield replace(sound, heard=heard)
