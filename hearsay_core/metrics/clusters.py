"""The units that a bootstrap resamples: generator families and groups of real speech."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hearsay_core.errors import HearsayError
from hearsay_core.metrics.notes import join_notes

FEW_CLUSTERS = 10
REAL_UNIT, FAKE_UNIT = "group", "generator family"
"""What notes call a cluster of each class."""


def resampling_units(is_fake: ArrayLike, family: ArrayLike, group: ArrayLike) -> np.ndarray:
    """Name the unit that each clip is held out and resampled with.

    Parameters
    ----------
    is_fake : array of bool, shape (clips,)
        True for synthetic speech.
    family, group : array of str, shape (clips,)
        A synthetic clip's unit is its generator family, and a real clip's is its group.
        An empty string means that it is not known.

    Returns
    -------
    array of str, shape (clips,)
        Where only some clips of a class have a name, the others are one unit, "unknown", since
        they may be one voice. Where none has, all are "" and are resampled singly.

    Examples
    --------
    >>> resampling_units([True, True, False], ["vits", "", ""], ["", "", ""]).tolist()
    ['vits', 'unknown', '']
    """
    labels = np.asarray(is_fake, dtype=bool)
    units = np.where(labels, np.asarray(family, dtype=object), np.asarray(group, dtype=object))
    named = units != ""
    for in_class in (labels, ~labels):
        if named[in_class].any():
            units[in_class & ~named] = "unknown"
    return units


def cluster_numbers(clusters: ArrayLike | None, clips: int) -> np.ndarray:
    """Number the clips' clusters in the order of their names; -1 stands for "", None or NaN."""
    if clusters is None:
        return np.full(clips, -1)
    given = clusters if isinstance(clusters, pd.Series) else np.asarray(clusters, dtype=object)
    if given.shape != (clips,):
        raise HearsayError(f"There are {clips} clips and {given.size} cluster names.")
    codes, names = pd.factorize(given)
    known = (name for name in names if str(name) not in ("", "None", "nan", "<NA>"))
    numbers = {name: number for number, name in enumerate(sorted(known, key=str))}
    return np.array([*(numbers.get(name, -1) for name in names), -1])[codes]


@dataclass(frozen=True)
class Clusters:
    """One class's clusters: ``of_clip`` is each clip's cluster, ``sizes`` their clip counts."""

    of_clip: np.ndarray
    sizes: np.ndarray
    note: str

    @classmethod
    def of(
        cls,
        numbers: np.ndarray,
        clips: str = "clips",
        unit: str = "cluster",
        voices: np.ndarray | None = None,
    ) -> Self:
        """Group clips by their `cluster_numbers`, or by voice if that gives under two clusters.

        ``clips`` and ``unit`` are what the note calls the clips and a cluster.
        """
        named = numbers >= 0
        is_used = np.bincount(numbers[named]) > 0
        distinct, of_named = np.flatnonzero(is_used), (is_used.cumsum() - 1)[numbers[named]]
        if len(distinct) < 2:
            cause = f"one {unit}" if len(distinct) else f"no {unit} known"
            if voices is not None and np.count_nonzero(np.bincount(voices[voices >= 0])) > 1:
                by_voice = cls.of(voices, clips, "voice")
                note = join_notes(f"{cause}, so voices are resampled", by_voice.note)
                return replace(by_voice, note=note)
            alone = np.arange(len(numbers))
            return cls(alone, np.ones_like(alone), f"{cause}, so {clips} are resampled singly")
        of_clip = len(distinct) + np.cumsum(~named) - 1  # A clip with no cluster stands alone.
        of_clip[named] = of_named
        sizes = np.bincount(of_clip)
        note = ""
        if len(sizes) < FEW_CLUSTERS:
            note = f"few clusters: the {clips} fall into only {len(sizes)}, by {unit}"
        elif not named.all():
            note = f"{(~named).sum()} {clips} have no {unit} and are resampled singly"
        return cls(of_clip, sizes, note)

    @property
    def effective(self) -> float:
        """How many equal clusters these are worth (Kish's effective sample size)."""
        return float(self.sizes.sum() ** 2 / (self.sizes**2).sum())

    def draw(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        """Return how often each cluster is picked (columns) in each resample (rows)."""
        count = len(self.sizes)
        picks = rng.integers(count, size=(draws, count)) + count * np.arange(draws)[:, None]
        return np.bincount(picks.ravel(), minlength=picks.size).reshape(draws, count)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Add up the clips' values by cluster."""
        return np.bincount(self.of_clip, weights=values)

    def mean(self, totals: np.ndarray, picked: np.ndarray) -> np.ndarray:
        """Return the mean over clips in each resample, from the clusters' `totals`."""
        return (picked @ totals) / (picked @ self.sizes)
