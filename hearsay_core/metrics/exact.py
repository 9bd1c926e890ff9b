"""The metrics of one sample, counted exactly: no interpolation and no convex hull."""

import numpy as np
from numpy.typing import ArrayLike

from hearsay_core.metrics.costs import COSTS, Cost, Costs
from hearsay_core.metrics.curves import Curves, by_class, false_alarms_allowed, finite_scores


def det_curve(scores: ArrayLike, is_fake: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return false-alarm rates, miss rates and their thresholds: -inf, then each distinct score."""
    curves = Curves.of(scores, is_fake)
    false_alarms, misses = curves.rates(slice(None))
    return false_alarms[0], misses[0], curves.ranking.thresholds


def eer(scores: ArrayLike, is_fake: ArrayLike) -> float:
    """Return the mean of the false-alarm and miss rates at the threshold where they are closest.

    >>> eer([0, 0, 0], [False, True, True])
    0.5
    """
    return Curves.of(scores, is_fake).eer().item()


def auc(scores: ArrayLike, is_fake: ArrayLike) -> float:
    """Return the chance that a synthetic clip outscores a real one; a tie counts half."""
    return Curves.of(scores, is_fake).auc().item()


def mdr_at_far(scores: ArrayLike, is_fake: ArrayLike, far: float = 0.01) -> float:
    """Return the lowest miss rate among thresholds whose false-alarm rate is at most ``far``."""
    return Curves.of(scores, is_fake).mdr_at_far(far).item()


def min_dcf(scores: ArrayLike, is_fake: ArrayLike, cost: Cost) -> float:
    """Return the normalised cost at the threshold that is best in hindsight. It is at most 1."""
    return Curves.of(scores, is_fake).min_dcf(cost).item()


def act_dcf(scores: ArrayLike, is_fake: ArrayLike, cost: Cost) -> float:
    """Return the normalised cost of trusting the scores as natural-log likelihood ratios."""
    return Curves.of(scores, is_fake).act_dcf(cost).item()


def bits_lost(wrongness: np.ndarray) -> np.ndarray:
    """Return log2(1 + e^x) without overflow: x is a real clip's score, or minus a fake's."""
    return (np.maximum(wrongness, 0) + np.log1p(np.exp(-np.abs(wrongness)))) / np.log(2)


def _cllr(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    return (bits_lost(real).mean(keepdims=True) + bits_lost(-fake).mean(keepdims=True)) / 2


def cllr(scores: ArrayLike, is_fake: ArrayLike) -> float:
    """Return the log-likelihood-ratio cost in bits. Answering 0 to everything costs 1.

    >>> cllr([0, 0], [False, True])
    1.0
    """
    return _cllr(*by_class(scores, is_fake)).item()


def summary(scores: ArrayLike, is_fake: ArrayLike, costs: Costs = COSTS) -> dict[str, float]:
    """Return eer, mdr_at_far_1pct, cllr, and min_dcf_<name> and act_dcf_<name> for each cost."""
    curves = Curves.of(scores, is_fake)
    values = curves.summary(_cllr(curves.ranking.real, curves.ranking.fake), costs)
    return {name: value.item() for name, value in values.items()}


def best_threshold(scores: ArrayLike, is_fake: ArrayLike, cost: Cost) -> float:
    """Return a finite threshold that attains `min_dcf`, midway between two scores if it can be.

    >>> best_threshold([0, 1, 2, 3], [False, False, True, True], COSTS["brief"])
    1.5
    """
    curves = Curves.of(scores, is_fake)
    corners, thresholds = curves.ranking.corners, curves.ranking.thresholds
    cut = corners[curves.dcf(corners, cost).argmin()]
    if cut == len(thresholds) - 1:
        return float(thresholds[cut])
    passed, flagged = thresholds[cut : cut + 2]
    middle = flagged - 1 if cut == 0 else passed / 2 + flagged / 2
    return float(min(middle, np.nextafter(flagged, -np.inf)))  # Rounding may land on `flagged`.


def threshold_at_far(real_scores: ArrayLike, far: float) -> float:
    """Return the lowest threshold that flags at most the share ``far`` of real clips.

    >>> threshold_at_far([1, 2, 3, 4], far=0.25)
    3.0
    """
    descending = np.sort(finite_scores(real_scores))[::-1]
    return float(descending[false_alarms_allowed(len(descending), far)])
