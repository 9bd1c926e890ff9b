"""Decode any audio or video file with FFmpeg (PyAV), and resample it with soxr."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import av.container
import numpy as np
import soxr

from hearsay_core.audio import RATE
from hearsay_core.errors import HearsayError

MOST_HOURS = 6
# PyAV 18, the last for Python 3.11, refuses a file whose tags are not UTF-8 unless told not to.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if av.__version__[:3] == "18." else {}
)


class Recording(NamedTuple):
    """A whole file's mono float32 samples, and the codec and rate in which it was stored."""

    samples: np.ndarray
    codec: str
    rate: int


class UnreadableError(HearsayError):
    """The file holds no audio that can be decoded. The message is the reason."""


@contextmanager
def open_audio(source: Path | BinaryIO) -> Iterator[av.container.InputContainer]:
    """Open a file by its content alone, and check that it has audio of a bearable length."""
    try:
        with (
            source.open("rb") if isinstance(source, Path) else source as file,
            # Given only bytes and no protocol, FFmpeg ignores the name and follows no playlist.
            av.open(
                _Nameless(file), "r", options={"protocol_whitelist": "none"}, **_ANY_TAGS
            ) as container,
        ):
            if not container.streams.audio:
                raise UnreadableError("the file has no audio track")
            _check_length((container.duration or 0) / av.time_base)
            yield container
    except (av.FFmpegError, OSError) as error:
        raise UnreadableError(f"cannot be decoded: {error.strerror or error}") from None


def stream(source: Path | BinaryIO, rate: int = RATE) -> Iterator[np.ndarray]:
    """Yield the first audio track as float32 blocks of shape (samples, channels)."""
    with open_audio(source) as container:
        yield from _resampled_blocks(container, rate)


def decode(source: Path | BinaryIO, rate: int = RATE) -> np.ndarray:
    """Return a whole file as mono float32 samples."""
    return read(source, rate).samples


def read(source: Path | BinaryIO, rate: int = RATE) -> Recording:
    """Decode a whole file, and say how it was stored."""
    with open_audio(source) as container:
        track = container.streams.audio[0].codec_context
        stored = track.codec.canonical_name, track.rate
        blocks = [block.mean(axis=1) for block in _resampled_blocks(container, rate)]
    return Recording(np.concatenate(blocks), *stored)


def _resampled_blocks(container: av.container.InputContainer, rate: int) -> Iterator[np.ndarray]:
    total = 0
    # Joined MP3s and broadcast captures change rate or layout on the way.
    for (source_rate, layout), frames in groupby(
        container.decode(audio=0), lambda frame: (frame.sample_rate, frame.layout)
    ):
        channels = layout.nb_channels
        resampler = soxr.ResampleStream(source_rate, rate, channels)
        for block in _float_blocks(frames, source_rate):
            total += len(block) * rate // source_rate
            _check_length(total / rate)
            yield resampler.resample_chunk(block.reshape(-1, channels))
        yield resampler.resample_chunk(np.zeros((0, channels), np.float32), last=True)
    if not total:
        raise UnreadableError("the file holds no samples")


def _float_blocks(frames: Iterator[av.AudioFrame], frame_size: int) -> Iterator[np.ndarray]:
    to_float = av.AudioResampler(format="flt", frame_size=frame_size)
    for frame in _then_flush(frames):
        for block in to_float.resample(frame):
            samples = block.to_ndarray().reshape(block.samples, -1)
            yield np.nan_to_num(samples, nan=0.0, posinf=0.0, neginf=0.0)


def _then_flush(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    for frame in frames:
        frame.pts = None  # Timestamps with gaps would otherwise be refused.
        yield frame
    yield None


def _check_length(seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise UnreadableError(f"longer than the limit of {MOST_HOURS} hours; split it first")


class _Nameless:
    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell
