"""Each channel's sound and spectrogram, small enough to embed in a page whatever its length."""

import math
from base64 import b64encode
from dataclasses import dataclass
from fractions import Fraction
from io import BytesIO

import av
import numpy as np
import soundfile

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import stream
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.audio.sounds import runs
from hearsay_core.evidence.framing import Framer, power_spectra
from hearsay_core.scoring.decision import Decision
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.model import FUSED
from hearsay_core.scoring.scan import Channel

_FRAME = 256
_RANGE_DB = 70
_JPEG_COARSENESS = 6
_MP3_COMPRESSION = 0.85
"""libsndfile's scale; at this sample rate it gives 32 kbit/s."""


@dataclass(frozen=True)
class Media:
    """Data URLs, and the stretches of the file, in seconds, that the sound holds end to end."""

    sound: str
    spectrogram: str
    parts: list[tuple[float, float]]
    is_whole: bool


def media(judgement: Judgement, most_seconds: float, columns: int) -> dict[Channel, Media]:
    """Draw each channel whole, and encode at most so many seconds of it."""
    copies = {
        channel: _Copy(
            judgement.seconds, _worth_hearing(judgement, decision, most_seconds), columns
        )
        for channel, decision in judgement.channels.items()
    }
    for track in sorted({channel.track for channel in copies}):
        for block in stream(judgement.path, track=track):
            for channel in (one for one in copies if one.track == track):
                if block.shape[1] != len(channel.gains):
                    raise UnreadableError("the file changed while it was being read")
                copies[channel].feed(block @ channel.gains)
    return {channel: copy.finish() for channel, copy in copies.items()}


def _worth_hearing(judgement: Judgement, decision: Decision | None, most: float) -> np.ndarray:
    """Mark the seconds nearest to the suspect passages, or else to the highest window."""
    middles = np.arange(math.ceil(judgement.seconds)) + 0.5
    distance = middles
    if decision:
        highest = max(decision.whole.windows, key=lambda window: window.parts[FUSED])
        focus = [(one.start, one.end) for one in decision.passages]
        starts, ends = np.array(focus or [(highest.start, highest.end)]).T[:, :, None]
        distance = np.maximum(starts - middles, middles - ends).clip(0).min(axis=0)
    marks = np.zeros(len(middles), bool)
    marks[distance.argsort(kind="stable")[: math.ceil(most)]] = True
    return marks


class _Copy:
    """Gathers one channel, block by block."""

    def __init__(self, seconds: float, wanted_seconds: np.ndarray, columns: int) -> None:
        self._seconds, self._wanted = seconds, wanted_seconds
        columns = max(1, min(columns, round(seconds * RATE) // _FRAME))
        self._power = np.zeros((columns, _FRAME // 2 + 1))
        self._framer, self._place = Framer(_FRAME, _FRAME), 0
        self._kept = [np.zeros(0, np.float32)]

    def feed(self, samples: np.ndarray) -> None:
        seconds = (self._place + np.arange(len(samples))) // RATE
        self._kept.append(samples[self._wanted.take(seconds, mode="clip")])
        self._place += len(samples)
        frames, starts = self._framer.feed(samples)
        columns = len(self._power)
        of_frame = ((starts + _FRAME // 2) / RATE / self._seconds * columns).astype(int)
        np.add.at(self._power, np.minimum(of_frame, columns - 1), power_spectra(frames))

    def finish(self) -> Media:
        parts = [(float(start), min(stop, self._seconds)) for start, stop in runs(self._wanted)]
        return Media(_mp3(self._kept), _jpeg(self._power), parts, bool(self._wanted.all()))


def _mp3(blocks: list[np.ndarray]) -> str:
    file, peak = BytesIO(), max(float(np.abs(block).max(initial=1e-10)) for block in blocks)
    options = {"compression_level": _MP3_COMPRESSION, "bitrate_mode": "CONSTANT"}
    with soundfile.SoundFile(file, "w", RATE, 1, format="MP3", **options) as mp3:
        for block in blocks:
            mp3.write(block * (0.8 / peak))
    return _data_url("audio/mpeg", file.getvalue())


def _jpeg(power: np.ndarray) -> str:
    level = 10 * np.log10(power.T[::-1] + 1e-20)
    paleness = np.clip((level.max() - level) / _RANGE_DB, 0, 1)
    picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(255 * paleness, np.uint8), "gray")
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = picture.width, picture.height, "yuvj420p"
    encoder.time_base, encoder.thread_count = Fraction(1), 1
    encoder.qmin = encoder.qmax = _JPEG_COARSENESS
    packets = [*encoder.encode(picture), *encoder.encode(None)]
    return _data_url("image/jpeg", bytes(packets[0]))


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
