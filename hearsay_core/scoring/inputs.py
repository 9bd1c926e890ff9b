"""Which files to score, what to call them, and where results may not go."""

import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hearsay_core.audio.files import recordings
from hearsay_core.errors import HearsayError, examples
from hearsay_core.scoring import lists
from hearsay_core.scoring.submission import match_template

_HOW_IT_STARTS = {
    "table": rb"filename\tcm-score\tverdict\t",
    "details": rb'\{\s+"format": \d+,\s+"filename": ',
    "page": rb"<!doctype html>.*<title>HEARSAY: ",
}
"""What tells each kind of output from any other file."""
_START_BYTES = 1024


def named_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Name a file by itself, or as its folder or list does. Namesakes get more folders."""
    if not any(map(os.path.lexists, paths)):
        raise HearsayError(f"No such file or folder: {examples(paths) or 'none was given'}.")
    found: dict[Path, Path] = {}
    for path in paths:
        for short, file in _named(path, is_alone=len(paths) == 1):
            found.setdefault(Path(os.path.normpath(file.absolute())), short)
    if not found:
        raise HearsayError(f"No recordings are in {examples(paths)}.")
    if max(Counter(found.values()).values()) > 1:
        common = os.path.commonpath([file.parent for file in found])
        found = {file: file.relative_to(common) for file in found}
    # A name in another encoding is shown with escapes, since outputs are UTF-8.
    return {
        os.fsencode(name.as_posix()).decode(errors="backslashreplace"): file
        for file, name in found.items()
    }


def _named(path: Path, is_alone: bool) -> list[tuple[Path, Path]]:
    if path.is_dir():
        return [(file.relative_to(path), file) for file in recordings(path)]
    if lists.is_list(path) and (listed := lists.listed_files(path, is_alone)):
        return [
            (Path(name) / file.relative_to(entry), file)
            for name, entry in listed.items()
            for file in (recordings(entry) if entry.is_dir() else [entry])
        ]
    return [(Path(path.name), path)]


def by_template(files: Mapping[str, Path], wanted: Sequence[str]) -> dict[str, Path]:
    """Find a template's files, and name them as it does."""
    paths = list(files.values())
    found = {name: paths[place] for name, place in match_template(files.items(), wanted).items()}
    if not found:
        raise HearsayError(
            f"The template names {examples(wanted, 3)}, but the files are {examples(files, 3)}."
        )
    return found


def check_outputs(outputs: Sequence[tuple[str, Path]], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, a place that cannot be written or holds something to keep.

    Each output is its kind (``table``, ``details`` or ``page``) and its path.
    """
    kept = {os.path.realpath(path) for path in inputs}
    places = Counter(os.path.realpath(path) for _, path in outputs)
    for kind, path in outputs:
        if os.path.realpath(path) in kept:
            raise HearsayError(f"{path} is an input, and is not written over.")
        if path.is_file():
            _check_replaceable(kind, path)
        if places[os.path.realpath(path)] > 1:
            raise HearsayError(f"Two outputs would both go to {path}.")
        if path.exists() and not path.is_file():
            raise HearsayError(f"{path} is not a regular file. Name a file to write.")
        parent = next(folder for folder in path.absolute().parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise HearsayError(f"Cannot write {path}: {parent} is not a folder open to you.")


def _check_replaceable(kind: str, path: Path) -> None:
    # A file is replaced by renaming another, which its own permissions do not prevent.
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.R_OK | os.W_OK)):
        raise HearsayError(f"{path} is read-only, and is not written over. Name a new file.")
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if start and not re.match(_HOW_IT_STARTS[kind], start, re.DOTALL):
        raise HearsayError(
            f"{path} is no earlier {kind} of 'hearsay score', and is not written over. "
            "Name a new file."
        )
