"""Find the passages that stand out of a channel's windows, so that length alone raises no score.

One voice's windows share an offset, so they are averaged and never summed. Around it they are taken
to scatter by ``spread``. The mean of k windows out of n then differs from the whole's by
spread * sqrt(1/k - 1/n), and that of the best run by up to sqrt(2 ln n) times as much. That is
what chance can do.
"""

from typing import NamedTuple

import numpy as np

from hearsay_core.audio.sounds import runs

PASSAGES_VERSION = 1
"""Raised when the same windows would give another verdict."""
_RUN_GROWTH = 1.25
_MOST_PASSAGES = 20
_SUSPECT_LLR = 0.0
_EDGE_LLR = 1.0
_WINDOWS_A_SUSPECT, _LEAST_SUSPECTS = 20, 3
_STANDING_OUT = 0.55
"""A run stands out if it is above both 0 and the whole by this share of what chance can do."""
_ALLOWANCE = 1.2
"""So many times that is taken off its score. Both were set on calls joined from inner clips."""


class Timeline(NamedTuple):
    """Windows in order of time, which may overlap."""

    starts: np.ndarray
    ends: np.ndarray
    llrs: np.ndarray
    weights: np.ndarray


class Run(NamedTuple):
    """The windows that give a passage its score, and the seconds between which all of it lies."""

    first: int
    stop: int
    start: float
    end: float
    mean: float
    allowance: float


def suspects(llrs: np.ndarray) -> list[int]:
    """Pick, of windows that lie end to end, those at the edges of the highest runs above 0.

    >>> suspects(np.array([-3.0, 2, -3, -3, 1, 4, 5, -3]))
    [4, 6, 1]
    """
    high = [run for run in runs(llrs > _SUSPECT_LLR) if run != (0, len(llrs))]
    high.sort(key=lambda run: -llrs[slice(*run)].max())
    most = min(max(_LEAST_SUSPECTS, len(llrs) // _WINDOWS_A_SUSPECT), _MOST_PASSAGES)
    return [place for first, stop in high[:most] for place in sorted({first, stop - 1})]


def passages(timeline: Timeline, whole: float, spread: float) -> list[Run]:
    """Return the runs that stand out of a channel whose mean is ``whole``, highest first."""
    starts, ends, llrs, weights = timeline
    new = np.minimum((ends - np.append(-np.inf, ends[:-1])) / (ends - starts), 1)
    covered, count = np.cumsum(new), max(new.sum(), 1)
    sums, totals = np.append(0, np.cumsum(llrs * weights)), np.append(0, np.cumsum(weights))
    powers = np.arange(np.log(len(llrs)) / np.log(_RUN_GROWTH))
    lengths = np.unique(np.round(_RUN_GROWTH**powers)).astype(int)
    lengths = lengths[lengths < len(llrs)]
    if not len(lengths) or (llrs > _SUSPECT_LLR).all():  # The highest part of one voice is none.
        return []
    first = np.concatenate([np.arange(len(llrs) - length + 1) for length in lengths])
    stop = first + np.repeat(lengths, len(llrs) - lengths + 1)
    size = 1 + covered[stop - 1] - covered[first]
    mean = (sums[stop] - sums[first]) / (totals[stop] - totals[first])
    chance = spread * np.sqrt(2 * np.log(count) * np.maximum(1 / size - 1 / count, 0))
    allowance = _ALLOWANCE * chance
    is_open = mean - _STANDING_OUT * chance > max(whole, 0)
    found: list[Run] = []
    lefts, rights = own_parts(starts, ends)
    while is_open.any() and len(found) < _MOST_PASSAGES:
        best = np.where(is_open, mean - allowance, -np.inf).argmax()
        low, high = _grown(llrs, first[best], stop[best])
        edges = float(lefts[low]), float(rights[high - 1])
        found.append(Run(first[best], stop[best], *edges, mean[best], allowance[best]))
        is_open &= (stop <= low) | (first >= high)
    return found


def own_parts(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each window starts and ends, once overlaps are shared out between neighbours.

    >>> [edges.tolist() for edges in own_parts(np.array([0.0, 1, 6]), np.array([3.0, 4, 9]))]
    [[0.0, 2.0, 6.0], [2.0, 4.0, 9.0]]
    """
    middles = (starts[1:] + ends[:-1]) / 2
    lefts = np.append(starts[0], np.maximum(starts[1:], middles))
    return lefts, np.append(np.minimum(ends[:-1], middles), ends[-1])


def _grown(llrs: np.ndarray, first: int, stop: int) -> tuple[int, int]:
    """Extend a run over the windows to either side that lean towards synthetic too."""
    real = np.flatnonzero(llrs <= _EDGE_LLR)
    before, after = real[real < first], real[real >= stop]
    return int(before.max(initial=-1)) + 1, int(after.min(initial=len(llrs)))
