"""Tables of what `hearsay score` does to clips that its model and thresholds have not seen."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import metrics
from hearsay_core.evaluation.breakdown import breakdown, measure
from hearsay_core.evidence import rates
from hearsay_core.scoring import FAR
from hearsay_core.scoring.conditions import CONDITIONS
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import LIKELY_REAL, LIKELY_SYNTHETIC, UNCERTAIN
from hearsay_core.study import record
from hearsay_core.study.clips import StudyData, shuffled, voices
from hearsay_core.study.folds import FOLDS
from hearsay_core.study.placement import NO_FOLD
from hearsay_core.study.scorers import fit_scorer, inner_trials, measured_trials
from hearsay_core.study.tables import Tables

_OUTCOMES = {
    "share_fakes_caught": (True, LIKELY_SYNTHETIC),
    "share_fakes_cleared": (True, LIKELY_REAL),
    "share_real_accused": (False, LIKELY_SYNTHETIC),
    "share_real_cleared": (False, LIKELY_REAL),
}


def scorers_and_trials(tables: Tables) -> tuple[Scorer, dict[int, Scorer], pd.DataFrame]:
    """Return the study's scorer, one for each fold from the other folds, and the rule's trials."""
    trials = inner_trials(tables)
    return fit_scorer(tables, trials), fold_scorers(tables, trials), trials


def fold_scorers(tables: Tables, trials: pd.DataFrame) -> dict[int, Scorer]:
    """Give each fold a scorer whose model and thresholds come from the other folds."""
    return {fold: fit_scorer(tables, trials, fold) for fold in FOLDS}


def thresholds(scorer: Scorer, trials: pd.DataFrame) -> pd.DataFrame:
    """Return each condition's clips, thresholds and calibration."""
    counts = trials.groupby(["measured", "is_fake"])["clip"].nunique().unstack(fill_value=0)
    table = counts.reindex(list(CONDITIONS), fill_value=0).set_axis(["real", "fake"], axis=1)
    limits = {
        name: asdict(one.thresholds(FAR))
        | {"slope": one.slope, "offset": one.offset, "spread": one.spread * one.slope}
        for name, one in scorer.baselines.items()
    }
    return table.join(pd.DataFrame.from_dict(limits, "index")).rename_axis("condition")


def with_verdicts(trials: pd.DataFrame, scorers: Mapping[int, Scorer]) -> pd.DataFrame:
    """Add each view's recalibrated ``llr`` and its ``verdict``."""
    parts = []
    for (fold, condition), rows in trials.groupby(["fold", "measured"]):
        rows = rows.assign(llr=rows["score"], verdict=UNCERTAIN)
        if baseline := scorers[fold].baselines.get(condition):
            rows["llr"] = rows["score"].map(baseline.llr)
            disputed = [baseline.disputes(max(scores.values())) for scores in rows["members"]]
            rows["verdict"] = list(map(baseline.thresholds(FAR).verdict, rows["llr"], disputed))
        parts.append(rows)
    return pd.concat(parts).sort_index()


def unsealed_verdicts(tables: Tables, scorer: Scorer, inner: pd.DataFrame) -> pd.DataFrame:
    """Judge the holdout, from its ledger, and each stress set, which is named in ``set``.

    While the study is sealed there is no row, and only the columns of the judged ``inner`` trials.
    """
    if "holdout" not in tables.study.sealed_splits or record.is_sealed(tables.study):
        return inner[:0].assign(set="")
    parts = [measured_trials(tables, "holdout").assign(set="holdout")]
    if len(tables.data.split("stress")):
        stress = measured_trials(tables, "stress")
        parts.append(stress.assign(set=stress["corpus"]))
    return with_verdicts(pd.concat(parts, ignore_index=True), {NO_FOLD: scorer})


def verdict_rates(judged: pd.DataFrame, by: list[str], seed: int) -> pd.DataFrame:
    """Return how often real, synthetic and borderline views get each verdict."""
    names = (LIKELY_SYNTHETIC, UNCERTAIN, LIKELY_REAL)
    rows = judged.assign(
        speech=judged["label"].replace("fake", "synthetic"),
        **{name: judged["verdict"] == name for name in names},
    )
    return shares(rows, [*by, "speech"], list(names), seed, "views")


def errors_by_length(recordings: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return, for each length in ``seconds``, the EER and how each class was judged."""

    def figures(part: pd.DataFrame) -> dict[str, Any]:
        found = {"eer": measure(part, seed=seed)["eer"]}
        for name, (is_fake, verdict) in _OUTCOMES.items():
            own = part[part["is_fake"] == is_fake]
            flags = own["verdict"] == verdict
            found[name] = metrics.share(flags, own["cluster"], seed=seed, voices=own["speaker"])
        return found

    if recordings.empty or recordings["is_fake"].nunique() < 2:
        return pd.DataFrame(columns=["eer", *_OUTCOMES]).rename_axis("seconds")
    return breakdown(recordings, ["seconds"], figures)


def calibration(judged: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return each condition's Cllr on the study's scale and as `hearsay score` gives it."""
    found = {
        name: {
            f"cllr_{label}": metrics.intervals(
                rows[column], rows["is_fake"], rows["cluster"], seed=seed, voices=rows["speaker"]
            )["cllr"]
            for label, column in {"study": "score", "by_condition": "llr"}.items()
        }
        for name, rows in judged.groupby("measured")
        if rows["is_fake"].nunique() == 2
    }
    return pd.DataFrame.from_dict(found, "index").rename_axis("condition")


def evidence_trials(data: StudyData, count: int) -> pd.DataFrame:
    """Try the forensic checks on real clips, with and without each trace."""
    clips = data.split("inner").query("not is_fake")
    clips = shuffled(clips, data.study.seed, "evidence")
    # Two clips of each speaker in turn, since speaker drift needs a pair.
    by_voice = clips.groupby(voices(clips), sort=False)
    clips = clips.assign(turn=by_voice.cumcount() // 2, voice=by_voice.ngroup())
    clips = clips.sort_values(["turn", "voice"], kind="stable").head(count)
    recordings = list(zip(map(Path, clips["path"]), clips["speaker"], strict=True))
    trials = rates.measure(recordings, data.study.seed)
    return trials.assign(
        cluster=trials["speaker"],
        trace=np.where(trials["planted"], "planted", "absent"),
        unjudged=trials["flagged"].isna(),
        flagged=trials["flagged"].fillna(False).astype(bool),
    )


def shares(
    rows: pd.DataFrame, by: list[str], flags: list[str], seed: int, counted: str
) -> pd.DataFrame:
    """Return each group's size and how often each flag is set, resampling ``cluster``."""

    def figures(part: pd.DataFrame) -> dict[str, Any]:
        resampling = {"clusters": part["cluster"], "voices": part["speaker"], "seed": seed}
        found = {f"share_{flag}": metrics.share(part[flag], **resampling) for flag in flags}
        return {counted: len(part), **found}

    table = breakdown(rows.assign(is_fake=False), by, figures)
    columns = [counted, *(f"share_{flag}" for flag in flags)]
    return table.reindex(columns=columns).sort_index()
