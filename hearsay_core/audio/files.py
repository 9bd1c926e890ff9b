"""Find the recordings under a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from hearsay_core.audio.opening import is_unmistakably_audio
from hearsay_core.errors import HearsayError

NOT_AUDIO = frozenset(
    suffix
    for suffixes in (
        ".txt .md .rst .log .rtf .pdf .doc .docx .odt .ppt .pptx .htm .html",
        ".csv .tsv .json .jsonl .xml .yaml .yml .toml .xls .xlsx .ods .parquet .npy .npz",
        ".srt .vtt .lab .textgrid .rttm .cue .m3u .m3u8 .pls .asd .pkf .reapeaks",
        ".jpg .jpeg .png .gif .bmp .svg .webp .tif .tiff .heic .ico",
        ".zip .tar .gz .tgz .bz2 .xz .7z .rar .md5 .sha256",
        ".py .pyc .ipynb .sh .bat .exe .ini .cfg .db .lnk .url",
    )
    for suffix in suffixes.split()
)


def recordings(folder: Path) -> list[Path]:
    """List, sorted, every file at any depth that may be audio.

    Audio is recognised by its content when it is decoded, so a file under any name is listed
    unless it is hidden, or has a suffix in `NOT_AUDIO` and does not open as audio either. Links
    are followed.
    """
    try:
        return sorted(_walk(folder, above=frozenset()), key=lambda path: path.parts)
    except OSError as error:
        raise HearsayError(f"Cannot list {error.filename}: {error.strerror}") from None


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # A link back to a parent.
        return
    with os.scandir(folder) as entries:
        visible = [folder / entry.name for entry in entries if not entry.name.startswith(".")]
    for path in visible:
        if path.is_dir():
            yield from _walk(path, above | {real})
        # A broken link is listed, to be named as missing. A pipe would block its reader.
        elif (path.is_file() or not path.exists()) and _may_be_audio(path):
            yield path


def _may_be_audio(path: Path) -> bool:
    return path.suffix.lower() not in NOT_AUDIO or is_unmistakably_audio(path)
