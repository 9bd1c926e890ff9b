"""Digests of the local files that a study reads, such as weights and score files."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from hearsay_core import store
from hearsay_core.errors import HearsayError
from hearsay_core.study.config import Study

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".py")


def files_key(study: Study, paths: Iterable[Path]) -> str:
    """Digest local files' content, reading each version of a file once."""

    def digest(path: Path) -> str:
        if not path.is_file():
            raise HearsayError(f"{path} does not exist. Correct its path in {study.file}.")
        stem = study.runs / "digests" / store.key("digest", path, store.stamp(path))
        table = store.TABLE.cached(stem, lambda: pd.DataFrame({"digest": [_file_key(path)]}))
        return str(table["digest"].item())

    return store.key([digest(path) for path in paths])


def text_key(path: Path) -> str:
    """Digest a text file, whichever line endings Git gave it on checkout."""
    return content_key(path.read_bytes())


def content_key(text: bytes) -> str:
    """Digest what a text file would hold."""
    return store.key(text.replace(b"\r\n", b"\n").hex())


def _file_key(path: Path) -> str:
    return text_key(path) if path.suffix.lower() in _TEXT_SUFFIXES else store.file_sha256(path)
