"""The shapes of a channel's plot, in seconds across and log-likelihood ratios up."""

import math
from typing import NamedTuple

import numpy as np

from hearsay_core.scoring.decision import Decision
from hearsay_core.scoring.passages import own_parts
from hearsay_core.scoring.scorer import Scorer

REACH = 8
"""Every plot has this scale, so that two can be compared. A higher bar is cut off."""
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
_MOST_TICKS = 6


class Timeline(NamedTuple):
    """SVG paths of the bars above and below 0."""

    up: str
    down: str
    reach: int = REACH


def timeline(decision: Decision, scorer: Scorer) -> Timeline:
    """Draw a bar a window. Where windows overlap, each gets the part nearest to its middle."""
    windows = sorted([*decision.whole.windows, *decision.closer_looks], key=lambda one: one.start)
    edges = own_parts(*np.array([(one.start, one.end) for one in windows]).T)
    bars = {True: "", False: ""}
    for window, left, right in zip(windows, *edges, strict=True):
        llr = min(max(window.llr(scorer), -REACH), REACH)
        bars[llr > 0] += f"M{left:.2f} 0V{-llr:.2f}H{right:.2f}V0"
    return Timeline(bars[True], bars[False])


def ticks(seconds: float) -> dict[str, float]:
    """Return round times, each with its place as a percentage of the width.

    >>> ticks(80)
    {'0:00': 0.0, '0:15': 18.75, '0:30': 37.5, '0:45': 56.25, '1:00': 75.0}
    """
    step = next((one for one in _TICK_SECONDS if seconds / one <= _MOST_TICKS), _TICK_SECONDS[-1])
    times = range(0, math.ceil(0.9 * seconds), step)  # A label needs room to its right.
    return {f"{time // 60}:{time % 60:02}": round(100 * time / seconds, 2) for time in times}
