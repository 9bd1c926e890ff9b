"""Select what is kept of a recording, with the speech detector's help.

A study gives a `Selector` a whole clip and `hearsay score` gives it blocks. It works in passages of
a fixed length, so both get the same result. The gate and the cuts share one pass of the detector.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.echo import is_echo
from hearsay_core.audio.settings import Preparation
from hearsay_core.audio.sounds import NEARBY_FRAMES, Stretch, find_sounds, nearby_peak, silence
from hearsay_core.audio.speech import FRAME, SURE_PROBABILITY
from hearsay_core.audio.trim import Edges, on_grid, widened

_PASSAGE = 1024 * FRAME
_CONTEXT = 160 * FRAME
"""Heard to either side of a passage, so that a sound on its border is judged whole."""
_FADE = RATE // 200
_EDGE_FRAMES = 32
"""So many frames of speech at an edge give the level by which that edge is trimmed."""
_FAINTEST = float(np.finfo(np.float32).tiny)


class Cuts:
    """Stretches to cut out of a recording, and where the other samples then lie."""

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self._starts, self._stops = np.array(stretches, int).reshape(-1, 2).T
        self._removed = np.append(0, np.cumsum(self._stops - self._starts))

    def stretches(self) -> list[Stretch]:
        """List what is cut out."""
        return list(zip(self._starts.tolist(), self._stops.tolist(), strict=True))

    def apply(self, block: np.ndarray, offset: int = 0) -> np.ndarray:
        """Cut a block that starts at ``offset``. The sound fades at each join, so none clicks."""
        near = (self._stops + _FADE > offset) & (self._starts - _FADE < offset + len(block))
        if not near.any():
            return block
        places = np.arange(offset, offset + len(block))
        distance = np.full(len(block), _FADE)
        for start, stop in zip(self._starts[near], self._stops[near], strict=True):
            around = slice(max(0, start - _FADE - offset), stop + _FADE - offset)
            outside = np.maximum(start - places[around], places[around] - stop + 1)
            distance[around] = np.minimum(distance[around], outside)
        kept = distance > 0
        return block[kept] * np.square(np.sin(np.pi / 2 * distance[kept] / _FADE), dtype=np.float32)

    def in_kept(self, places: np.ndarray) -> np.ndarray:
        """Count the samples that are kept before each place of the recording."""
        begun = np.searchsorted(self._starts, places, side="right")
        still_to_cut = np.maximum(np.append(0, self._stops)[begun] - places, 0)
        return places - self._removed[begun] + still_to_cut

    def in_recording(self, start: int, stop: int) -> Stretch:
        """Return where in the recording a stretch of the kept samples starts and stops."""
        joins = self._starts - self._removed[:-1]
        first = start + int(self._removed[np.searchsorted(joins, start, side="right")])
        return first, max(first, stop + int(self._removed[np.searchsorted(joins, stop)]))


@dataclass(frozen=True, eq=False)
class Selection:
    """What is kept of a recording. Its places count only the samples that are not cut out."""

    cuts: Cuts
    start: int
    stop: int
    length: int
    """That of the whole recording, before the cuts and the trim."""
    peak: float
    """The level of the loudest frame, before the cuts."""
    centres: np.ndarray
    """The place of each of the speech detector's frames."""
    probabilities: np.ndarray
    """Each frame's probability of being speech, or 0 if it is too faint to count."""
    own_speech: np.ndarray
    """The same at any level: it is 0 only for the echo of another voice."""

    def kept(self, samples: np.ndarray) -> np.ndarray:
        """Cut and trim the recording."""
        return self.cuts.apply(samples)[self.start : self.stop]

    def probabilities_in(self, start: int, stop: int) -> np.ndarray:
        """Return the probabilities of the frames between two places."""
        return self.probabilities[slice(*np.searchsorted(self.centres, [start, stop]))]


class Selector:
    """Listens to one channel, given whole or block by block, and keeps two numbers a frame."""

    def __init__(self, settings: Preparation) -> None:
        self._settings = settings
        # The levels at which to trim are known only at the end, so no edge may be forgotten.
        self._edges = Edges(settings.model_copy(update={"trim_db": None}))
        self._pending = np.zeros(0, np.float32)
        self._done = 0
        self._peak = 0.0
        self._cuts: list[Stretch] = []
        self._levels = [np.zeros(0)]
        self._probabilities = [np.zeros(0, np.float32)]

    def feed(self, block: np.ndarray) -> None:
        """Take the next samples into account."""
        self._pending = np.concatenate([self._pending, block], dtype=np.float32)
        while len(self._pending) >= self._context + _PASSAGE + _CONTEXT:
            self._listen(_PASSAGE)

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """Listen to the last samples, and return every frame's level and speech probability."""
        if len(self._pending) > self._context:
            self._listen(len(self._pending) - self._context)
        return np.concatenate(self._levels), np.concatenate(self._probabilities)

    def selection(
        self, probabilities: np.ndarray, own_speech: np.ndarray, edge_peaks: tuple[float, float]
    ) -> Selection:
        """Trim the start and the end, each by its own peak."""
        cuts, settings, edges = Cuts(self._cuts), self._settings, self._edges

        def in_kept(stretch: slice) -> slice:
            return slice(*cuts.in_kept(np.array([stretch.start, stretch.stop])).tolist())

        kept = in_kept(slice(0, self._done))
        if not edges.peak:
            kept = slice(0, 0)
        elif settings.trim_db is not None:
            loud = edges.between(*map(settings.quiet_level, edge_peaks))
            loud = in_kept(on_grid(loud, edges.landmark(), settings))
            kept = widened(loud, in_kept(edges.between(_FAINTEST, _FAINTEST)), settings)
        centres = cuts.in_kept(np.arange(len(probabilities)) * FRAME + FRAME // 2)
        peak = max(self._peak, edges.peak)
        frames = centres, probabilities, own_speech
        return Selection(cuts, kept.start, kept.stop, self._done, peak, *frames)

    @property
    def _context(self) -> int:
        """How many of the pending samples belong to the passage before."""
        return min(self._done, _CONTEXT)

    def _listen(self, length: int) -> None:
        first, stop = self._context, self._context + length
        heard = self._pending[: stop + _CONTEXT]
        sounds = find_sounds(heard, self._settings.cut_other_sounds)
        frames = slice(first // FRAME, -(-stop // FRAME))
        self._levels.append(sounds.levels[frames])
        self._probabilities.append(sounds.probabilities[frames])
        offset = self._done - first
        for start, end in sounds.cuts:
            start, end = max(start, first), min(end, stop)
            if start < end:
                self._cuts.append((offset + start, offset + end))
                self._peak = max(self._peak, float(heard[start:end].std()))
        self._edges.feed(silence(heard, sounds.cuts)[first:stop])
        self._done += length
        self._pending = self._pending[stop - self._context :]


def select(samples: np.ndarray, settings: Preparation) -> Selection:
    """Select what is kept of one whole clip."""
    selector = Selector(settings)
    selector.feed(samples)
    return select_channels([selector], settings)[0]


def select_channels(selectors: Sequence[Selector], settings: Preparation) -> list[Selection]:
    """Select what is kept of each of a track's channels, once all their samples have been fed."""
    levels, probabilities = np.stack([selector.finish() for selector in selectors], axis=1)
    if not levels.size:
        return [selector.selection(np.zeros(0), np.zeros(0), (0, 0)) for selector in selectors]
    spoken = np.where(probabilities > settings.speech_probability, levels, 0)
    own = np.where(is_echo(levels, spoken), 0, probabilities)
    if settings.quiet_speech_db is None:
        faintest = settings.quiet_level(levels.max())
        counted = np.where(_nearby_peaks(levels) > faintest, probabilities, 0)
    else:
        faintest = spoken.max() * 10 ** (-settings.quiet_speech_db / 20)
        counted = np.where(_nearby_peaks(spoken) >= faintest, own, 0)
    return [
        selector.selection(counted[at], own[at], _edge_peaks(levels[at], counted[at], settings))
        for at, selector in enumerate(selectors)
    ]


def _nearby_peaks(levels: np.ndarray) -> np.ndarray:
    return np.array([nearby_peak(channel, NEARBY_FRAMES) for channel in levels])


def _edge_peaks(
    levels: np.ndarray, probabilities: np.ndarray, settings: Preparation
) -> tuple[float, float]:
    """Return the peaks with which the trim compares the start and the end."""
    spoken = levels[probabilities > SURE_PROBABILITY]
    if settings.quiet_speech_db is None or not len(spoken):
        return levels.max(), levels.max()
    # An edge has a peak of its own only if its voice is clearly the quieter one.
    peak = levels[probabilities > settings.speech_probability].max(initial=spoken.max())
    first, last = spoken[:_EDGE_FRAMES].max(), spoken[-_EDGE_FRAMES:].max()
    return min(peak, 2 * first), min(peak, 2 * last)
