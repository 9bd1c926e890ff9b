"""Work in progress on disk: keyed by content, written atomically, rebuilt when damaged."""

import hashlib
import json
import os
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import safetensors.numpy
from filelock import FileLock
from pydantic_core import to_jsonable_python

T = TypeVar("T")
Arrays = dict[str, np.ndarray]


def key(*parts: Any) -> str:
    """Digest anything that JSON can hold, settings included."""
    text = json.dumps(to_jsonable_python(parts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def table_key(table: pd.DataFrame) -> str:
    """Digest a table's text, which stays the same across pandas versions."""
    return key(table.to_csv(index=False, lineterminator="\n"))


def samples_key(samples: np.ndarray) -> str:
    """Digest an array's values."""
    return hashlib.sha256(np.ascontiguousarray(samples).data).hexdigest()[:24]


def file_sha256(path: Path) -> str:
    """Digest a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of ``path`` once it is written whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write a text file atomically and durably."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def lock(path: Path) -> FileLock:
    """Return a lock on a path, between processes. A killed holder releases it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"))


def _checksum(arrays: Arrays) -> np.ndarray:
    return np.array([zlib.crc32(arrays[name].tobytes()) for name in sorted(arrays)], np.uint32)


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Write named arrays as safetensors, with a checksum."""
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    with atomic(path) as partial:
        partial.write_bytes(safetensors.numpy.save(arrays | {"checksum": _checksum(arrays)}))


def read_arrays(path: Path) -> Arrays:
    """Read what `write_arrays` wrote; raise ``OSError`` if the file is missing or damaged."""
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
    except safetensors.SafetensorError as error:
        raise OSError(f"{path} is damaged: {error}") from None
    if not np.array_equal(arrays.pop("checksum", ()), _checksum(arrays)):
        raise OSError(f"{path} is damaged: its checksum is wrong")
    return arrays


def _write_table(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as partial:
        table.to_parquet(partial, index=False, write_page_checksum=True)


def _read_table(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path, page_checksum_verification=True)


@dataclass(frozen=True)
class Format(Generic[T]):
    """A kind of cached file."""

    suffix: str
    read: Callable[[Path], T]
    write: Callable[[Path, T], None]

    def find(self, stem: Path) -> T | None:
        """Return the stored value, or ``None`` if it is missing or damaged."""
        try:
            return self.read(stem.with_suffix(self.suffix))
        except (OSError, ValueError):
            return None

    def cached(self, stem: Path, compute: Callable[[], T]) -> T:
        """Return the stored value, computing it once however many processes ask."""
        if (found := self.find(stem)) is None:
            with lock(stem):
                if (found := self.find(stem)) is None:
                    found = compute()
                    self.write(stem.with_suffix(self.suffix), found)
        return found


ARRAYS = Format(".safetensors", read_arrays, write_arrays)
TABLE = Format(".parquet", _read_table, _write_table)
