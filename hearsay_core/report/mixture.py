"""Lambda-hat: the share of some clips that come from the wild one of two references.

A classifier learns the references apart. If the clips are a mixture of the two, the share q that
it calls wild is lambda * TPR + (1 - lambda) * FPR. The checks test that "if".
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hearsay_core import metrics
from hearsay_core.metrics import Estimate, linear
from hearsay_core.metrics.clusters import Clusters, cluster_numbers
from hearsay_core.metrics.estimate import UNSEEN_ERRORS, around
from hearsay_core.metrics.resampling import DRAWS, reach_and_note, resample_means

LEAST_VOICES = 3
"""In each reference: one may be left out by a check, and another by cross-validation."""
_FOLDS = 5
_LEAST_SEPARATION = 0.2
_LEAST_AUC = 0.8
_MOST_STRAYS = 0.25
_MOST_SHIFT = 0.15
_USUAL = 0.95


@dataclass(frozen=True)
class Mixture:
    """The estimate, or else why there is none, and a row for each check that was made."""

    share: Estimate | None
    refusal: str
    checks: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class _Reading:
    """The references' logits by models that never met their voices, and other clips' calls."""

    logits: np.ndarray
    is_wild: np.ndarray
    voices: np.ndarray
    lines: list[np.ndarray]

    def called_wild(self, clips: np.ndarray) -> np.ndarray:
        # The models that gave TPR and FPR judge the clips too, so the three rates are comparable.
        return np.mean([linear.logits(line, clips) > 0 for line in self.lines], axis=0)

    @property
    def rates(self) -> tuple[float, float]:
        called = self.logits > 0
        return float(called[self.is_wild].mean()), float(called[~self.is_wild].mean())

    def share(self, clips: np.ndarray) -> float:
        return float(_unmixed(self.called_wild(clips).mean(), *self.rates).clip(0, 1))


def estimate(
    test: np.ndarray,
    tame: pd.DataFrame,
    wild: pd.DataFrame,
    controls: Mapping[str, np.ndarray],
    seed: int,
) -> Mixture:
    """Estimate the test clips' wild share. Every array and table has a row of measures a clip.

    The references are indexed by voice. ``controls`` are clips that are known not to be wild.
    """
    for name, reference in {"inner": tame, "wild": wild}.items():
        if (count := reference.index.nunique()) < LEAST_VOICES:
            needed = f"the check on unmet voices needs {LEAST_VOICES}"
            return Mixture(None, f"The {name} real clips have {count} known voice(s); {needed}.")
    both = pd.concat([tame, wild])
    inputs, voices = both.to_numpy(float), both.index.to_numpy()
    reading = _read(inputs, np.arange(len(both)) >= len(tame), voices, seed)
    checks = _checks(reading, inputs, test, controls, seed)
    if len(failed := checks.index[~checks["passed"]]):
        return Mixture(None, f"These checks failed: {'; '.join(failed)}.", checks)
    return Mixture(_with_interval(reading, test, seed), "", checks)


def _read(inputs: np.ndarray, is_wild: np.ndarray, voices: np.ndarray, seed: int) -> _Reading:
    sides = (~is_wild, is_wild)
    count = min(_FOLDS, *(len(set(voices[side])) for side in sides))
    fold, rng = np.zeros(len(inputs), int), np.random.default_rng(seed)
    for side in sides:
        numbers = cluster_numbers(voices[side], side.sum())
        fold[side] = rng.permutation(numbers.max() + 1)[numbers] % count
    logits, lines = np.zeros(len(inputs)), []
    for held in (fold == k for k in range(count)):
        labels = is_wild[~held]
        lines.append(linear.fit_logistic(inputs[~held], labels, linear.balanced(labels), c=1.0))
        logits[held] = linear.logits(lines[-1], inputs[held])
    return _Reading(logits, is_wild, voices, lines)


def _unmixed(called: ArrayLike, hits: ArrayLike, false_hits: ArrayLike) -> np.ndarray:
    separation = np.maximum(np.subtract(hits, false_hits), 1e-3)
    return np.subtract(called, false_hits) / separation


def _checks(
    reading: _Reading,
    inputs: np.ndarray,
    test: np.ndarray,
    controls: Mapping[str, np.ndarray],
    seed: int,
) -> pd.DataFrame:
    is_wild, voices, share = reading.is_wild, reading.voices, reading.share(test)
    others = is_wild | (voices != pd.Series(voices[~is_wild]).mode()[0])
    without_voice = _read(inputs[others], is_wild[others], voices[others], seed).share(test)
    strength = np.abs(np.mean(reading.lines, axis=0)[:-1]) * inputs.std(axis=0)
    weaker = np.argsort(strength)[:-1]
    without_measure = _read(inputs[:, weaker], is_wild, voices, seed).share(test[:, weaker])
    at_least = {
        "AUC between the references": (metrics.auc(reading.logits, is_wild), _LEAST_AUC),
        "TPR less FPR": (np.subtract(*reading.rates), _LEAST_SEPARATION),
    }
    at_most = {
        f"share of {name} that read as wild": (reading.called_wild(clips).mean(), _MOST_STRAYS)
        for name, clips in controls.items()
    } | {
        "share of test clips unlike any known clip": (
            _share_unlike_known(test, inputs, voices, list(controls.values())),
            _MOST_STRAYS,
        ),
        "shift without the commonest inner voice": (abs(without_voice - share), _MOST_SHIFT),
        "shift without the strongest measure": (abs(without_measure - share), _MOST_SHIFT),
    }
    rows = {name: (x, f"at least {limit}", x >= limit) for name, (x, limit) in at_least.items()}
    rows |= {name: (x, f"at most {limit}", x <= limit) for name, (x, limit) in at_most.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["measured", "needed", "passed"])
    return table.rename_axis("check")


def _share_unlike_known(
    test: np.ndarray, references: np.ndarray, voices: np.ndarray, controls: list[np.ndarray]
) -> float:
    """Return the share of test clips further from every known clip than a new voice usually is."""
    from sklearn.metrics import pairwise_distances_argmin_min

    spread = np.maximum(references.std(axis=0), 1e-12)

    def nearest(clips: np.ndarray, known: np.ndarray) -> np.ndarray:
        return pairwise_distances_argmin_min(clips / spread, known / spread)[1]

    usual = [nearest(references[voices == one], references[voices != one]) for one in set(voices)]
    limit = np.quantile(np.concatenate(usual), _USUAL)
    return float(np.mean(nearest(test, np.concatenate([references, *controls])) > limit))


def _with_interval(reading: _Reading, test: np.ndarray, seed: int) -> Estimate:
    """Resample the test clips, and each reference's voices."""
    called, is_wild = reading.logits > 0, reading.is_wild
    calls = [reading.called_wild(test), called[is_wild], called[~is_wild]]
    voices = [None, reading.voices[is_wild], reading.voices[~is_wild]]
    samples = [
        Clusters.of(cluster_numbers(names, len(clips)))
        for clips, names in zip(calls, voices, strict=True)
    ]
    shares = _unmixed(*resample_means(calls, samples, DRAWS, seed))
    reach, _ = reach_and_note(samples)
    # Draws cannot show a kind of clip that the test set happens to lack.
    unseen = UNSEEN_ERRORS / len(test) if shares[0] <= 0 or shares[0] >= 1 else 0
    low, high = around(shares, reach)
    value = reading.share(test)
    return Estimate(
        value, max(0.0, float(min(low, value - unseen))), min(1.0, float(max(high, value + unseen)))
    )
