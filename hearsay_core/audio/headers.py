"""Compare the size that a header states with what its file holds, where FFmpeg does not.

FFmpeg stops at a stated size that is too small, as a recorder leaves it when it crashes, and says
nothing of one that is too large, as after a broken copy.
"""

import io
import re
from typing import BinaryIO, Literal, NamedTuple

_PLACEHOLDER_BYTES = 0x7F00_0000
"""A program that writes to a pipe cannot know the size, and states at least this."""
_SLACK_BYTES = 1024
_MOST_CHUNKS = 1000
_OGG_HEADER, _OGG_LONGEST_PAGE = 27, 65_307
_AFTER_THE_SOUND = re.compile(rb"ID3|TAG|APETAGEX")


class _Chunking(NamedTuple):
    """How a format lays out its chunks: a four-letter name, a size and the content."""

    first: int
    size_bytes: int
    order: Literal["little", "big"]
    sound: bytes
    is_padded: bool = True


_CHUNKINGS = {
    b"RIFF": _Chunking(12, 4, "little", b"data"),
    b"RF64": _Chunking(12, 4, "little", b"data"),
    b"RIFX": _Chunking(12, 4, "big", b"data"),
    b"FORM": _Chunking(12, 4, "big", b"SSND"),
    b"caff": _Chunking(8, 8, "big", b"data", is_padded=False),
}
_RF64_SIZE = 28, 8
"""Where RF64 states its sound's size, and in how many bytes."""


class Header(NamedTuple):
    """What is wrong with a file's header, if anything."""

    is_cut_short: bool = False
    missing_share: float | None = None
    """The bytes that are missing, as a share of those that are there, if the header tells."""
    correction: tuple[int, bytes] = (0, b"")
    """A place in the file, and the bytes that FFmpeg must find there to read all the sound."""
    is_big_endian_wav: bool = False


def check_header(file: BinaryIO) -> Header:
    """Check a WAV, AIFF, CAF, Ogg or MP3 file, and rewind it. Any other passes."""
    size = file.seek(0, io.SEEK_END)
    magic = _read(file, 0, 4)
    if magic in _CHUNKINGS:
        header = _check_chunks(file, size, magic)
    elif magic == b"OggS":
        tail = _read(file, max(0, size - _OGG_LONGEST_PAGE), _OGG_LONGEST_PAGE)
        header = Header(is_cut_short=_ends_inside_a_page(tail))
    else:
        header = _check_mp3(file, size)
    file.seek(0)
    return header._replace(is_big_endian_wav=magic == b"RIFX")


def _check_chunks(file: BinaryIO, size: int, magic: bytes) -> Header:
    chunking, place = _CHUNKINGS[magic], _CHUNKINGS[magic].first
    for _ in range(_MOST_CHUNKS):
        name, stated, start = _chunk(file, place, chunking)
        if name == chunking.sound or start > size:
            break
        place = start + stated + stated % 2 * chunking.is_padded
    if name != chunking.sound:
        return Header()
    field, width = _RF64_SIZE if magic == b"RF64" else (place + 4, chunking.size_bytes)
    stated, held = int.from_bytes(_read(file, field, width), chunking.order), size - start
    if stated > held:
        return Header() if stated >= _PLACEHOLDER_BYTES else _compare(stated, held)
    end = start + stated
    # Some writers leave out the byte that pads a chunk of odd size.
    if held - stated <= _SLACK_BYTES or any(
        _is_metadata(file, after, size, chunking) for after in (end, end + stated % 2)
    ):
        return Header()
    return Header(correction=(field, min(held, 256**width - 1).to_bytes(width, chunking.order)))


def _chunk(file: BinaryIO, place: int, chunking: _Chunking) -> tuple[bytes, int, int]:
    """Return a chunk's name, its stated size and where its content starts."""
    length = 4 + chunking.size_bytes
    head = _read(file, place, length)
    return head[:4], int.from_bytes(head[4:], chunking.order), place + length


def _is_metadata(file: BinaryIO, place: int, size: int, chunking: _Chunking) -> bool:
    name, stated, start = _chunk(file, place, chunking)
    is_chunk = re.fullmatch(rb"[\w ]{4}", name) and start + stated <= size + _SLACK_BYTES
    is_another_file = name in _CHUNKINGS  # Files that were joined with cat.
    return bool((is_chunk and not is_another_file) or _AFTER_THE_SOUND.match(_read(file, place, 8)))


def _check_mp3(file: BinaryIO, size: int) -> Header:
    """An encoder may state the stream's bytes in its first frame, which follows any ID3 tag."""
    tag = _read(file, 0, 10)
    tag_bytes = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    start = 10 + tag_bytes if tag.startswith(b"ID3") else 0
    both_counts = rb"\xff.{12,37}(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})"
    found = re.match(both_counts, _read(file, start, 64), re.DOTALL)
    return _compare(int.from_bytes(found[1]), size - start) if found else Header()


def _compare(stated: int, held: int) -> Header:
    if stated <= held + _SLACK_BYTES:
        return Header()
    return Header(is_cut_short=True, missing_share=(stated - held) / max(held, 1))


def _ends_inside_a_page(tail: bytes) -> bool:
    start = tail.rfind(b"OggS\0")
    if start < 0:
        return False
    page = tail[start:]
    segments = page[_OGG_HEADER - 1] if len(page) >= _OGG_HEADER else 0
    return len(page) < _OGG_HEADER + segments + sum(page[_OGG_HEADER:][:segments])


def _read(file: BinaryIO, place: int, count: int) -> bytes:
    file.seek(min(place, file.seek(0, io.SEEK_END)))
    return file.read(count)
