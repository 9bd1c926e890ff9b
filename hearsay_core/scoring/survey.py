"""The first pass over a file: which channels carry which sound, and where it starts and stops."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import UnreadableError, stream
from hearsay_core.audio.effects import amplitude
from hearsay_core.audio.prepare import Preparation, frame_levels
from hearsay_core.audio.truncation import refuse_if_cut_short

_SAME_SOUND = 0.9
"""Channels correlated at least this well, either way up, are mixed."""
_DROWNED_DB = 35
"""A channel this far under the loudest is silent: it holds only leakage, if anything."""
_HELD_SAMPLES = 30 * RATE


@dataclass(frozen=True, eq=False)
class Track:
    """One or more channels that carry the same sound."""

    gains: np.ndarray
    """Mixes a block's channels down to it."""
    start: int
    stop: int
    floor: float
    """The level that `prepare.sounding` would call quiet, were it given the whole track."""

    @property
    def name(self) -> str:
        """Its channels, counted from 1, such as ``1+2``."""
        return "+".join(str(channel + 1) for channel in np.flatnonzero(self.gains))


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass tells of a file. It has no tracks if it is silent or has a ``problem``."""

    path: Path
    length: int = 0
    tracks: tuple[Track, ...] = ()
    problem: str = ""
    held: tuple[np.ndarray, ...] = ()
    """A short file's blocks, which spare it a second decoding."""

    @property
    def seconds(self) -> float:
        """The file's length."""
        return self.length / RATE


def blocks(path: Path) -> Iterator[np.ndarray]:
    """Stream a file with the channels that it starts with, even if its layout changes."""
    channels = 0
    for block in stream(path):
        channels = channels or block.shape[1]
        if block.shape[1] != channels:
            block = block.mean(axis=1, keepdims=True).repeat(channels, axis=1)
        if len(block):
            yield block


def survey(path: Path, preparation: Preparation) -> Survey:
    """Read a file once, in memory that does not grow with its length."""
    if not path.is_file():
        return Survey(path, problem="not a regular file" if path.exists() else "no such file")
    edges: list[_Edges] = []
    held: tuple[np.ndarray, ...] = ()
    length, sums, products = 0, np.zeros(1), np.zeros((1, 1))
    try:
        for block in blocks(path):
            edges = edges or [_Edges(preparation) for _ in block.T]
            for edge, samples in zip(edges, block.T, strict=True):
                edge.feed(samples)
            exact = block.astype(float)
            length += len(block)
            held = (*held, block) if length <= _HELD_SAMPLES else ()
            sums, products = sums + exact.sum(axis=0), products + exact.T @ exact
        refuse_if_cut_short(path, length / RATE)
    except UnreadableError as error:
        return Survey(path, problem=str(error))
    if not length:
        return Survey(path)
    scatter = products - np.outer(sums, sums) / length
    return Survey(path, length, tuple(_tracks(edges, scatter, preparation)), held=held)


def _tracks(
    edges: list["_Edges"], scatter: np.ndarray, preparation: Preparation
) -> Iterator[Track]:
    peaks = np.array([edge.peak for edge in edges])
    audible = max(amplitude(preparation.silence_dbfs), peaks.max() * amplitude(-_DROWNED_DB))
    spread = np.sqrt(np.maximum(scatter.diagonal(), 1e-30))
    correlation = scatter / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1)
    left = peaks >= audible
    while left.any():
        likeness = correlation[left.argmax()]
        same = left & (np.abs(likeness) >= _SAME_SOUND)
        left &= ~same
        mixed = [edges[channel] for channel in np.flatnonzero(same)]
        yield Track(
            (np.sign(likeness) * same / same.sum()).astype(np.float32),
            min(int(edge.places[0]) for edge in mixed),
            max(int(edge.places[-1]) for edge in mixed) + 1,
            float(np.mean([edge.floor for edge in mixed])),
        )


class _Edges:
    """Finds in a stream the first and last samples that `prepare.sounding` keeps.

    Which those are depends on a peak that may be yet to come. But the first is louder than all
    before it and the last than all after it, so only such samples are remembered.
    """

    def __init__(self, preparation: Preparation) -> None:
        self._preparation = preparation
        self._overlap = np.zeros(0, np.float32)
        self._fed = 0
        self._loudness = np.zeros(0)
        self.places = np.zeros(0, int)
        self.peak = 0.0

    @property
    def floor(self) -> float:
        trim_db = self._preparation.trim_db
        return self.peak * amplitude(-trim_db) if trim_db else 0.0

    def feed(self, block: np.ndarray) -> None:
        # A frame that a block's end cuts reads too low, and is read whole in the overlap.
        samples = np.concatenate([self._overlap, block])
        self._fed += len(block)
        self._overlap = samples[-round(self._preparation.trim_frame_seconds * RATE) :]
        levels = frame_levels(samples, self._preparation)
        self.peak = max(self.peak, float(levels.max()))
        places = np.concatenate([self.places, np.arange(self._fed - len(samples), self._fed)])
        loudness = np.concatenate([self._loudness, np.minimum(levels, np.abs(samples))])
        loud = np.flatnonzero(loudness >= self.floor)
        loud = loud[np.argsort(places[loud], kind="stable")]
        kept = loud[_records(loudness[loud]) | _records(loudness[loud][::-1])[::-1]]
        self.places, self._loudness = places[kept], loudness[kept]


def _records(values: np.ndarray) -> np.ndarray:
    """Mark the values that exceed all before them."""
    return np.diff(np.maximum.accumulate(values), prepend=-1) > 0
