"""Decode any audio or video file with FFmpeg (PyAV), and resample it with soxr."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
import soxr

from hearsay_core.audio import RATE
from hearsay_core.audio.channels import downmix, find_polarities, with_channels
from hearsay_core.audio.opening import NO_SAMPLES, TOO_LONG, Opened, UnreadableError, open_audio
from hearsay_core.audio.packets import Loss, Piece, TrackDecoder

DECODING_VERSION = 2
"""Raised when a file would give other samples, or other losses."""
MOST_HOURS = 6


class Recording(NamedTuple):
    """A track's mono float32 samples, how it was stored, and what of it cannot be decoded."""

    samples: np.ndarray
    codec: str
    rate: int
    losses: list[Loss]


def count_tracks(source: Path) -> int:
    """Count a file's audio tracks."""
    with open_audio(source) as opened:
        return len(opened.container.streams.audio)


def stream(
    source: Path | BinaryIO, rate: int = RATE, track: int = 0, losses: list[Loss] | None = None
) -> Iterator[np.ndarray]:
    """Yield an audio track as float32 blocks of shape (samples, channels).

    All have as many channels as the first, even if the track's layout changes. What cannot be
    decoded becomes silence, and is added to ``losses``.
    """
    channels = 0
    with open_audio(source) as opened:
        for block in _resampled_blocks(opened, rate, track, [] if losses is None else losses):
            channels = channels or block.shape[1]
            if len(block):
                yield with_channels(block, channels)


def decode(source: Path | BinaryIO, rate: int = RATE, plain_average: bool = False) -> np.ndarray:
    """Return a file's first audio track as mono float32 samples, as `read` mixes them."""
    return read(source, rate, plain_average).samples


def read(source: Path | BinaryIO, rate: int = RATE, plain_average: bool = False) -> Recording:
    """Decode a file's first audio track, and say how it was stored.

    Channels are averaged. One that would cancel another is first turned over, unless
    ``plain_average`` is set.
    """
    losses: list[Loss] = []
    with open_audio(source) as opened:
        decoder = opened.container.streams.audio[0].codec_context
        stored_rate = decoder.rate if decoder else 0  # It may change on the way.
        blocks = list(_resampled_blocks(opened, rate, 0, losses))
        codec = decoder.codec.canonical_name
    polarities = None if plain_average else find_polarities(blocks)
    samples = np.concatenate([downmix(block, polarities) for block in blocks])
    return Recording(samples, codec, stored_rate, losses)


def _resampled_blocks(
    opened: Opened, rate: int, track: int, losses: list[Loss]
) -> Iterator[np.ndarray]:
    _check_length((opened.container.duration or 0) / av.time_base)
    total = 0
    # Joined MP3s and broadcast captures change rate or layout on the way.
    for (source_rate, channels), pieces in groupby(
        TrackDecoder(opened, track, losses), lambda piece: (piece.rate, piece.samples.shape[1])
    ):
        resampler = soxr.ResampleStream(source_rate, rate, channels)
        for block in _joined(pieces, source_rate):
            total += len(block) * rate // source_rate
            _check_length(total / rate)
            yield resampler.resample_chunk(np.nan_to_num(block, nan=0.0, posinf=0.0, neginf=0.0))
        yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)
    if not total:
        what = "none of its sound can be decoded" if losses else "the file holds no samples"
        raise UnreadableError(what, NO_SAMPLES)


def _joined(pieces: Iterable[Piece], least: int) -> Iterator[np.ndarray]:
    """Join pieces, which last some milliseconds, into blocks of at least so many samples."""
    waiting, count = [], 0
    for piece in pieces:
        waiting.append(piece.samples)
        count += len(piece.samples)
        if count >= least:
            yield np.concatenate(waiting)
            waiting, count = [], 0
    if count:
        yield np.concatenate(waiting)


def _check_length(seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise UnreadableError(
            f"longer than the limit of {MOST_HOURS} hours; split it first", TOO_LONG
        )
