"""Resample a large set of clips at a cost that does not grow with it.

A draw serves only to estimate a standard error. So it is measured at a few thousand thresholds
that lie closer together than any rate can be known, and on a few hundred groups of clusters. The
sample's own figures are always counted exactly.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hearsay_core.metrics.clusters import Clusters

LEAST_CLIPS = 20_000
"""Smaller samples are resampled clip by clip."""
_MOST_CLUSTERS = 500
_STANDARD_ERRORS_A_STEP = 0.5


def merged(clusters: Clusters) -> Clusters:
    """Deal very many clusters at random into fewer, which leaves a mean's variance as it was."""
    count = len(clusters.sizes)
    if count <= _MOST_CLUSTERS:
        return clusters
    of_clip = (np.random.default_rng(0).permutation(count) % _MOST_CLUSTERS)[clusters.of_clip]
    return replace(clusters, of_clip=of_clip, sizes=np.bincount(of_clip))


def thresholds(classes: Sequence[np.ndarray], kept: Iterable[float] = ()) -> np.ndarray:
    """Pick scores between which no class's rate moves by over half its standard error."""
    picked = [np.array(list(kept), float)]
    for scores in classes:
        # On the arcsine scale a rate's standard error is 1 / (2 sqrt(n)) everywhere.
        steps = int(np.pi * np.sqrt(len(scores)) / _STANDARD_ERRORS_A_STEP)
        ranks = np.square(np.sin(np.linspace(0, np.pi / 2, steps + 1))) * (len(scores) - 1)
        picked.append(np.sort(scores)[ranks.round().astype(int)])
    return np.unique(np.concatenate(picked))


class Counts:
    """How many of each cluster's clips lie at or just under each threshold that any does."""

    def __init__(self, scores: np.ndarray, clusters: Clusters, edges: np.ndarray) -> None:
        order = scores.argsort()
        passed = np.searchsorted(scores[order], edges, side="right")
        sizes = np.diff(passed, prepend=0)
        self.scores = edges[sizes > 0]
        width = len(self.scores)
        cells = clusters.of_clip[order] * width + np.arange(width).repeat(sizes[sizes > 0])
        table = np.bincount(cells, minlength=len(clusters.sizes) * width)
        self._table = table.reshape(-1, width).astype(np.float32)

    def running(self, picked: np.ndarray) -> np.ndarray:
        """Count, for each draw and each i, the picked clips under the i lowest `scores`."""
        running = np.zeros((len(picked), len(self.scores) + 1), np.int32)
        weights = (picked.astype(np.float32) @ self._table).astype(np.int32)
        np.cumsum(weights, axis=1, dtype=np.int32, out=running[:, 1:])
        return running
