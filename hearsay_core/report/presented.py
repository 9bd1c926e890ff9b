"""Tables in the manner of arXiv 2509.26471: missed detections at 1% false alarms, then EER."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hearsay_core.audio.presentation import CHANNELS
from hearsay_core.metrics import Estimate, eer, mdr_at_far
from hearsay_core.metrics.grid import THRESHOLDS, on_grid
from hearsay_core.report import made_up_calls, performance
from hearsay_core.report.performance import with_both_classes
from hearsay_core.study.clips import StudyData
from hearsay_core.study.config import MetricSettings
from hearsay_core.study.scores import CLEAN
from hearsay_core.study.trials import trials

MDR = "mdr_at_far_1pct"
RATES = [MDR, "eer"]
ABOUT_GRID = (
    f"The grid tries {THRESHOLDS:,} thresholds, evenly spaced from the lowest score to the "
    "highest, and reads MDR at the one whose false alarms (last column) are nearest 1%. "
    "A gap is the grid's figure less the exact one."
)


def rates(settings: MetricSettings, rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Return the counts and the two rates of each group of trials."""
    return performance.measure(settings, rows, by).reindex(columns=["real", "fake", *RATES])


def grid(rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Set the two rates, read off a grid of thresholds, beside the exact ones."""

    def of(part: pd.DataFrame) -> pd.Series:
        scored = part["score"], part["is_fake"]
        coarse = on_grid(*scored)
        row: dict[str, float] = {}
        for name, exact, found in (
            (MDR, mdr_at_far(*scored), coarse["mdr"]),
            ("eer", eer(*scored), coarse["eer"]),
        ):
            row |= {f"{name}_exact": exact, f"{name}_grid": found, f"{name}_gap": found - exact}
        return pd.Series(row | {"false_alarms": coarse["far"]})

    return rows.groupby(list(by), sort=False)[["score", "is_fake"]].apply(of)


def over_checkpoints(table: pd.DataFrame) -> pd.DataFrame:
    """Average a table over its ``seconds`` level.

    An interval's ends are averaged too, which treats a call's decisions as fully dependent.
    """

    def mean(cells: pd.Series) -> object:
        if not isinstance(cells.iloc[0], Estimate):
            return cells.iloc[0] if cells.name in ("real", "fake") else cells.mean()
        ends = np.mean([(one.value, one.low, one.high) for one in cells], axis=0)
        notes = dict.fromkeys(note for one in cells for note in one.note.split("; ") if note)
        return Estimate(ends[0].item(), ends[1].item(), ends[2].item(), "; ".join(notes))

    if table.empty:
        return table
    others = [name for name in table.index.names if name != "seconds"]
    groups = table.groupby(others, sort=False)
    found = {key: {name: mean(part[name]) for name in table} for key, part in groups}
    return pd.DataFrame(list(found.values()), pd.MultiIndex.from_tuples(found, names=others))


def call_trials(clips: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """Join calls' decisions to their clips. Injection and playback are each judged alone."""
    rows = trials(clips.assign(presentation=clips.get("presentation", "")), decisions, None)
    return rows.assign(presentation=rows["presentation"].str.lower())


def short_calls(rows: pd.DataFrame) -> pd.DataFrame:
    """Count, by class, the calls that end before each checkpoint."""
    if rows.empty:
        return rows
    once = rows.drop_duplicates(["clip", "seconds"])
    by = ["corpus", "presentation", "label"]
    short = once.groupby([*by, "seconds"])["short"].sum().unstack()
    counts = once.groupby(by)["clip"].nunique().rename("calls")
    return pd.concat([counts, short.rename(columns="under {} s".format)], axis=1)


def channel_trials(rows: pd.DataFrame) -> pd.DataFrame:
    """Select inner trials: clean, and under those simulated channels that the study has."""
    return pd.concat(rows[rows["condition"] == name] for name in (CLEAN, *CHANNELS))


def on_the_same_clips(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the clips that went through every condition, where a study samples them."""
    conditions = rows.groupby("clip")["condition"].transform("nunique")
    return with_both_classes(rows[conditions == conditions.max()], ["condition"])


def changes(settings: MetricSettings, rows: pd.DataFrame) -> pd.DataFrame:
    """Return what each channel adds to each model's two rates, paired by clip."""
    return performance.changes_from_clean(settings, rows).filter([f"{one}_change" for one in RATES])


def by_length(
    data: StudyData, rows: pd.DataFrame, by: Sequence[str] = ("condition", "detector")
) -> pd.DataFrame:
    """Return the two rates of joined calls at each checkpoint, or an empty table.

    ``by`` holds the condition, and columns that together name a detector.
    """
    seconds = made_up_calls.net_seconds(data)
    joined = pd.concat(
        made_up_calls.joined_calls(part, seconds, data.study.seed)
        for _, part in rows.groupby("condition", sort=False)
    )
    if joined.empty:
        return rates(data.study.metric_settings, rows[:0].assign(seconds=0), [*by, "seconds"])
    joined = joined.merge(rows[list({"detector", *by})].drop_duplicates())
    by = [*by, "seconds"]
    return rates(data.study.metric_settings, joined, by).assign(
        seconds_heard=joined.groupby(by)["heard"].mean()
    )
