"""Make a scorer from a study: its frozen rule, and its inner scores sorted by condition."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import metrics, parallel, store
from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode, stream
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.errors import HearsayError, examples
from hearsay_core.evaluation import breakdown
from hearsay_core.metrics import linear
from hearsay_core.scoring import conditions
from hearsay_core.scoring.model import FUSED
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import Baseline
from hearsay_core.study import call_rates, record
from hearsay_core.study.clips import StudyData, voices
from hearsay_core.study.config import Study, load_study
from hearsay_core.study.protocol.frozen import fit_model
from hearsay_core.study.row_cache import by_row
from hearsay_core.study.scores import CLEAN, COLUMNS, FULL, Fold
from hearsay_core.study.tables import Split, Tables
from hearsay_core.study.views import views, waveform

_LEAST_CLIPS = 20
_LEAST_SOURCES = 3
_LEAST_CLEAN_CLIPS = 250
"""Enough for five false alarms at the default rate."""
_MISLEADING_BITS = 0.05
"""A condition is recalibrated when that lowers its Cllr by more than this."""


def open_study_scorer(name: str | Path, files: Sequence[Path] = ()) -> Scorer:
    """Make a study's scorer. Holdout audio among ``files`` is refused, or entered as a read."""
    tables = Tables(load_study(name))
    _guard_sealed_audio(tables, files)
    trials = inner_trials(tables)
    clean = trials[trials["condition"] == CLEAN].sort_values("clip")
    eer = breakdown.measure(clean, seed=tables.study.seed)["eer"]
    scorer = fit_scorer(tables, trials)
    return replace(scorer, calls=call_rates.recall(tables.study, scorer.model), inner_eer=eer)


def inner_trials(tables: Tables) -> pd.DataFrame:
    """Return the rule's out-of-fold `measured_trials`."""
    study, rule = tables.study, tables.choice.rule
    for name in rule.detectors:
        if not study.detectors[name].features():
            raise HearsayError(f"The rule of {study.name} uses {name}, which cannot score audio.")
    return measured_trials(tables, "inner")


def measured_trials(tables: Tables, split: Split) -> pd.DataFrame:
    """Return the rule's scores of a split, joined to the clips table.

    ``measured`` is each view's condition, and ``members`` has the scores of the rule's members.
    """
    data, scores, view = tables.data, tables.scores(split), ["clip", "condition"]
    fused = scores.loc[scores["detector"] == FUSED, COLUMNS]
    by_member = scores.pivot(index=view, columns="detector", values="score")
    by_member = by_member[list(tables.choice.rule.members)]
    members = pd.Series(by_member.to_dict("records"), by_member.index, name="members")
    measured = [measured_conditions(data, split, one) for one in fused["condition"].unique()]
    facts = data.clips.drop(columns=["measured", "members"], errors="ignore")
    return fused.merge(pd.concat(measured)).join(members, on=view).join(facts, on="clip")


def measured_conditions(data: StudyData, split: str, condition: str = CLEAN) -> pd.DataFrame:
    """Sort a split's views as `hearsay score` would, into the column ``measured``."""
    study, rows = data.study, views(data, split, condition)
    sources = rows[["path", "audio", "condition", "view"]]
    version, measure = conditions.CONDITIONS_VERSION, partial(_measure, study)
    measured = by_row(study.runs / "conditions", version, sources, ["view"], measure)
    return rows[["clip", "condition"]].join(measured)


def fit_scorer(tables: Tables, trials: pd.DataFrame, fold: Fold = FULL) -> Scorer:
    """Make the study's scorer, or one whose model and thresholds leave a fold out."""
    study, rule = tables.study, tables.choice.rule
    trials = trials[trials["fold"] != fold]
    model = fit_model(tables.data, tables.inner, rule.detectors, rule, fold)
    return Scorer(study.name, model, study.preparation, baselines(trials), _spread(trials))


def baselines(trials: pd.DataFrame) -> dict[str, Baseline]:
    """Describe each condition that has enough clips, voices and generators."""
    return {
        str(name): _baseline(rows, may_recalibrate=name != conditions.WIDEBAND)
        for name, rows in trials.groupby("measured")
        # That class has no lower end, so what falls in it by chance says little of the rest.
        if name != conditions.VERY_NOISY and _is_enough(rows)
    }


def _guard_sealed_audio(tables: Tables, files: Sequence[Path]) -> None:
    study, guarded = tables.study, tables.data.split("holdout", "stress")
    given = guarded[guarded["audio"].isin(_audio_digests(files, guarded["seconds"].max()))]
    if len(given) and record.is_sealed(study):
        raise HearsayError(
            f"{len(given):,} of these recordings are in the sealed holdout or stress sets of "
            f"{study.name}, where they are named {examples(given['name'], 3)}. Leave them out, or "
            f"run 'hearsay unseal {study.reference}' once you have stopped changing the study."
        )
    if (given["split"] == "holdout").any():
        tables.scores("holdout")
        print(
            f"Some recordings are in the holdout of {study.name}. The ledger has this read.",
            file=sys.stderr,
        )


def _audio_digests(files: Sequence[Path], longest_seconds: float) -> list[str]:
    """Digest the samples of those files that are short enough to be one of the study's clips."""

    def digest(path: Path) -> str:
        if not path.is_file():
            return ""
        try:
            length = 0
            for block in stream(path):
                length += len(block)
                if length > longest_seconds * RATE + 1:
                    return ""
            return store.samples_key(decode(path))
        except UnreadableError:
            return ""

    return list(parallel.each(digest, files))


def _measure(study: Study, row: Any) -> dict[str, str]:
    wave = waveform(study, row)
    return {"measured": conditions.condition_of(wave, study.preparation.noise_floor_db)}


def _is_enough(rows: pd.DataFrame) -> bool:
    rows = rows.assign(source=rows["family"].where(rows["is_fake"], voices(rows)))
    counts = rows.groupby("is_fake")[["clip", "source"]].nunique()
    return len(counts) == 2 and bool((counts >= [_LEAST_CLIPS, _LEAST_SOURCES]).all(axis=None))


def _baseline(rows: pd.DataFrame, may_recalibrate: bool) -> Baseline:
    scores, is_fake = rows["score"].to_numpy(), rows["is_fake"].to_numpy()
    line = linear.fit_platt(scores, is_fake)
    gain = metrics.cllr(scores, is_fake) - metrics.cllr(linear.logits(line, scores), is_fake)
    slope, offset = line if may_recalibrate and gain > _MISLEADING_BITS else (1, 0)
    clean_real = np.sort(scores[~is_fake & (rows["condition"] == CLEAN)]).round(4)
    return Baseline(
        real=tuple(np.sort(scores[~is_fake]).round(4)),
        fake=tuple(np.sort(scores[is_fake]).round(4)),
        clean_real=tuple(clean_real) if len(clean_real) >= _LEAST_CLEAN_CLIPS else (),
        real_clips=rows["clip"][~is_fake].nunique(),
        fake_clips=rows["clip"][is_fake].nunique(),
        spread=_spread(rows),
        slope=slope,
        offset=offset,
    )


def _spread(rows: pd.DataFrame) -> float:
    """Pool the variance within speakers. Where few have two clips, take the larger total one."""
    real = rows[~rows["is_fake"]]
    # Views of one clip are not independent draws of a voice.
    by_voice = real.groupby([voices(real), "condition"])["score"]
    freedom = len(real) - by_voice.ngroups
    if freedom < _LEAST_CLIPS:
        return float(real["score"].std())
    return float(np.sqrt(np.square(real["score"] - by_voice.transform("mean")).sum() / freedom))
