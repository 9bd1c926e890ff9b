"""Misses at any false-alarm rate, with intervals: for samples too small to resolve 1%."""

import numpy as np
from numpy.typing import ArrayLike

from hearsay_core.metrics.bootstrap import _caveats, _class_clusters, _resample, _running
from hearsay_core.metrics.curves import Curves, Ranking, by_class
from hearsay_core.metrics.estimate import Estimate, around, estimate

_DRAWS = 1000


def misses(
    scores: ArrayLike, is_fake: ArrayLike, clusters: ArrayLike, far: float, seed: int = 0
) -> Estimate:
    """Return the miss rate at a false-alarm rate. Each resample sets its own threshold."""
    rates = _resampled(scores, is_fake, clusters, far, seed)
    reach, note = _caveats(*_class_clusters(is_fake, clusters))
    return estimate(rates, reach, 1 / np.count_nonzero(is_fake), 1, note)


def misses_gap(
    a: ArrayLike, b: ArrayLike, is_fake: ArrayLike, clusters: ArrayLike, far: float, seed: int = 0
) -> Estimate:
    """Return the miss rate of the scores a less that of b. One seed draws both alike."""
    of_a, of_b = (_resampled(scores, is_fake, clusters, far, seed) for scores in (a, b))
    reach, note = _caveats(*_class_clusters(is_fake, clusters))
    low, high = around(of_a - of_b, reach).clip(-1, 1).tolist()
    return Estimate(float(of_a[0] - of_b[0]), low, high, "noise" if low <= 0 <= high else note)


def _resampled(
    scores: ArrayLike, is_fake: ArrayLike, clusters: ArrayLike, far: float, seed: int
) -> np.ndarray:
    sides, classes = by_class(scores, is_fake), _class_clusters(is_fake, clusters)
    ranking = Ranking.of(*sides)
    orders = [one.of_clip[side.argsort()] for one, side in zip(classes, sides, strict=True)]

    def measure(*picked: np.ndarray) -> dict[str, np.ndarray]:
        return {"misses": Curves(ranking, *map(_running, picked, orders)).mdr_at_far(far)}

    return _resample(measure, *classes, _DRAWS, seed)["misses"]
