"""Metrics with 95% intervals, from resampling whole clusters within each class.

Clips of one generator family, or of one group of real speech, succeed and fail together.
Resampling them one by one would count them as independent evidence.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from hearsay_core.metrics import thinning
from hearsay_core.metrics.clusters import FAKE_UNIT, REAL_UNIT, Clusters, cluster_numbers
from hearsay_core.metrics.costs import COSTS, Costs
from hearsay_core.metrics.curves import (
    STANDARD_FAR,
    Curves,
    Ranking,
    booleans,
    both_classes,
    by_class,
    false_alarms_allowed,
    mdr_name,
)
from hearsay_core.metrics.estimate import Estimate, around, ceilings, estimate, resolution_floor
from hearsay_core.metrics.exact import bits_lost
from hearsay_core.metrics.notes import NOT_SIGNIFICANT, join_notes
from hearsay_core.metrics.resampling import DRAWS, Drawn, reach_and_note, resample, resample_means

_Counter = Callable[[np.ndarray], np.ndarray]
"""From how often each cluster was picked, to one class's running totals in `Curves`."""


def intervals(
    scores: ArrayLike,
    is_fake: ArrayLike,
    clusters: ArrayLike | None,
    costs: Costs = COSTS,
    draws: int = DRAWS,
    seed: int = 0,
    voices: ArrayLike | None = None,
    fars: Sequence[float] = (STANDARD_FAR,),
) -> dict[str, Estimate]:
    """Measure a detector, with a 95% interval around every metric.

    Parameters
    ----------
    scores : array of float, shape (clips,)
        Higher means synthetic. Cllr and actual DCF read them as natural-log likelihood ratios.
    is_fake : array of bool, shape (clips,)
        True for synthetic speech. Both classes must be there.
    clusters : array of str, shape (clips,), or None
        What is resampled whole, as `resampling_units` names it. Clips without a name are
        resampled singly.
    costs : mapping of str to Cost
        The costs for which minimum and actual DCF are given.
    draws, seed : int
        The number of bootstrap draws, at least 40, and their seed.
    voices : array of str, shape (clips,), optional
        Each clip's speaker. A class with fewer than two clusters is resampled by these.
    fars : sequence of float
        The false-alarm rates at which the miss rate is given: 0.1 gives ``mdr_at_far_10pct``.

    Returns
    -------
    dict of str to Estimate
        The metrics of `summary`, and ``auc``.

    Examples
    --------
    >>> found = intervals([-2, 1, -1, 2], [False, False, True, True], ["a", "b", "x", "y"])
    >>> found["auc"].value
    0.75
    """
    classes = _class_clusters(is_fake, clusters, voices)
    drawn = _drawn(scores, is_fake, classes, costs, fars, draws, seed)
    reach, note = reach_and_note(classes)
    floors, highest = resolution_floor(is_fake, costs, fars), ceilings(costs)
    found = {
        name: estimate(values, reach, floors[name], highest.get(name, 1), note)
        for name, values in drawn.items()
    }
    real_clips = len(classes[0].of_clip)
    for far in fars:
        if far > 0 and false_alarms_allowed(real_clips, far) == 0:
            # The threshold for this rate may well lie above every real score in the sample.
            needed = math.ceil(1 / far)
            cause = f"unresolved: {far * 100:g}% false alarms takes {needed} real clips to measure"
            name = mdr_name(far)
            found[name] = replace(found[name], high=1.0, note=join_notes(cause, note))
    return found


def differences(
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    is_fake: ArrayLike,
    clusters: ArrayLike | None,
    costs: Costs = COSTS,
    draws: int = DRAWS,
    seed: int = 0,
    voices: ArrayLike | None = None,
    fars: Sequence[float] = (STANDARD_FAR,),
) -> dict[str, Estimate]:
    """Compare two detectors on the same clips, measuring both on the same resamples.

    Parameters
    ----------
    scores_a, scores_b : array of float, shape (clips,)
        The two detectors' scores, in the same order of clips.
    is_fake, clusters, costs, draws, seed, voices, fars
        As in `intervals`.

    Returns
    -------
    dict of str to Estimate
        Each metric of a less that of b. The note is exactly "noise" where the gap is not
        significant: its interval holds 0, or it is under `resolution_floor`.

    Examples
    --------
    >>> gap = differences([0, 1, 2, 3], [0, 2, 1, 3], [False, False, True, True], None)["auc"]
    >>> gap.value, gap.note
    (0.25, 'noise')
    """
    pair = {"a": scores_a, "b": scores_b}
    return pairwise(pair, is_fake, clusters, costs, draws, seed, voices, fars)["a", "b"]


def pairwise(
    scores: Mapping[str, ArrayLike],
    is_fake: ArrayLike,
    clusters: ArrayLike | None,
    costs: Costs = COSTS,
    draws: int = DRAWS,
    seed: int = 0,
    voices: ArrayLike | None = None,
    fars: Sequence[float] = (STANDARD_FAR,),
) -> dict[tuple[str, str], dict[str, Estimate]]:
    """Give the `differences` of every pair of detectors, corrected for the number of pairs.

    The intervals are widened so that, for one metric, all hold at once with 95% confidence
    (Bonferroni).

    Parameters
    ----------
    scores : mapping of str to array of float, shape (clips,)
        Each detector's scores, in the same order of clips.
    is_fake, clusters, costs, draws, seed, voices, fars
        As in `intervals`.

    Examples
    --------
    >>> list(pairwise(dict.fromkeys("abc", [0, 1]), [False, True], None))
    [('a', 'b'), ('a', 'c'), ('b', 'c')]
    """
    classes = _class_clusters(is_fake, clusters, voices)
    # The same seed gives every detector the same resamples.
    drawn = {
        name: _drawn(own, is_fake, classes, costs, fars, draws, seed)
        for name, own in scores.items()
    }
    pairs = list(combinations(scores, 2))
    reach, note = reach_and_note(classes, max(1, len(pairs)))
    floors, highest = resolution_floor(is_fake, costs, fars), ceilings(costs)

    def difference(name: str, values: np.ndarray) -> Estimate:
        gap, limit = float(values[0]), highest.get(name, 1)
        low, high = around(values, reach).clip(-limit, limit).tolist()
        not_significant = low <= 0 <= high or abs(gap) < floors[name]
        return Estimate(gap, low, high, NOT_SIGNIFICANT if not_significant else note)

    return {
        (a, b): {name: difference(name, drawn[a][name] - drawn[b][name]) for name in drawn[a]}
        for a, b in pairs
    }


def share(
    flags: ArrayLike,
    clusters: ArrayLike | None,
    draws: int = DRAWS,
    seed: int = 0,
    voices: ArrayLike | None = None,
    unit: str = "cluster",
) -> Estimate:
    """Return the share of true flags, such as one generator's misses, with a 95% interval.

    Parameters
    ----------
    flags : array of bool, shape (clips,)
        What is counted.
    clusters, draws, seed, voices
        As in `intervals`.
    unit : str
        What the estimate's note calls a cluster.

    Examples
    --------
    >>> share([True, False, False, False], ["a", "a", "b", "b"]).value
    0.25
    """
    flagged = booleans(flags)
    sample = Clusters.of(
        cluster_numbers(clusters, len(flagged)),
        unit=unit,
        voices=cluster_numbers(voices, len(flagged)),
    )
    if len(flagged) >= thinning.LEAST_CLIPS:
        sample = thinning.merged(sample)
    [shares] = resample_means([flagged], [sample], draws, seed)
    reach, note = reach_and_note([sample])
    return estimate(shares, reach, 1 / len(flagged), 1, note)


def _class_clusters(
    is_fake: ArrayLike, clusters: ArrayLike | None, voices: ArrayLike | None
) -> tuple[Clusters, Clusters]:
    """Return the clusters of the real clips, and those of the synthetic ones."""
    fake = both_classes(is_fake)
    numbers, of_voices = cluster_numbers(clusters, len(fake)), cluster_numbers(voices, len(fake))
    real = Clusters.of(numbers[~fake], "real clips", REAL_UNIT, of_voices[~fake])
    synthetic = Clusters.of(numbers[fake], "synthetic clips", FAKE_UNIT, of_voices[fake])
    if len(fake) < thinning.LEAST_CLIPS:
        return real, synthetic
    return thinning.merged(real), thinning.merged(synthetic)


def _drawn(
    scores: ArrayLike,
    is_fake: ArrayLike,
    classes: tuple[Clusters, Clusters],
    costs: Costs,
    fars: Sequence[float],
    draws: int,
    seed: int,
) -> Drawn:
    """Return each metric on the sample, followed by its value in each draw."""
    real, fake = classes
    sides = real_scores, fake_scores = by_class(scores, is_fake)
    real_bits, fake_bits = real.totals(bits_lost(real_scores)), fake.totals(bits_lost(-fake_scores))

    def measure(ranking: Ranking, counters: Sequence[_Counter], *picked: np.ndarray) -> Drawn:
        curves = Curves(ranking, counters[0](picked[0]), counters[1](picked[1]))
        cllr = (real.mean(real_bits, picked[0]) + fake.mean(fake_bits, picked[1])) / 2
        return curves.summary(cllr, costs, fars) | {"auc": curves.auc()}

    pairs = list(zip(sides, classes, strict=True))
    by_clip = [
        partial(_running, cluster_by_rank=own.of_clip[side.argsort()]) for side, own in pairs
    ]
    exact, clips = partial(measure, Ranking.of(*sides), by_clip), sum(map(len, sides))
    if clips < thinning.LEAST_CLIPS:
        return resample(exact, classes, draws, seed, clips)
    own_values = exact(*(np.ones_like(own.sizes)[None] for own in classes))
    edges = thinning.thresholds(sides, kept=[cost.threshold for cost in costs.values()])
    counts = [thinning.Counts(side, own, edges) for side, own in pairs]
    ranking = Ranking.of(counts[0].scores, counts[1].scores)
    thinned = partial(measure, ranking, [one.running for one in counts])
    drawn = resample(thinned, classes, draws, seed, 2 * len(edges))
    return {name: np.append(own_values[name], values[1:]) for name, values in drawn.items()}


def _running(picked: np.ndarray, cluster_by_rank: np.ndarray) -> np.ndarray:
    """Count, for each draw and each i, how often the i lowest-scoring clips were picked."""
    running = np.zeros((len(picked), len(cluster_by_rank) + 1), np.int32)
    weights = picked.astype(np.int32).take(cluster_by_rank, axis=1)
    np.cumsum(weights, axis=1, dtype=np.int32, out=running[:, 1:])
    return running
