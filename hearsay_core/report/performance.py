"""Tables of how well scores separate the classes. Every figure comes with its interval."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import metrics
from hearsay_core.clips import Data
from hearsay_core.detectors import Detector
from hearsay_core.metrics import Estimate
from hearsay_core.study import Study
from hearsay_core.views import CLEAN, training_clips


def trials(data: Data, scores: pd.DataFrame, condition: str | None = CLEAN) -> pd.DataFrame:
    """Join a scores table to its clips, under one condition or, with ``None``, all."""
    chosen = scores[scores["condition"] == condition] if condition else scores
    return chosen.join(data.clips.drop(columns=chosen.columns, errors="ignore"), on="clip")


def curves(rows: pd.DataFrame) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Give each detector's scores and labels, for plots."""
    return {
        str(name): (part["score"].to_numpy(), part["is_fake"].to_numpy())
        for name, part in rows.groupby("detector", sort=False)
    }


def headline(study: Study) -> list[str]:
    """Name the metrics that lead a table."""
    return ["eer", "mdr_at_far_1pct", f"min_dcf_{study.cost}", f"act_dcf_{study.cost}", "cllr"]


def every_cost(study: Study, *kinds: str) -> list[str]:
    """Name the minimum or actual DCF under every cost reading."""
    return [f"{kind}_dcf_{name}" for kind in kinds for name in study.costs]


def measure(study: Study, rows: pd.DataFrame, by: Sequence[str] = ("detector",)) -> pd.DataFrame:
    """Return every metric for each group of trials that has both classes."""

    def of(part: pd.DataFrame) -> dict[str, Estimate]:
        return metrics.intervals(
            part["score"], part["is_fake"], part["cluster"], study.costs, seed=study.seed
        )

    return _by(rows, by, lambda part: _counts(part) | (of(part) if _has_both(part) else {}))


def gaps(
    study: Study, rows: pd.DataFrame, pairs: Iterable[tuple[str, str]], of: str = "detector"
) -> pd.DataFrame:
    """Return paired differences, first less second, on the clips that both scored."""
    scores = rows.pivot(index=["clip", "is_fake", "cluster"], columns=of, values="score")

    def gap(first: str, second: str) -> dict[str, Estimate]:
        both = scores[[first, second]].dropna()
        is_fake, clusters = (both.index.get_level_values(name) for name in ("is_fake", "cluster"))
        return metrics.differences(
            both[first], both[second], is_fake, clusters, study.costs, seed=study.seed
        )

    found = {pair: gap(*pair) for pair in pairs}
    index = pd.MultiIndex.from_tuples(list(found), names=[of, "against"])
    return pd.DataFrame(list(found.values()), index)


def floors(study: Study, rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return the smallest gap that each split can resolve."""
    clips = rows.drop_duplicates("clip")
    clips = clips[clips.groupby(by)["is_fake"].transform("nunique") == 2]
    found = _by(
        clips,
        [by],
        lambda part: _counts(part) | metrics.resolution_floor(part["is_fake"], study.costs),
    )
    return found.reindex(columns=["real", "fake", *headline(study)])


def inner_thresholds(study: Study, inner: pd.DataFrame) -> dict[str, float]:
    """Return each model's cheapest threshold on its clean out-of-fold scores."""
    cost = study.costs[study.cost]
    return {name: metrics.best_threshold(*pair, cost) for name, pair in curves(inner).items()}


def errors(
    study: Study, rows: pd.DataFrame, thresholds: dict[str, float], by: Sequence[str]
) -> pd.DataFrame:
    """Return false alarms and misses at each model's threshold, where there are clips to tell."""
    flagged = rows["score"] > rows["detector"].map(thresholds)

    def of(part: pd.DataFrame) -> dict[str, Any]:
        sides = {"false_alarms": part[~part["is_fake"]], "misses": part[part["is_fake"]]}
        return _counts(part) | {
            name: metrics.share(side["wrong"], side["cluster"], seed=study.seed)
            for name, side in sides.items()
            if len(side)
        }

    return _by(rows.assign(wrong=flagged != rows["is_fake"]), by, of)


def overview(
    study: Study, rows: pd.DataFrame, thresholds: dict[str, float], by: Sequence[str]
) -> pd.DataFrame:
    """Return each group's EER, where it has both classes, and its errors at the threshold."""
    eer = measure(study, rows, by).reindex(columns=["real", "fake", "eer"])
    return eer.join(errors(study, rows, thresholds, by)[["false_alarms", "misses"]])


def misses_by(
    study: Study, rows: pd.DataFrame, thresholds: dict[str, float], column: str
) -> pd.DataFrame:
    """Return the share of fakes missed: a row a generator or family, worst first."""
    fakes = rows[rows["is_fake"]].replace({column: {"": "unknown"}})
    found = errors(study, fakes, thresholds, [column, "detector"])
    table = found["misses"].unstack()[fakes["detector"].unique()]
    order = values(table).mean(axis=1).sort_values(ascending=False, kind="stable").index
    clips = found["fake"].groupby(column).first().rename("clips")
    return pd.concat([clips, table.add_prefix("share_missed_")], axis=1).loc[order]


def robustness(study: Study, rows: pd.DataFrame, thresholds: dict[str, float]) -> pd.DataFrame:
    """Compare each perturbation with the same clips clean, by EER and at the clean threshold."""
    by = ["detector", "condition"]
    table = measure(study, rows, by)[["real", "fake", "eer", f"min_dcf_{study.cost}"]]
    changes = {
        name: gaps(study, part, [(other, CLEAN) for other in others], "condition").droplevel(
            "against"
        )
        for name, part in rows.groupby("detector", sort=False)
        if (others := [other for other in part["condition"].unique() if other != CLEAN])
    }
    if changes:
        table["eer_change"] = pd.concat(changes, names=by)["eer"]
    return table.join(errors(study, rows, thresholds, by)[["false_alarms", "misses"]])


def flattery(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """Compare each detector's EER under the conditions ``grouped`` and ``random``."""
    table = measure(study, rows, ["detector", "condition"])["eer"].unstack()
    table["gap"] = pd.Series(
        {
            name: gaps(study, part, [("grouped", "random")], "condition")["eer"].item()
            for name, part in rows.groupby("detector")
        }
    )
    return table.loc[rows["detector"].unique()].add_prefix("eer_")


def in_sample(data: Data, sets_and_models: pd.Index) -> list[bool | None]:
    """Tell, for each set and model, whether it learned from that set's families or voices.

    Where the set or the training clips name none, nobody can tell.
    """
    named, detectors = data.clips[data.clips["cluster"] != ""], data.study.detectors

    @cache
    def overlaps(model: str) -> dict[str, bool]:
        # A rule is taken to hold every detector.
        members = [detectors[model]] if model in detectors else detectors.values()
        learned = {name for one in members for name in training_clips(data, one)["cluster"] if name}
        found = named["cluster"].isin(learned).groupby(named["corpus"]).any()
        return found.to_dict() if learned else {}

    fixed = {name for name, one in detectors.items() if type(one).fit is Detector.fit}
    return [model not in fixed and overlaps(model).get(name) for name, model in sets_and_models]


def interval_coverage(seed: int) -> pd.DataFrame:
    """Simulate how often the EER's interval holds the truth, resampling groups or only clips."""
    designs = pd.MultiIndex.from_tuples(
        [(2, 6), (8, 20), (40, 100)], names=["families", "speakers"]
    )
    columns = {"share_covered_by_groups": True, "share_covered_by_clips": False}
    return pd.DataFrame(
        {
            name: [
                metrics.coverage(*design, clustered=clustered, draws=200, trials=200, seed=seed)
                for design in designs
            ]
            for name, clustered in columns.items()
        },
        designs,
    )


def values(table: pd.DataFrame) -> pd.DataFrame:
    """Drop a table's intervals, for a heat map."""
    return table.map(lambda cell: cell.value if isinstance(cell, Estimate) else cell).astype(float)


def _by(
    rows: pd.DataFrame, by: Sequence[str], describe: Callable[[pd.DataFrame], dict[str, Any]]
) -> pd.DataFrame:
    """Describe each group, with each column's values in their order of first appearance."""
    ordered = [pd.Categorical(rows[name], rows[name].unique()) for name in by]
    found = {key: describe(part) for key, part in rows.groupby(ordered, observed=True)}
    index = pd.MultiIndex.from_tuples(list(found), names=list(by))
    return pd.DataFrame(list(found.values()), index if len(by) > 1 else index.get_level_values(0))


def _counts(rows: pd.DataFrame) -> dict[str, Any]:
    return {"real": int((~rows["is_fake"]).sum()), "fake": int(rows["is_fake"].sum())}


def _has_both(rows: pd.DataFrame) -> bool:
    return bool(rows["is_fake"].nunique() == 2)
