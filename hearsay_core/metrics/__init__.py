"""Detection metrics, their intervals, and the linear models that calibrate scores.

Everything here works on plain arrays. A higher score means more likely synthetic, and a clip is
flagged when its score is above the threshold. A false alarm is real speech flagged; a miss is
synthetic speech passed. Tied scores form one threshold. Rates are fractions.
"""

from hearsay_core.metrics.bootstrap import differences, intervals, pairwise, share
from hearsay_core.metrics.clusters import resampling_units
from hearsay_core.metrics.costs import COSTS, Cost
from hearsay_core.metrics.estimate import Estimate, resolution_floor
from hearsay_core.metrics.exact import (
    act_dcf,
    auc,
    best_threshold,
    cllr,
    det_curve,
    eer,
    mdr_at_far,
    min_dcf,
    summary,
    threshold_at_far,
)
from hearsay_core.metrics.simulation import coverage
from hearsay_core.metrics.verification import Stakes, Tandem, min_adcf, min_tdcf

__all__ = [
    "COSTS",
    "Cost",
    "Estimate",
    "Stakes",
    "Tandem",
    "act_dcf",
    "auc",
    "best_threshold",
    "cllr",
    "coverage",
    "det_curve",
    "differences",
    "eer",
    "intervals",
    "mdr_at_far",
    "min_adcf",
    "min_dcf",
    "min_tdcf",
    "pairwise",
    "resampling_units",
    "resolution_floor",
    "share",
    "summary",
    "threshold_at_far",
]
