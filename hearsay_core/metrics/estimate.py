"""From bootstrap draws to a 95% interval that admits what a small sample cannot show."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from hearsay_core.metrics.costs import COSTS, Costs
from hearsay_core.metrics.curves import both_classes

TAIL = 0.025
# An error that is expected this many times still fails to turn up in one sample out of 40.
UNSEEN_ERRORS = -math.log(TAIL)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, and what a reader should know before trusting it."""

    value: float
    low: float
    high: float
    note: str = ""


def resolution_floor(is_fake: ArrayLike, costs: Costs = COSTS) -> dict[str, float]:
    """Return, by metric, the gap that one more error in each class makes on this split.

    A smaller gap comes down to a clip or two. For Cllr an error is one bit, and for AUC a clip
    moved halfway through the other class.

    >>> resolution_floor([False] * 4 + [True] * 8)["eer"]
    0.1875
    """
    labels = both_classes(is_fake)
    real, fake = 1 / int((~labels).sum()), 1 / int(labels.sum())
    floors = dict.fromkeys(("eer", "cllr", "auc"), (real + fake) / 2) | {"mdr_at_far_1pct": fake}
    for name, cost in costs.items():
        step = cost.weights[0] * real + cost.weights[1] * fake
        floors |= {f"min_dcf_{name}": step, f"act_dcf_{name}": step}
    return floors


def ceilings(costs: Costs) -> dict[str, float]:
    """Return the highest value of each metric that can exceed 1."""
    return {"cllr": math.inf} | {
        f"act_dcf_{name}": sum(cost.weights) for name, cost in costs.items()
    }


def student_quantile(freedom: float) -> float:
    """Return the 97.5% point of Student's t.

    With t = sqrt(freedom) tan(angle), the angle's density is cos(angle)^(freedom - 1).

    >>> round(student_quantile(4), 2)
    2.78
    """
    angles = np.linspace(0, min(np.pi / 2, 10 / math.sqrt(freedom)), 1000)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)
    mass = np.append(0, np.cumsum(density)) / density.sum()
    return math.sqrt(freedom) * math.tan(np.interp(1 - 2 * TAIL, mass, angles))


def widening(clusters: float) -> float:
    """Return the factor by which a percentile interval from so many clusters is too narrow.

    The bootstrap divides a variance by k, not k - 1, and acts as if it were known, which calls
    for the normal quantile where Student's is due.
    """
    count = max(clusters, 2)
    normal = NormalDist().inv_cdf(1 - TAIL)
    return math.sqrt(count / (count - 1)) * student_quantile(count - 1) / normal


def stretched(value: float, draws: np.ndarray, factor: float) -> np.ndarray:
    """Return the draws' percentile interval, made to hold ``value`` and stretched about it."""
    low, high = np.quantile(draws, [TAIL, 1 - TAIL])
    return value + factor * np.array([min(low - value, 0), max(high - value, 0)])


def _bounded(value: float, draws: np.ndarray, factor: float, ceiling: float) -> np.ndarray:
    """Stretch on a root scale, where a rate's spread does not shrink as it nears its bounds."""
    if math.isinf(ceiling):
        return np.maximum(stretched(math.sqrt(value), np.sqrt(draws), factor), 0) ** 2
    angles = np.arcsin(np.sqrt(np.minimum(np.append(value, draws) / ceiling, 1)))
    return ceiling * np.sin(stretched(angles[0], angles[1:], factor).clip(0, np.pi / 2)) ** 2


def estimate(
    value: float, draws: np.ndarray, factor: float, floor: float, ceiling: float, note: str
) -> Estimate:
    """Give a metric that lies between 0 and ``ceiling`` its interval."""
    low, high = _bounded(value, draws, factor, ceiling)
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


def join_notes(*notes: str) -> str:
    """Join the notes that say something."""
    return "; ".join(filter(None, notes))
