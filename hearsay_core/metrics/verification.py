"""Costs of speaker verification under attack: the tandem t-DCF, and the a-DCF.

Verification has three kinds of trial: the target speaker, another person (nontarget), and
synthetic speech (spoof). Its scores are higher for the target.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hearsay_core.errors import HearsayError
from hearsay_core.metrics import thinning
from hearsay_core.metrics.clusters import Clusters, cluster_numbers
from hearsay_core.metrics.costs import Cost
from hearsay_core.metrics.curves import finite_scores
from hearsay_core.metrics.estimate import Estimate, estimate
from hearsay_core.metrics.exact import det_curve, min_dcf
from hearsay_core.metrics.resampling import DRAWS, Drawn, reach_and_note, resample

KINDS = ("target", "nontarget", "spoof")


class Stakes(NamedTuple):
    """For each kind of trial, its prior times the price of getting it wrong."""

    target: float
    nontarget: float
    spoof: float


ASVSPOOF = Stakes(target=0.9405 * 1, nontarget=0.0095 * 10, spoof=0.05 * 10)
A_DCF_STAKES: Mapping[str, Stakes] = MappingProxyType(
    {"asvspoof5": ASVSPOOF, "shim2024": Stakes(0.9 * 1, 0.05 * 10, 0.05 * 20)}
)
"""The challenge's priors and prices, and the defaults of the a-DCF's authors."""


@dataclass(frozen=True)
class Tandem:
    """A verifier at its equal-error threshold, and what that makes a detector's errors cost.

    Attributes
    ----------
    floor : float
        The cost of the verifier's own errors on real speech, C0 in Kinnunen et al. 2020.
    cost : Cost
        The prices of the detector's false alarms (C1) and misses (C2).
    """

    floor: float
    cost: Cost

    @classmethod
    def of(cls, target: ArrayLike, nontarget: ArrayLike, spoof: ArrayLike) -> "Tandem":
        """Fix the verifier's threshold as the ASVspoof scorer does, from its scores."""
        own, other, fake = map(finite_scores, (target, nontarget, spoof))
        is_target = np.arange(len(own) + len(other)) < len(own)
        accepted, rejected, thresholds = det_curve(np.append(own, other), is_target)
        threshold = thresholds[np.abs(accepted - rejected).argmin()]
        floor = ASVSPOOF.target * np.mean(own < threshold)
        floor += ASVSPOOF.nontarget * np.mean(other >= threshold)
        false_alarm, miss = ASVSPOOF.target - floor, ASVSPOOF.spoof * np.mean(fake >= threshold)
        if false_alarm <= 0 or miss == 0:
            raise HearsayError(
                "The t-DCF is undefined for this verifier: it rejects every spoof, or nearly "
                "every target. Its scores must be higher for the target speaker."
            )
        return cls(float(floor), Cost(0.5, float(false_alarm), float(miss)))

    def definitions(self, normalised: float) -> dict[str, float]:
        """Turn a minimum DCF under `cost` into the min t-DCF of each challenge."""
        blind = min(self.cost.false_alarm, self.cost.miss)
        with_floor = (self.floor + blind * normalised) / (self.floor + blind)
        return {"asvspoof2019": normalised, "asvspoof2021": with_floor}

    def estimates(self, normalised: Estimate, is_gap: bool = False) -> dict[str, Estimate]:
        """Do the same for an estimate or a difference, taking the verifier as fixed."""
        parts = [
            self.definitions(one) for one in (normalised.value, normalised.low, normalised.high)
        ]
        found = {}
        for name, least in self.definitions(0).items():
            value, low, high = (part[name] - least * is_gap for part in parts)
            found[name] = Estimate(value, low, high, normalised.note)
        return found


def min_tdcf(scores: ArrayLike, is_fake: ArrayLike, tandem: Tandem) -> dict[str, float]:
    """Return a detector's minimum tandem detection cost, in front of a speaker verifier.

    Parameters
    ----------
    scores : array of float, shape (clips,)
        The detector's. Higher means synthetic.
    is_fake : array of bool, shape (clips,)
        True for synthetic speech.
    tandem : Tandem
        The verifier, from ``Tandem.of(target, nontarget, spoof)``.

    Returns
    -------
    dict of str to float
        ``asvspoof2019`` leaves out the verifier's own errors, so a perfect detector gets 0.
        ``asvspoof2021`` counts them.

    Examples
    --------
    >>> min_tdcf([0, 1], [False, True], Tandem.of([3, 4], [0, 1], [2, 3]))["asvspoof2019"]
    0.0
    """
    return tandem.definitions(min_dcf(scores, is_fake, tandem.cost))


def min_adcf(
    scores: ArrayLike,
    kinds: ArrayLike,
    clusters: ArrayLike | None = None,
    stakes: Mapping[str, Stakes] = A_DCF_STAKES,
    draws: int = DRAWS,
    seed: int = 0,
) -> dict[str, Estimate]:
    """Return a spoofing-aware verifier's minimum a-DCF (Shim et al. 2024), with an interval.

    Parameters
    ----------
    scores : array of float, shape (trials,)
        Higher means the target speaker.
    kinds : array of str, shape (trials,)
        "target", "nontarget" or "spoof". All three must be there.
    clusters : array of str, shape (trials,), optional
        What is resampled whole within each kind, such as the speaker or the attack.
    stakes : mapping of str to Stakes
        The priors times prices for which it is given.
    draws, seed : int
        The number of bootstrap draws, and their seed.

    Examples
    --------
    >>> min_adcf([2, 3, 0, 1], ["target", "target", "nontarget", "spoof"])["asvspoof5"].value
    0.0
    """
    values, of_trial = finite_scores(scores), np.asarray(kinds)
    numbers, masks = cluster_numbers(clusters, len(values)), [of_trial == kind for kind in KINDS]
    if not all(map(np.any, masks)) or sum(map(np.sum, masks)) != len(values):
        raise HearsayError(f"The a-DCF takes trials of each of these, and no others: {KINDS}.")
    classes = [values[mask] for mask in masks]
    samples = [
        thinning.merged(Clusters.of(numbers[mask], f"{kind} trials", "speaker or attack"))
        for kind, mask in zip(KINDS, masks, strict=True)
    ]
    edges = thinning.thresholds(classes)
    counts = [thinning.Counts(*one, edges) for one in zip(classes, samples, strict=True)]

    def cheapest(rejected: list[np.ndarray]) -> Drawn:
        errors = np.array([rejected[0], 1 - rejected[1], 1 - rejected[2]])
        return {
            name: np.tensordot(one, errors, 1).min(axis=1) / min(one.target, sum(one[1:]))
            for name, one in stakes.items()
        }

    def measure(*picked: np.ndarray) -> Drawn:
        running = (
            one.running(own)[:, _passed(one.scores, edges)]
            for one, own in zip(counts, picked, strict=True)
        )
        return cheapest([one / one[:, -1:] for one in running])

    exact = cheapest([_passed(np.sort(one), np.unique(values))[None] / len(one) for one in classes])
    reach, note = reach_and_note(samples)
    floor = 1 / min(map(len, classes))
    return {
        name: estimate(np.append(exact[name], drawn[1:]), reach, floor, 1, note)
        for name, drawn in resample(measure, samples, draws, seed, 3 * len(edges)).items()
    }


def _passed(ascending: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Count the scores at or under minus infinity, and then each threshold."""
    return np.append(0, np.searchsorted(ascending, thresholds, side="right"))
