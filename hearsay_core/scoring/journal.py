"""Keep each window's scores on disk until the run ends, so that a killed run can resume."""

import json
import os
import threading
import time
from collections import UserDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from hearsay_core import store
from hearsay_core.scoring.model import Model
from hearsay_core.scoring.readings import Reading, Readings

_KEPT_SECONDS = 7 * 24 * 3600


def folder() -> Path:
    """Return where unfinished runs are kept."""
    return platformdirs.user_cache_path("hearsay") / "unfinished"


@contextmanager
def resumed(model: Model, paths: Sequence[Path]) -> Iterator[Readings]:
    """Yield what a run of this model on these paths has scored. It holds no names and no audio."""
    file = (
        folder()
        / f"{store.key(_model_key(model), [ascii(os.path.realpath(p)) for p in paths])}.jsonl"
    )
    # With a read-only home a run still works, though it cannot resume.
    with suppress(OSError):
        folder().mkdir(0o700, parents=True, exist_ok=True)
        for other in folder().iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    yield Journal(file)
    with suppress(OSError):
        file.unlink()


def kept(model: Model, place: Path) -> Readings:
    """Return a model's readings in a folder, where new ones stay too."""
    place.mkdir(parents=True, exist_ok=True)
    return Journal(place / f"{_model_key(model)}.jsonl")


class Journal(UserDict[str, Reading]):
    """Entries that are added to a file as they come, and read back from it."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file, self._writing = file, threading.Lock()
        with suppress(OSError):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A kill may cut a line short.
                    self.data.update(json.loads(line))

    def __setitem__(self, key: str, reading: Reading) -> None:
        self.add({key: reading})

    def add(self, entries: dict[str, Reading]) -> None:
        """Keep several at once."""
        self.data.update(entries)
        with self._writing, suppress(OSError), self._file.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(entries))


def _model_key(model: Model) -> str:
    members = model.members.values()
    learned = [model.fitted, *({**one.weights, "line": one.calibration} for one in members)]
    arrays = [{name: store.samples_key(part[name]) for name in part} for part in learned]
    code = [one.detector.versions() for one in members]
    return store.key(model.fingerprint, arrays, code)
