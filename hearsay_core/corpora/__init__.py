"""Corpus readers: one module a kind, each with a `Corpus` subclass named by its ``KIND``."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import pandas as pd

from hearsay_core.errors import HearsayError
from hearsay_core.settings import Settings


class CorpusAbsentError(HearsayError):
    """The corpus is not on this machine. The message says where to get it and what to set."""


@dataclass(frozen=True)
class Listing:
    """A corpus's clips, and what a reader of the report should know about them.

    ``clips`` has a row a clip and only text columns, with ``""`` for what is unknown:

    - ``id``: unique in the corpus, and the same on any machine.
    - ``path``: absolute. The file may be missing: the inventory names and counts it.
    - ``label``: ``real``, ``fake``, or empty in an unlabeled set.
    - ``generator``, ``family``: the system and its lineage; empty for real clips.
    - ``speaker``: the voice, real or imitated.
    - ``group``: for real clips, the unit to keep on one side of a split.
    - ``subset``: the corpus's own partition, such as ``train``.

    Further columns (``codec``, ``language``, ``source``...) are kept for breakdowns.
    """

    clips: pd.DataFrame
    notes: list[str] = field(default_factory=list)


class Corpus(Settings):
    """Where a corpus is, and how to list it."""

    PINNED: ClassVar[bool] = False
    """Whether its manifests hold a digest of every file, so that only they need be compared."""

    kind: str
    """The reader: a module of ``hearsay_core.corpora``."""

    @abstractmethod
    def read(self, folder: Path) -> Listing:
        """List the clips. Relative paths in the settings start at ``folder``, the study's own."""

    def must_download(self, folder: Path) -> bool:
        """Say whether `read` would fetch audio."""
        return False

    def manifests(self, folder: Path) -> list[Path]:
        """Name the files, kept with the study, whose change outdates its published results."""
        return []
