"""One system's report: its figures as a whole, at a threshold, and by the values of a column."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import metrics, tables
from hearsay_core.errors import HearsayError
from hearsay_core.evaluation.breakdown import breakdown, count_classes, error_rates, measure
from hearsay_core.evaluation.keys import find_column
from hearsay_core.evaluation.scores import Meaning
from hearsay_core.evaluation.trials import Trials
from hearsay_core.metrics import Cost, Estimate, Tandem
from hearsay_core.metrics.costs import Costs
from hearsay_core.store import file_sha256

FORMAT_VERSION = 1
TIE_RULE = "tied scores form one threshold"
TANDEM = "in tandem"
"""The name of the cost that a verifier puts on a detector's errors."""


@dataclass(frozen=True)
class Request:
    """What to report, as `evaluate` describes it."""

    by: Sequence[str]
    threshold: float | None
    costs: Costs
    tandem: Tandem | None
    draws: int
    seed: int

    def __post_init__(self) -> None:
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise HearsayError(f"A threshold must be a finite number, not {self.threshold}.")
        if self.seed < 0:
            raise HearsayError(f"A seed cannot be negative, as {self.seed} is.")

    @property
    def all_costs(self) -> Costs:
        """The costs, and that of the tandem."""
        return {**self.costs, TANDEM: self.tandem.cost} if self.tandem else self.costs


def report(trials: Trials, meaning: Meaning, request: Request) -> dict[str, Any]:
    """Measure a system."""
    values = {name: values_of(trials, name) for name in request.by}
    flagged, decision = _decide(trials, meaning, request.threshold)
    table = pd.DataFrame(
        {
            "score": trials.scores.llr,
            "flagged": flagged,
            "is_fake": trials.is_fake,
            "cluster": pd.Categorical(trials.clusters),
            "speaker": pd.Categorical(trials.voices),
        }
    )
    resampling = request.draws, request.seed

    def figures(part: pd.DataFrame) -> dict[str, Any]:
        members = np.zeros(len(table), bool)
        members[part.index] = True
        # The verifier's errors were counted on all trials, so they price no part of them.
        costs = request.all_costs if members.all() else request.costs
        estimates = measure(table[compared(members, trials.is_fake)], costs, *resampling)
        if not trials.scores.has_scale:
            estimates = {name: one for name, one in estimates.items() if not _needs_scale(name)}
        if flagged is not None:
            estimates |= error_rates(part, *resampling)
        return _as_json(estimates, request)

    overall = figures(table)
    scores = {"higher": meaning.higher, "scale": trials.scores.scale, "ties": TIE_RULE}
    return {
        "version": FORMAT_VERSION,
        **overall,
        "decision": decision,
        "costs": {name: _cost(trials, meaning, cost) for name, cost in request.costs.items()},
        "by": {
            name: _rows_by_value(table.assign(value=cells.array), figures)
            for name, cells in values.items()
        },
        "trials": trials.account,
        "scores": scores | {"column": trials.scores.column},
        "warnings": [*trials.scores.warnings, *_warnings(trials, meaning, overall)],
    }


def values_of(trials: Trials, column: str) -> pd.Series:
    """Return the column that a user means, with one spelling for each value."""
    return tables.one_spelling(trials.columns[find_column(trials.columns, column)])


def _needs_scale(metric: str) -> bool:
    return metric == "cllr" or metric.startswith("act_dcf_")


def _as_json(estimates: dict[str, Estimate], request: Request) -> dict[str, Any]:
    """Lay out the values, and then the intervals, by the report's names."""

    costs, tandem = request.costs, {}
    if request.tandem and f"min_dcf_{TANDEM}" in estimates:
        tandem = request.tandem.estimates(estimates[f"min_dcf_{TANDEM}"])
        estimates = estimates | tandem

    def nested(flat: dict[str, Any]) -> dict[str, Any]:
        return {
            **{name: flat.get(name) for name in ("eer", "mdr_at_far_1pct", "cllr", "auc")},
            "false_alarm_rate": flat.get("false_alarms"),
            "miss_rate": flat.get("misses"),
            "min_dcf": {name: flat.get(f"min_dcf_{name}") for name in costs},
            "act_dcf": {name: flat.get(f"act_dcf_{name}") for name in costs},
        } | ({"min_tdcf": {name: flat[name] for name in tandem}} if tandem else {})

    values = {name: estimate.value for name, estimate in estimates.items()}
    intervals = {name: asdict(estimate) for name, estimate in estimates.items()}
    return nested(values) | {"intervals": nested(intervals)}


def _rows_by_value(
    table: pd.DataFrame, figures: Callable[[pd.DataFrame], dict[str, Any]]
) -> list[dict[str, Any]]:
    """Measure each value of the column ``value``, the highest EER first."""
    parts = breakdown(table, ["value"], lambda part: {"figures": figures(part)}).sort_index()
    rows = [
        {"value": value, "real": real, "fake": fake, **found}
        for value, real, fake, found in parts.itertuples()
    ]
    return sorted(rows, key=_worst_first)


def _worst_first(row: dict[str, Any]) -> tuple[bool, float, float]:
    return (
        row["eer"] is None,
        -(row["eer"] or 0),
        -(row["miss_rate"] or row["false_alarm_rate"] or 0),
    )


def compared(members: np.ndarray, is_fake: np.ndarray) -> np.ndarray:
    """Return the clips on which a part's two-class metrics are measured.

    A part with one class, such as an attack, is joined by all the clips of the other.
    """
    own = is_fake[members]
    if own.any() and not own.all():
        return members
    joined = members | (is_fake != own[0])
    return members if joined.all() else joined  # A whole class would repeat the overall figures.


def _decide(
    trials: Trials, meaning: Meaning, threshold: float | None
) -> tuple[np.ndarray | None, dict[str, Any]]:
    """Return the clips flagged, and the rule that flagged them."""
    if threshold is None and not trials.scores.has_scale:
        source = "none, since the scale is not stated; set one with --threshold"
        return None, {"threshold": None, "flagged_when": None, "source": source}
    if threshold is None:
        rule = "the log-likelihood ratio for synthetic speech is above 0"
        source = "the default, which suits calibrated scores; set one with --threshold"
        return trials.scores.llr > 0, {"threshold": 0.0, "flagged_when": rule, "source": source}
    rule = f"the score is {'above' if meaning.sign > 0 else 'below'} {threshold}"
    flagged = meaning.sign * trials.scores.written > meaning.sign * threshold
    return flagged, {"threshold": threshold, "flagged_when": rule, "source": "given by you"}


def _cost(trials: Trials, meaning: Meaning, cost: Cost) -> dict[str, float | None]:
    """Describe a cost, with the threshold on the file's scale that is best for these trials."""
    best = None
    if all(count_classes(trials.is_fake).values()):
        turned = meaning.sign * trials.scores.written
        best = meaning.sign * metrics.best_threshold(turned, trials.is_fake, cost)
    return asdict(cost) | {"best_threshold": best}


def _warnings(trials: Trials, meaning: Meaning, overall: dict[str, Any]) -> Iterator[str]:
    if overall["eer"] is None:
        only = "synthetic" if trials.is_fake.all() else "real"
        yield f"Every clip is {only}. EER, MDR, AUC, Cllr and DCF are undefined for one class."
    elif np.ptp(trials.scores.llr) == 0:
        yield "All scores are equal: no threshold separates real from synthetic speech."
    elif overall["eer"] > 0.5:
        other = "real" if meaning.sign > 0 else "synthetic"
        yield (
            "The EER is above 50%: the scores or the labels are likely inverted. Nothing was "
            f"flipped. If a higher score means {other} speech, use --higher {other}."
        )
    if declined := sum(trials.account["declined"].values()):
        yield f"{declined} clip(s) lack a score, and are in none of the figures."


def provenance(files: dict[str, Path], request: Request) -> dict[str, Any]:
    """Say what a report was made from."""
    inputs = {
        # A pipe cannot be read a second time.
        role: {"path": str(path), "sha256": file_sha256(path) if path.is_file() else None}
        for role, path in files.items()
    }
    versions = {package: version(package) for package in ("hearsay", "numpy")}
    return {"inputs": inputs, "draws": request.draws, "seed": request.seed, "versions": versions}
