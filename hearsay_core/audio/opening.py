"""Open a recording with FFmpeg (PyAV), or say what the file is instead."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import av.container

from hearsay_core.audio.headers import Header, check_header
from hearsay_core.errors import HearsayError

MISSING, UNDECODABLE, UNKNOWN_CODEC = "missing", "cannot be decoded", "unknown codec"
NO_AUDIO_TRACK, NO_SAMPLES, TOO_LONG = "no audio track", "no samples", "too long"
UNMISTAKABLE = ("wav", "aiff", "flac", "ogg", "amr", "mov", "matroska", "au")
"""Formats that FFmpeg does not also find in archives, documents and random bytes."""
HEADERLESS = {
    **dict.fromkeys([".ul", ".ulaw", ".mulaw", ".pcmu"], ("mulaw", 8000)),
    **dict.fromkeys([".al", ".alaw", ".pcma"], ("alaw", 8000)),
    **dict.fromkeys([".sln", ".slin"], ("s16le", 8000)),
    **{f".sln{khz}": ("s16le", khz * 1000) for khz in (12, 16, 24, 32, 48, 96)},
    ".sln44": ("s16le", 44_100),
    **dict.fromkeys([".g722", ".722"], ("g722", None)),
    ".gsm": ("gsm", None),
    ".g729": ("g729", None),
}
"""Telephone systems' files, which only their suffix describes: FFmpeg's format, and the rate."""

_OTHER_FILES = {
    rb"\Z": "the file is empty",
    rb"\0+\Z": "the file starts with nothing but zeros, as after a failed copy",
    rb"....ftyp": "an MP4 or M4A file without its index: it was cut short or never finished",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)": "a web page, not a recording",
    rb"%PDF": "a PDF document, not a recording",
    rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!": "an archive or a document, not a recording",
    rb"version https://git-lfs": "a Git LFS pointer, not the recording itself",
    rb"[^\0-\x08\x0e-\x1f]+\Z": "text, not a recording",
}
_START_BYTES = 4096
# PyAV 18, the last for Python 3.11, refuses a file whose tags are not UTF-8 unless told not to.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if av.__version__[:3] == "18." else {}
)


class UnreadableError(HearsayError):
    """The file holds no audio that can be decoded.

    The message says why in full. ``reason`` is one of the fixed ones above, to count files by.
    """

    def __init__(self, message: str, reason: str = UNDECODABLE) -> None:
        super().__init__(message)
        self.reason = reason


def unknown_codec() -> UnreadableError:
    """Describe a track that FFmpeg finds and cannot decode."""
    message = "its codec is one that FFmpeg cannot decode; convert it first"
    return UnreadableError(message, UNKNOWN_CODEC)


class Opened(NamedTuple):
    """A file that has at least one audio track."""

    container: av.container.InputContainer
    header: Header

    @property
    def format(self) -> str:
        """FFmpeg's short name for its format."""
        return self.container.format.name.split(",")[0]


@contextmanager
def open_audio(source: Path | BinaryIO) -> Iterator[Opened]:
    """Open a file by its content. Only one without a header goes by its suffix."""
    suffix = source.suffix.lower() if isinstance(source, Path) else ""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            header = check_header(file)
            with _container(file, header, suffix) as container:
                if not container.streams.audio:
                    raise UnreadableError("the file has no audio track", NO_AUDIO_TRACK)
                yield Opened(container, header)
    except (av.FFmpegError, OSError) as error:
        raise UnreadableError(f"cannot be decoded: {error.strerror or error}") from None


def is_unmistakably_audio(source: Path) -> bool:
    """Say whether a file's content is that of a recording, even one that cannot be decoded."""
    with suppress(UnreadableError), open_audio(source) as opened:
        return opened.format in UNMISTAKABLE
    return False


def _container(file: BinaryIO, header: Header, suffix: str) -> av.container.InputContainer:
    def opened(format: str | None = None, rate: int | None = None, **options: str) -> Any:
        file.seek(0)
        # Given only bytes and no protocol, FFmpeg ignores the name and follows no playlist.
        options |= {"protocol_whitelist": "none"} | ({"sample_rate": str(rate)} if rate else {})
        return av.open(_Bytes(file, header), "r", format, options, **_ANY_TAGS)

    start = file.read(_START_BYTES)
    container = None
    with suppress(av.FFmpegError, OSError):
        container = opened()
    if start and suffix in HEADERLESS:
        if container and container.format.name.split(",")[0] in UNMISTAKABLE:
            return container
        return opened(*HEADERLESS[suffix])
    if container and container.format.name == "aac":
        return opened("aac", fflags="noparse")  # Its parser hides how many bytes were passed over.
    # FFmpeg opens what is left of an MP4 without its index, and then finds no track.
    if container and container.streams:
        return container
    for pattern, what in _OTHER_FILES.items():
        if re.match(pattern, start, re.DOTALL):
            raise UnreadableError(what)
    raise UnreadableError("cannot be decoded: it is in no audio format that FFmpeg knows")


class _Bytes:
    """A file with its header corrected, and without its name, from which FFmpeg would guess."""

    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell
        self._corrected = dict(enumerate(header.correction[1], start=header.correction[0]))

    def read(self, count: int) -> bytes:
        start, content = self.tell(), self._file.read(count)
        places = [place for place in self._corrected if start <= place < start + len(content)]
        if not places:
            return content
        corrected = bytearray(content)
        for place in places:
            corrected[place - start] = self._corrected[place]
        return bytes(corrected)
