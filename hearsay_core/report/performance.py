"""How well scores separate the classes: tables of trials in, tables of figures out.

A table of trials is the scores table joined to the clips table, as `Session.trials` gives it.
Every figure is an `Estimate` with its 95% interval. ``settings`` is a study's `MetricSettings`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from hearsay_core import metrics
from hearsay_core.evaluation import breakdown
from hearsay_core.metrics import Estimate
from hearsay_core.metrics.curves import STANDARD_FAR
from hearsay_core.study.clips import TRAINING, in_splits
from hearsay_core.study.config import MetricSettings
from hearsay_core.study.placement import NO_FOLD
from hearsay_core.study.scores import CLEAN

_MEASURED = ["detector", "score", "fold_score", "is_fake", "cluster", "speaker"]
_OF_CALIBRATION = ("act_dcf", "cllr")


def with_both_classes(trials: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Keep the groups of trials in which a false-alarm rate and a miss rate are both defined."""
    return trials[trials.groupby(list(by))["is_fake"].transform("nunique") == 2]


def resampling(trials: pd.DataFrame) -> str:
    """Say, for a caption, what the intervals over all these trials resample."""
    names = {
        True: ("generator families", "voices of the synthetic clips", "single synthetic clips"),
        False: ("groups of real speech", "real speakers", "single real clips"),
    }
    units = []
    for is_fake, (clusters, voices, clips) in names.items():
        side = trials[trials["is_fake"] == is_fake]
        if _several(side["cluster"]):
            units.append(clusters)
        elif len(side):
            units.append(voices if _several(side["speaker"]) else clips)
    return f"The 95% intervals resample {' and '.join(units)}."


def curves(trials: pd.DataFrame) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Give each detector's scores and labels, as `plots.det_curves` takes them."""
    return {
        str(name): (part["score"].to_numpy(), part["is_fake"].to_numpy())
        for name, part in trials.groupby("detector", sort=False)
    }


def headline(settings: MetricSettings) -> list[str]:
    """Name the metrics that lead a table."""
    costs = [f"min_dcf_{settings.cost}", f"act_dcf_{settings.cost}"]
    return ["eer", "mdr_at_far_1pct", *costs, "cllr"]


def every_cost(settings: MetricSettings, *kinds: str) -> list[str]:
    """Name the ``min`` or ``act`` DCF under every cost reading."""
    return [f"{kind}_dcf_{name}" for kind in kinds for name in settings.costs]


def measure(
    settings: MetricSettings,
    trials: pd.DataFrame,
    by: Sequence[str] = ("detector",),
    fars: Sequence[float] = (STANDARD_FAR,),
) -> pd.DataFrame:
    """Return every metric for each group of trials.

    Parameters
    ----------
    settings : MetricSettings
    trials : DataFrame
    by : sequence of str
        Columns of ``trials``, such as ``["language", "detector"]``. Keep ``detector`` among them
        unless the trials are one detector's.
    fars : sequence of float
        The false-alarm rates at which to give the miss rate.

    Returns
    -------
    DataFrame
        A row a group, with the counts ``real`` and ``fake``, and ``eer``, ``mdr_at_far_1pct``,
        ``auc``, ``cllr``, ``min_dcf_<cost>`` and ``act_dcf_<cost>``. A group of one class has only
        its counts.
    """
    every_metric = partial(breakdown.measure, costs=settings.costs, seed=settings.seed, fars=fars)

    def figures(part: pd.DataFrame) -> dict[str, Estimate]:
        found = every_metric(part)
        by_fold = part.get("fold_score", part["score"]).fillna(part["score"])
        if (by_fold != part["score"]).any():  # A fixed detector: see `InnerScores.out_of_fold`.
            calibrated = every_metric(part.assign(score=by_fold))
            found |= {name: calibrated[name] for name in found if name.startswith(_OF_CALIBRATION)}
        return found

    return breakdown.breakdown(_in_order(trials, by), by, figures)


def gaps(
    settings: MetricSettings,
    trials: pd.DataFrame,
    pairs: Iterable[tuple[str, str]],
    of: str = "detector",
    fars: Sequence[float] = (STANDARD_FAR,),
) -> pd.DataFrame:
    """Return paired differences in every metric, on the clips that both sides scored.

    Parameters
    ----------
    settings : MetricSettings
    trials : DataFrame
        At most one row for each clip and value of ``of``.
    pairs : iterable of (str, str)
        Values of the column ``of``, such as ``[("fused", "probe")]``.
    of : str
        The column whose values are compared.
    fars : sequence of float
        As in `measure`.

    Returns
    -------
    DataFrame
        A row a pair: the first's metric less the second's. A gap within chance is marked as noise.
    """
    scores = trials.pivot(index="clip", columns=of, values="score")
    clips = (
        trials[["clip", "is_fake", "cluster", "speaker"]].drop_duplicates("clip").set_index("clip")
    )

    def gap(first: str, second: str) -> dict[str, Estimate]:
        both = scores[[first, second]].dropna()
        part = clips.loc[both.index]
        paired = both[first], both[second], part["is_fake"], part["cluster"]
        return metrics.differences(
            *paired, settings.costs, seed=settings.seed, voices=part["speaker"], fars=fars
        )

    found = {pair: gap(*pair) for pair in pairs}
    index = pd.MultiIndex.from_tuples(list(found), names=[of, "against"])
    return pd.DataFrame(list(found.values()), index)


def changes_from_clean(settings: MetricSettings, trials: pd.DataFrame) -> pd.DataFrame:
    """Return what each other condition adds to each model's metrics, paired by clip."""
    found = {}
    for name, part in trials.groupby("detector", sort=False):
        pairs = [(other, CLEAN) for other in part["condition"].unique() if other != CLEAN]
        if pairs:
            found[name] = gaps(settings, part, pairs, "condition").droplevel("against")
    return pd.concat(found, names=["detector"]).add_suffix("_change") if found else pd.DataFrame()


def floors(settings: MetricSettings, trials: pd.DataFrame, by: str) -> pd.DataFrame:
    """Return the smallest gap that each group of trials can resolve."""
    clips = with_both_classes(trials.drop_duplicates("clip"), [by])
    found = breakdown.breakdown(
        clips, [by], lambda part: metrics.resolution_floor(part["is_fake"], settings.costs)
    )
    return found.reindex(columns=["real", "fake", *headline(settings)])


def inner_thresholds(settings: MetricSettings, inner: pd.DataFrame) -> dict[str, float]:
    """Return each model's cheapest threshold on these trials, which should be clean inner ones."""
    cost = settings.costs[settings.cost]
    return {name: metrics.best_threshold(*pair, cost) for name, pair in curves(inner).items()}


def errors(
    settings: MetricSettings,
    trials: pd.DataFrame,
    thresholds: Mapping[str, float],
    by: Sequence[str],
) -> pd.DataFrame:
    """Return false alarms and misses at thresholds that were fixed beforehand.

    Parameters
    ----------
    settings : MetricSettings
    trials : DataFrame
    thresholds : mapping of str to float
        Each detector's, as `inner_thresholds` gives them. A model that has none is left out.
    by : sequence of str
        As in `measure`.

    Returns
    -------
    DataFrame
        A row a group, with its counts, and ``false_alarms`` and ``misses`` where it has clips of
        that class.
    """
    trials = _in_order(trials[trials["detector"].isin(list(thresholds))], by)
    flagged = trials.assign(
        flagged=trials["score"] > trials["detector"].map(thresholds).astype(float)
    )
    found = breakdown.breakdown(
        flagged, by, lambda part: breakdown.error_rates(part, seed=settings.seed)
    )
    return found.filter(["real", "fake", "false_alarms", "misses"])


def flag_rates(
    settings: MetricSettings, borderline: pd.DataFrame, thresholds: Mapping[str, float]
) -> pd.DataFrame:
    """Return how often each model flags each set of clips that are neither real nor synthetic."""
    found = errors(settings, borderline, thresholds, ["corpus", "detector"])
    found = found.reindex(columns=["real", "false_alarms"])
    return found.set_axis(["clips", "share_flagged"], axis=1)


def errors_by_voice(
    settings: MetricSettings,
    clips: pd.DataFrame,
    trials: pd.DataFrame,
    thresholds: Mapping[str, float],
) -> pd.DataFrame:
    """Split the errors by whether a clip's speaker, real or cloned, was met in training.

    Folds keep families and groups apart, not speakers. For an inner clip, training is the other
    folds of ``clips``.
    """
    folds = in_splits(clips, *TRAINING).groupby("speaker")["fold"].agg(set).to_dict()

    def voice(speaker: str, fold: int) -> str:
        if not speaker:
            return "unknown"
        own_fold = set() if fold == NO_FOLD else {fold}
        return "met in training" if folds.get(speaker, set()) - own_fold else "new"

    trials = trials.assign(voice=list(map(voice, trials["speaker"], trials["fold"])))
    trials = trials.sort_values("voice", kind="stable")
    return errors(settings, trials, thresholds, ["voice", "detector"])


def overview(
    settings: MetricSettings,
    trials: pd.DataFrame,
    thresholds: Mapping[str, float],
    by: Sequence[str],
) -> pd.DataFrame:
    """Return each group's EER, where it has both classes, and its errors at the threshold."""
    eer = measure(settings, trials, by).reindex(columns=["real", "fake", "eer"])
    return eer.join(errors(settings, trials, thresholds, by).filter(["false_alarms", "misses"]))


def misses_by(
    settings: MetricSettings, trials: pd.DataFrame, thresholds: Mapping[str, float], column: str
) -> pd.DataFrame:
    """Return the share of fakes missed: a row a generator or family, worst first."""
    fakes = trials[trials["is_fake"]].replace({column: {"": "unknown"}})
    found = errors(settings, fakes, thresholds, [column, "detector"])
    table = found["misses"].unstack()[found.index.unique("detector")]
    order = values(table).mean(axis=1).sort_values(ascending=False, kind="stable").index
    clips = found["fake"].groupby(column).first().rename("clips")
    return pd.concat([clips, table.add_prefix("share_missed_")], axis=1).loc[order]


def robustness(
    settings: MetricSettings, trials: pd.DataFrame, thresholds: Mapping[str, float]
) -> pd.DataFrame:
    """Compare each perturbation with the same clips clean, by EER and at the clean threshold."""
    by = ["detector", "condition"]
    table = measure(settings, trials, by)[["real", "fake", "eer", f"min_dcf_{settings.cost}"]]
    changes = changes_from_clean(settings, trials)
    if len(changes):
        table["eer_change"] = changes["eer_change"]
    return table.join(errors(settings, trials, thresholds, by)[["false_alarms", "misses"]])


def grouped_against_random(
    settings: MetricSettings, grouped: pd.DataFrame, random: pd.DataFrame
) -> pd.DataFrame:
    """Compare each detector's uncalibrated EER on the study's folds and on folds dealt by clip."""
    both = pd.concat([grouped.assign(dealt="grouped"), random.assign(dealt="random")])
    both = both.assign(score=both["raw_score"]).drop(columns="fold_score", errors="ignore")
    both = both.reset_index(drop=True)
    table = measure(settings, both, ["detector", "dealt"])["eer"].unstack()
    table["gap"] = pd.Series(
        {
            name: gaps(settings, part, [("grouped", "random")], "dealt")["eer"].item()
            for name, part in both.groupby("detector")
        }
    )
    return table.loc[both["detector"].unique()].add_prefix("eer_")


def worst_errors(trials: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return one detector's highest-scoring real clips, then its lowest-scoring synthetic ones."""
    real = trials[~trials["is_fake"]].nlargest(count, "score")
    fake = trials[trials["is_fake"]].nsmallest(count, "score")
    return pd.concat([real, fake]).set_index("clip")[["label", "score", "generator", "speaker"]]


def values(table: pd.DataFrame) -> pd.DataFrame:
    """Drop a table's intervals, for a heat map."""
    return table.map(lambda cell: cell.value if isinstance(cell, Estimate) else cell).astype(float)


def _in_order(trials: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Keep the groups in their order, and order each one's clips as `hearsay evaluate` does.

    Both then draw the same resamples. Other columns are dropped, since they slow every step.
    """
    places = [trials[column].factorize()[0] for column in by]
    names = trials["clip"].factorize(sort=True)[0]
    order = np.lexsort([names, *reversed(places)])
    return trials.filter(dict.fromkeys([*by, *_MEASURED])).iloc[order]


def _several(names: pd.Series) -> bool:
    return len(set(names) - {""}) > 1
