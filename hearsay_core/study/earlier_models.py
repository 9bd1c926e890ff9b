"""Exported models that a study is compared with on its holdout."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hearsay_core import parallel, store
from hearsay_core.scoring import storage
from hearsay_core.scoring.model import FUSED, Model
from hearsay_core.settings import locate
from hearsay_core.study.clips import StudyData
from hearsay_core.study.config import Study
from hearsay_core.study.file_digests import files_key
from hearsay_core.study.views import views, waveform


def digests(study: Study) -> dict[str, str]:
    """Digest each earlier model's files."""
    files = storage.DESCRIPTION, storage.WEIGHTS
    return {
        name: files_key(study, [_folder(study, name) / file for file in files])
        for name in study.earlier_models
    }


def holdout_scores(data: StudyData) -> pd.DataFrame:
    """Score the holdout: a row a clip, a column a model. Each prepares the audio in its own way.

    The scores must go through the ledger before anybody sees them.
    """
    study, rows = data.study, views(data, "holdout")
    scores = pd.DataFrame(index=rows["clip"])
    for name, digest in digests(study).items():
        stem = study.runs / "scores" / store.key(digest, study.seed, rows["audio"].tolist())
        table = store.TABLE.cached(stem, partial(_score_clips, study, name, rows))
        scores[name] = table["score"].to_numpy()
    return scores


def _folder(study: Study, name: str) -> Path:
    return locate(study.file.parent, study.earlier_models[name])


def _score_clips(study: Study, name: str, rows: pd.DataFrame) -> pd.DataFrame:
    scorer = storage.load(_folder(study, name))
    as_it_prepares = study.model_copy(update={"preparation": scorer.preparation})
    score = partial(_score_clip, as_it_prepares, scorer.model)
    return pd.DataFrame({"score": list(parallel.each(score, rows.itertuples()))})


def _score_clip(study: Study, model: Model, row: Any) -> float:
    return model.score_waves([waveform(study, row)])[FUSED].item()
