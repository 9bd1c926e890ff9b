"""Read some tensors of a checkpoint: from a folder that has it, or else by range from the hub."""

import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from hearsay_core.errors import HearsayError
from hearsay_core.features import hub
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.int8.graph import Tensor
from hearsay_core.parallel.progress import progress

FOLDER_VARIABLE = "HEARSAY_ENCODER_DIR"
_MEGABYTE = 10**6
_LONGEST_SKIP = _MEGABYTE
"""Reading past so many unwanted bytes costs less than another request."""


def read_tensors(
    encoder: Encoder, tensors: Collection[Tensor]
) -> Iterator[tuple[Tensor, np.ndarray]]:
    """Yield each tensor's values, once its digest has been checked."""
    if not tensors:
        return
    ordered = sorted(tensors, key=lambda one: (one.file, one.start))
    folder = _local_folder(encoder, {tensor.file for tensor in tensors})
    for tensor, content in _read(folder, ordered) if folder else _download(encoder, ordered):
        if hashlib.sha256(content).hexdigest() != tensor.sha256:
            where = folder / tensor.file if folder else "The download"
            raise HearsayError(
                f"{where} does not hold the weights of {encoder.name} that this model was made "
                "with. It is damaged, or is of another revision."
            )
        yield tensor, tensor.values(content)


def _local_folder(encoder: Encoder, files: set[str]) -> Path | None:
    if encoder.folder:
        return encoder.folder
    named = os.environ.get(FOLDER_VARIABLE)
    folder = (
        Path(named).expanduser() if named else hub.cached_folder(encoder.name, encoder.revision)
    )
    lacking = [file for file in files if not (folder and (folder / file).is_file())]
    if named and lacking:
        raise HearsayError(f"{FOLDER_VARIABLE} is {named}, which holds no {min(lacking)}.")
    return None if lacking else folder


def _read(folder: Path, tensors: list[Tensor]) -> Iterator[tuple[Tensor, bytes]]:
    for tensor in tensors:
        with (folder / tensor.file).open("rb") as file:
            file.seek(tensor.start)
            yield tensor, file.read(tensor.stop - tensor.start)


def _download(encoder: Encoder, tensors: list[Tensor]) -> Iterator[tuple[Tensor, bytes]]:
    runs = [[tensors[0]]]
    for tensor in tensors[1:]:
        if tensor.file != runs[-1][-1].file or tensor.start - runs[-1][-1].stop > _LONGEST_SKIP:
            runs.append([])
        runs[-1].append(tensor)
    total, done = sum(run[-1].stop - run[0].start for run in runs), 0
    print(
        f"Downloading {total / _MEGABYTE:.0f} MB of {encoder.name} from Hugging Face. "
        "This happens once.",
        file=sys.stderr,
    )
    with progress("downloading", total // _MEGABYTE, "megabyte") as bar:
        for run in runs:
            place, waiting = run[0].start, bytearray()
            wanted = run[0].file, place, run[-1].stop
            with closing(hub.byte_range(encoder.name, encoder.revision, *wanted)) as chunks:
                for tensor in run:
                    while place + len(waiting) < tensor.stop:
                        waiting += (chunk := next(chunks))
                        bar.update((done + len(chunk)) // _MEGABYTE - done // _MEGABYTE)
                        done += len(chunk)
                    yield tensor, bytes(waiting[tensor.start - place : tensor.stop - place])
                    del waiting[: tensor.stop - place]
                    place = tensor.stop
