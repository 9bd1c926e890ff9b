"""An encoder's ONNX graph without its weights, and where in the checkpoint each of those lies."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from hearsay_core import store
from hearsay_core.settings import Settings

_LARGEST_LEVEL = 64
"""Weights keep 7 bits: with 8, sums overflow on processors without VNNI, and only there."""


class Tensor(Settings):
    """A stretch of one of a checkpoint's safetensors files."""

    file: str
    start: int
    stop: int
    dtype: Literal["float32", "float16"]
    shape: tuple[int, ...]
    sha256: str

    def values(self, content: bytes) -> np.ndarray:
        """Read its bytes."""
        return np.frombuffer(content, self.dtype).reshape(self.shape).astype(np.float32, copy=False)


class Weight(Settings):
    """A file that the graph reads, and how it is made from a tensor."""

    tensor: Tensor
    file: str
    form: Literal["plain", "transposed", "int8"]
    """``int8`` is transposed too: each column's scale as float32, and then the rounded matrix."""
    crc32: int = 0

    def convert(self, values: np.ndarray) -> bytes:
        """Return the file's content."""
        if self.form == "plain":
            return values.tobytes()
        rows = values.reshape(len(values), -1)
        if self.form == "transposed":
            return rows.T.tobytes()
        scales = np.abs(rows).max(axis=1, keepdims=True) / np.float32(_LARGEST_LEVEL)
        scales[scales < np.finfo(np.float32).tiny] = 1
        return scales.tobytes() + np.rint(rows / scales).astype(np.int8).T.tobytes()

    def is_in(self, folder: Path) -> bool:
        """Say whether a folder holds the file, undamaged."""
        with suppress(OSError):
            return zlib.crc32((folder / self.file).read_bytes()) == self.crc32
        return False


class _Description(BaseModel):
    format: Literal[1] = 1
    config: dict[str, Any]
    onnx_crc32: int
    weights: list[Weight]


@dataclass(frozen=True)
class Graph:
    """Stored as two files: ``.onnx``, and ``.json`` for the rest."""

    onnx: bytes
    config: dict[str, Any]
    """The checkpoint's ``config.json``."""
    weights: list[Weight]

    @classmethod
    def find(cls, stem: Path) -> "Graph | None":
        """Read a stored graph, or return None if it is missing or damaged."""
        with suppress(OSError, ValueError):
            described = _Description.model_validate_json(stem.with_suffix(".json").read_bytes())
            onnx = stem.with_suffix(".onnx").read_bytes()
            if zlib.crc32(onnx) == described.onnx_crc32:
                return cls(onnx, described.config, described.weights)
        return None

    def save(self, stem: Path) -> None:
        """Write both files."""
        with store.atomic(stem.with_suffix(".onnx")) as partial:
            partial.write_bytes(self.onnx)
        check = zlib.crc32(self.onnx)
        described = _Description(config=self.config, onnx_crc32=check, weights=self.weights)
        store.write_text(stem.with_suffix(".json"), described.model_dump_json() + "\n")
