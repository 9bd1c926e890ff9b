"""What training data buys: tables of a study's `find_arms`."""

from itertools import combinations
from typing import Any

import pandas as pd

from hearsay_core.detectors import Detector
from hearsay_core.detectors._neural import Neural
from hearsay_core.metrics.curves import STANDARD_FAR
from hearsay_core.report import performance, presented
from hearsay_core.study.arms import find_arms
from hearsay_core.study.clips import StudyData
from hearsay_core.study.config import MetricSettings, Study
from hearsay_core.study.feature_cache import cached_examples
from hearsay_core.study.views import training_views

RELAXED_FAR = 0.1
"""A false-alarm rate that one fold's real clips can resolve."""
_FARS = (STANDARD_FAR, RELAXED_FAR)
_RATES = [*presented.RATES, "mdr_at_far_10pct"]


def find(data: StudyData) -> pd.DataFrame:
    """Name the system and arm of each detector that has another to be compared with."""
    return find_arms(data.study, data.clips)


def sizes(data: StudyData, arms: pd.DataFrame) -> pd.DataFrame:
    """Say how large each arm's network is, and how much it has to learn from."""

    def of(name: str) -> dict[str, Any]:
        detector, rows = data.study.detector(name), training_views(data, data.study.detector(name))
        encoder = getattr(data.study.detectors[name], "encoder", None)
        return {
            "parameters": _parameters(data.study, detector, rows),
            "encoder": encoder and encoder.name,
            "steps": getattr(detector, "steps", None),
            "real_views": int((~rows["is_fake"]).sum()),
            "fake_views": int(rows["is_fake"].sum()),
        }

    return pd.DataFrame(map(of, arms.index), pd.MultiIndex.from_frame(arms), dtype=object)


def trials(inner: pd.DataFrame, arms: pd.DataFrame) -> pd.DataFrame:
    """Select the arms' out-of-fold trials, clean and presented, on the same clips."""
    rows = presented.channel_trials(
        pd.concat(inner[inner["detector"] == name] for name in arms.index)
    )
    return presented.on_the_same_clips(rows).join(arms, on="detector")


def rates(settings: MetricSettings, rows: pd.DataFrame) -> pd.DataFrame:
    """Return each arm's rates under each condition, and whether its EER's interval is under 50%."""
    table = performance.measure(settings, rows, ["system", "condition", "arm"], _FARS)
    excludes_chance = [eer.high < 0.5 for eer in table["eer"]]
    return table[["real", "fake", *_RATES]].assign(excludes_chance=excludes_chance)


def side_by_side(rate: pd.Series) -> pd.DataFrame:
    """Give one of those rates a column an arm, in the study's order."""
    rows, arms = rate.index.droplevel("arm").unique(), rate.index.unique("arm")
    return rate.unstack("arm").reindex(index=rows, columns=arms)


def changes(settings: MetricSettings, rows: pd.DataFrame) -> pd.DataFrame:
    """Return each arm's rates less those of each earlier arm, paired by clip."""

    def of(part: pd.DataFrame) -> pd.DataFrame:
        pairs = [(later, earlier) for earlier, later in combinations(part["arm"].unique(), 2)]
        return performance.gaps(settings, part, pairs, "arm", _FARS)[_RATES]

    found = {
        (system, condition): of(part)
        for system, its in rows.groupby("system", sort=False)
        for condition, part in its.groupby("condition", sort=False)
        if part["arm"].nunique() > 1
    }
    return pd.concat(found, names=["system", "condition"]).add_suffix("_change")


def _parameters(study: Study, detector: Detector, rows: pd.DataFrame) -> int | None:
    if not isinstance(detector, Neural):
        return None
    features = detector.features()
    batch = detector.inputs(cached_examples(study, rows.head(1), features).stack(*features))
    weights = detector.network(batch.shape[2:]).parameters()
    return sum(one.numel() for one in weights if one.requires_grad)
