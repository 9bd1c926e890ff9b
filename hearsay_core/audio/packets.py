"""Decode one audio track packet by packet, and keep to its clock across any damage."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
import numpy as np
from av.audio.plane import AudioPlane

from hearsay_core.audio.opening import Opened, unknown_codec

DAMAGED, CUT_SHORT = "damaged", "cut short"
HARMLESS_SECONDS = 0.5
"""A track that lost less than this in all has lost too little to be scored, and counts as whole."""

_LEAST_GAP_SECONDS = 0.25
"""Timestamps of live recordings jitter by less than this."""
_LONGEST_UNSTATED_GAP_SECONDS = 60
_SHORTFALL_SECONDS = 0.5
_WITHOUT_TIMESTAMPS = ("mp3", "aac", "ac3", "eac3")
_STATING_A_LENGTH = ("mov", "matroska", "flac", "aiff", "au", "asf", "wv", "ape", "tta")
"""For other formats, FFmpeg's length may be a guess."""
_TAG = re.compile(rb"\0*(ID3|TAG|APETAGEX|LYRICSBEGIN|\Z)")
_MOST_RETRIES = 10_000
_SAMPLE_TYPES = {
    "u8": np.uint8,
    "s16": np.int16,
    "s32": np.int32,
    "s64": np.int64,
    "flt": np.float32,
    "dbl": np.float64,
}


class Loss(NamedTuple):
    """A stretch of a track that cannot be decoded, in seconds. Its end may be unknown."""

    start: float
    end: float | None
    cause: str

    @property
    def seconds(self) -> float:
        """Its length, or infinity if that is unknown."""
        return np.inf if self.end is None else self.end - self.start


class Piece(NamedTuple):
    """Float32 samples of shape (samples, channels), at the rate in which they were stored."""

    samples: np.ndarray
    rate: int


class TrackDecoder:
    """Yields a track's pieces, with silence in place of what is lost, and notes each loss."""

    def __init__(self, opened: Opened, track: int, losses: list[Loss]) -> None:
        self._opened, self._losses = opened, losses
        self._stream = opened.container.streams.audio[track]
        if self._stream.codec_context is None:
            raise unknown_codec()
        self._decoder = self._stream.codec_context
        if opened.header.is_big_endian_wav and self._decoder.name.endswith("le"):
            self._decoder = _big_endian(self._decoder)
        self._seconds = 0.0
        self._next_time = (opened.container.start_time or 0) / av.time_base
        self._next_byte: int | None = None
        self._good_bytes, self._good_seconds = 0, 0.0
        self._bad_seconds, self._has_met_tag = 0.0, False
        self._latest_time = 0.0

    def __iter__(self) -> Iterator[Piece]:
        for packet in self._packets():
            try:
                frames = self._decoder.decode(packet)
            except av.FFmpegError:
                if packet is not None:
                    self._bad_seconds += float((packet.duration or 1) * (packet.time_base or 0))
                    self._has_met_tag |= bool(_TAG.match(bytes(packet)))
                continue
            for frame in frames:
                piece = Piece(_samples(frame), frame.sample_rate)
                yield from self._silence(self._gap_before(frame, packet), piece)
                yield piece
                self._advance(frame, packet)
            self._good_bytes += packet.size if packet else 0
        self._note_the_end()

    def _packets(self) -> Iterator[Any]:
        """Yield the track's packets until the file ends or breaks off, then None to flush."""
        container = self._opened.container
        # A file's stated length is that of its longest track, which may be the video.
        is_stated = self._opened.format in _STATING_A_LENGTH
        streams = [one for one in container.streams if is_stated or one is self._stream]
        for _ in range(_MOST_RETRIES):
            try:
                for packet in container.demux(*streams):
                    if packet.pts is not None and packet.time_base:
                        end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                        self._latest_time = max(self._latest_time, end)
                    if packet.size and packet.stream_index == self._stream.index:
                        yield packet
            except BlockingIOError:  # The demuxer is still seeking its way past damage.
                continue
            except av.FFmpegError:
                self._losses.append(Loss(self._seconds, None, DAMAGED))
            break
        yield None

    def _gap_before(self, frame: av.AudioFrame, packet: Any) -> float:
        if self._opened.format in _WITHOUT_TIMESTAMPS:
            if self._has_met_tag or self._next_byte is None or not packet or packet.pos is None:
                return self._bad_seconds
            skipped = (packet.pos - self._next_byte) * self._good_seconds / max(self._good_bytes, 1)
            return skipped if skipped >= _LEAST_GAP_SECONDS else self._bad_seconds
        gap = 0.0 if frame.time is None else frame.time - self._next_time
        stated = self._stated_seconds() or self._seconds + _LONGEST_UNSTATED_GAP_SECONDS
        # A jump past the file's end is where two recordings, each with its own clock, were joined.
        return gap if _LEAST_GAP_SECONDS <= gap <= stated - self._seconds else self._bad_seconds

    def _silence(self, seconds: float, like: Piece) -> Iterator[Piece]:
        if not seconds:
            return
        if self._seconds or self._bad_seconds:  # Otherwise the track only starts late.
            self._losses.append(Loss(self._seconds, self._seconds + seconds, DAMAGED))
        self._seconds += seconds
        for left in range(round(seconds * like.rate), 0, -like.rate):
            shape = min(left, like.rate), like.samples.shape[1]
            yield Piece(np.zeros(shape, np.float32), like.rate)

    def _advance(self, frame: av.AudioFrame, packet: Any) -> None:
        seconds = frame.samples / frame.sample_rate
        self._seconds += seconds
        self._good_seconds += seconds
        self._next_time = (self._next_time if frame.time is None else frame.time) + seconds
        self._next_byte = packet.pos + packet.size if packet and packet.pos is not None else None
        self._bad_seconds, self._has_met_tag = 0.0, False

    def _note_the_end(self) -> None:
        header, start = self._opened.header, self._seconds
        shortfall = self._stated_seconds() - self._latest_time
        if shortfall > 0:
            shortfall += self._bad_seconds  # A cut breaks the packet that it falls in.
        if header.is_cut_short:
            share = header.missing_share
            self._losses.append(Loss(start, share and start * (1 + share), CUT_SHORT))
        elif self._opened.format in _STATING_A_LENGTH and shortfall > _SHORTFALL_SECONDS:
            self._losses.append(Loss(start, start + shortfall, CUT_SHORT))
        elif self._bad_seconds:
            self._losses.append(Loss(start, start + self._bad_seconds, DAMAGED))

    def _stated_seconds(self) -> float:
        return (self._opened.container.duration or 0) / av.time_base


def _big_endian(decoder: Any) -> Any:
    """FFmpeg reads a big-endian WAV's header, and then takes its samples for little-endian."""
    swapped: Any = av.CodecContext.create(decoder.name.removesuffix("le") + "be", "r")
    swapped.sample_rate, swapped.layout = decoder.sample_rate, decoder.layout
    return swapped


def _samples(frame: av.AudioFrame) -> np.ndarray:
    """Convert as FFmpeg's resampler does, which would keep two threads for each file."""
    form, channels = frame.format, frame.layout.nb_channels
    kind = np.dtype(_SAMPLE_TYPES[form.name.removesuffix("p")])
    # `frame.planes` reads past its array when there are eight or more.
    planes: list[Any] = [AudioPlane(frame, n) for n in range(channels if form.is_planar else 1)]
    count = frame.samples * channels // len(planes)
    stored = np.column_stack([np.frombuffer(plane, kind, count) for plane in planes])
    samples = stored.reshape(frame.samples, channels).astype(np.float32, copy=False)
    if kind.kind == "f":
        return samples
    half = np.float32(2 ** (8 * kind.itemsize - 1))
    return (samples - half if kind.kind == "u" else samples) / half
