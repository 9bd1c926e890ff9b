"""Lists and tables of paths, which stand for the recordings that they name."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hearsay_core.audio.opening import is_unmistakably_audio
from hearsay_core.errors import HearsayError, examples
from hearsay_core.tables import read_path_columns

SUFFIXES = (".txt", ".csv", ".tsv", ".lst", ".list")


def is_list(path: Path) -> bool:
    """Say whether a file is to be read as a list."""
    return path.suffix.lower() in SUFFIXES and path.is_file() and not is_unmistakably_audio(path)


def listed_files(path: Path, is_alone: bool) -> dict[str, Path]:
    """Return a list's files by the names that it gives them.

    A file that lists none that exist is refused if it ``is_alone``. Among others, as from
    ``hearsay score *``, it is taken for a note, and gives none.
    """
    try:
        return _found(path, read_path_columns(path))
    except HearsayError:
        if is_alone:
            raise
        return {}


def _found(path: Path, columns: Sequence[Sequence[str]]) -> dict[str, Path]:
    """Paths start at the list's folder, or else at the current one: whichever finds more."""
    readings = [
        {name: _located(start, name) for name in names}
        for names in columns
        for start in (path.parent, Path())
    ]
    counts = [sum(map(os.path.exists, reading.values())) for reading in readings]
    if not max(counts):
        raise HearsayError(
            f"{path} lists no file that exists, from its own folder or from this one: "
            f"{examples(map(repr, columns[0]), 3)}."
        )
    return readings[counts.index(max(counts))]


def _located(start: Path, name: str) -> Path:
    path = start / name
    if not os.path.exists(path):  # noqa: PTH110 (a line too long for a name makes Path raise)
        with suppress(RuntimeError):
            return start / Path(name.replace("\\", "/")).expanduser()
    return path
