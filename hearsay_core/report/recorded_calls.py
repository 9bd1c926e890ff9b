"""Decisions during a recorded call, after so many seconds of net speech."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import parallel
from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.prepare import Preparation, prepare
from hearsay_core.audio.presentation import CHECKPOINTS
from hearsay_core.features.examples import from_waves
from hearsay_core.scoring.model import FUSED, Model
from hearsay_core.study.clips import StudyData
from hearsay_core.study.scores import CLEAN
from hearsay_core.study.views import views


def apart(stress: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split stress trials into plain clips', and calls': those that state their presentation."""
    is_call = stress.get("presentation", pd.Series("", stress.index)) != ""
    return stress[~is_call], stress[is_call]


def score_calls(data: StudyData, clips: Iterable[str], models: Mapping[str, Model]) -> pd.DataFrame:
    """Score each call's first seconds of net speech: a row a call, model and checkpoint.

    A call that ends before a checkpoint is judged there on all its speech, and marked ``short``.
    A model that only looks scores up by name cannot do this, and is left out.
    """
    calls = replace(data, clips=data.clips[data.clips.index.isin(list(clips))])
    if calls.clips.empty:
        return pd.DataFrame(columns=["clip", "seconds", "short", "detector", "score", "condition"])
    hearing = {name: model for name, model in models.items() if model.features()}
    rows = views(calls, "stress").itertuples()  # This refuses while the study is sealed.
    return pd.concat(parallel.each(partial(_score_call, calls.study.preparation, hearing), rows))


def _score_call(settings: Preparation, models: Mapping[str, Model], row: Any) -> pd.DataFrame:
    only_cut = {
        "drop_pauses": True,
        "window_seconds": CHECKPOINTS[-1],
        "band_hz": None,
        "noise_floor_db": None,
    }
    speech = prepare(decode(Path(row.path)), settings.model_copy(update=only_cut))
    already_cut = settings.model_copy(update={"drop_pauses": False, "trim_db": None})
    lengths = [min(seconds * RATE, len(speech)) for seconds in CHECKPOINTS]
    windows = [
        (length, prepare(part, already_cut))
        for length in dict.fromkeys(lengths)
        for part in np.array_split(
            speech[:length], math.ceil(length / (settings.window_seconds * RATE))
        )
    ]
    of_length, waves = zip(*windows, strict=True)
    examples = from_waves(waves, [one for model in models.values() for one in model.features()])
    checkpoints = pd.DataFrame({"clip": row.clip, "seconds": CHECKPOINTS}, lengths)
    checkpoints["short"] = checkpoints["seconds"] * RATE > len(speech)
    return pd.concat(
        checkpoints.assign(
            detector=name, score=model.score(examples)[FUSED].groupby(list(of_length)).mean()
        )
        for name, model in models.items()
    ).assign(condition=CLEAN)
