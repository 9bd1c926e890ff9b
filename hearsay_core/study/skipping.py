"""Which of a study's notebooks have nothing to report on, and why."""

import pandas as pd

from hearsay_core.study import record
from hearsay_core.study.arms import find_arms
from hearsay_core.study.clips import in_splits
from hearsay_core.study.config import SEALED_SPLITS, Study


def why_skipped(study: Study, clips: pd.DataFrame, notebook: str) -> str:
    """Say why a notebook does not apply, or return an empty string if it does."""
    if notebook in SEALED_SPLITS.values() and record.is_sealed(study):
        return f"the study is sealed until 'hearsay unseal {study.reference}'"
    if notebook == "07_stress" and in_splits(clips, "stress").empty:
        return "the study has no usable clip in a set with 'role: stress'"
    if notebook == "09_submit" and in_splits(clips, "test").empty:
        return "the study has no usable clip in a set with 'role: test'"
    if notebook == "12_presented_training" and find_arms(study, clips).empty:
        return "no two detectors differ only in 'twins' or 'extra_sets'"
    return ""
