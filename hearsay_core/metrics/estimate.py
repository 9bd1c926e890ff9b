"""From bootstrap draws to a 95% interval that admits what a small sample cannot show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from hearsay_core.metrics.costs import COSTS, Costs
from hearsay_core.metrics.curves import STANDARD_FAR, both_classes, mdr_name
from hearsay_core.metrics.notes import join_notes

TAIL = 0.025
# An error that is expected this many times still fails to turn up in one sample out of 40.
UNSEEN_ERRORS = -math.log(TAIL)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval.

    Attributes
    ----------
    value : float
        The figure on the sample itself.
    low, high : float
        The ends of the interval.
    note : str
        What a reader should know before trusting it, such as that the clusters are few.
    """

    value: float
    low: float
    high: float
    note: str = ""


def resolution_floor(
    is_fake: ArrayLike, costs: Costs = COSTS, fars: Sequence[float] = (STANDARD_FAR,)
) -> dict[str, float]:
    """Return the gap that one more error in each class makes to each metric.

    A smaller gap comes down to a clip or two. For Cllr an error is one bit, and for AUC a clip
    moved halfway through the other class.

    Parameters
    ----------
    is_fake, costs, fars
        As in `intervals`.

    Returns
    -------
    dict of str to float
        By the names that `intervals` uses.

    Examples
    --------
    >>> resolution_floor([False] * 4 + [True] * 8)["eer"]
    0.1875
    """
    labels = both_classes(is_fake)
    real, fake = 1 / int((~labels).sum()), 1 / int(labels.sum())
    floors = dict.fromkeys(("eer", "cllr", "auc"), (real + fake) / 2)
    floors |= {mdr_name(far): fake for far in fars}
    for name, cost in costs.items():
        step = cost.weights[0] * real + cost.weights[1] * fake
        floors |= {f"min_dcf_{name}": step, f"act_dcf_{name}": step}
    return floors


def ceilings(costs: Costs) -> dict[str, float]:
    """Return the highest value of each metric that can exceed 1."""
    return {"cllr": math.inf} | {
        f"act_dcf_{name}": sum(cost.weights) for name, cost in costs.items()
    }


def standard_errors(clusters: float, comparisons: int = 1) -> float:
    """Return how many bootstrap standard errors a 95% interval reaches to either side.

    The bootstrap divides a variance by k where k - 1 is due, and a variance estimated from k
    clusters calls for Student's quantile. With many clusters this is the usual 1.96. The
    intervals of several ``comparisons`` share the 5% (Bonferroni).

    >>> round(standard_errors(5), 2), round(standard_errors(10_000), 2)
    (3.1, 1.96)
    """
    count = max(clusters, 2)
    return math.sqrt(count / (count - 1)) * float(stdtrit(count - 1, 1 - TAIL / comparisons))


def around(values: np.ndarray, reach: float) -> np.ndarray:
    """Return the ends of the interval around ``values[0]``, whose draws are ``values[1:]``."""
    return values[0] + reach * values[1:].std(ddof=1) * np.array([-1, 1])


def _bounded(values: np.ndarray, reach: float, floor: float, ceiling: float) -> np.ndarray:
    """Build the interval on a scale where the spread does not shrink near a bound.

    That is the log odds, kept finite by half an error at each end; without a ceiling, the root.
    """
    if math.isinf(ceiling):
        return np.maximum(around(np.sqrt(values), reach), 0) ** 2
    log_odds = np.log((values + floor / 2) / (ceiling - values + floor / 2))
    return (ceiling + (ceiling + floor) * np.tanh(around(log_odds, reach) / 2)) / 2


def estimate(values: np.ndarray, reach: float, floor: float, ceiling: float, note: str) -> Estimate:
    """Give a metric between 0 and ``ceiling`` its interval, from its value and then its draws."""
    value = float(values[0])
    low, high = _bounded(values, reach, floor, ceiling)
    if value in (0, ceiling) or math.isclose(low, high, abs_tol=1e-12):
        # Resampling cannot produce an error that the sample does not hold.
        low, high = (
            min(low, value - UNSEEN_ERRORS * floor),
            max(high, value + UNSEEN_ERRORS * floor),
        )
        note = join_notes("unresolved: at the limit of what these clips can show", note)
    return Estimate(
        value, float(np.clip(low, 0, value)), float(max(min(high, ceiling), value)), note
    )
