"""A study's clips as its detectors hear them, for a person to listen to."""

from pathlib import Path

import numpy as np
import pandas as pd

from hearsay_core.study import record
from hearsay_core.study.clips import select_sets
from hearsay_core.study.config import Study
from hearsay_core.study.views import waveform


def heard(study: Study, clips: pd.DataFrame, condition: str) -> dict[str, np.ndarray]:
    """Prepare those rows of the clips table whose audio is on this machine. Nothing is fetched."""
    for split in clips["split"].unique():
        record.check_unsealed(study, split)
    sets = clips["corpus"].unique()
    here = [name for name in sets if not study.sets[name].corpus.must_download(study.file.parent)]
    listed = select_sets(study, here).clips.values()
    paths = {clip: path for table in listed for clip, path in table["path"].items()}
    rows = clips.assign(path=clips.index.map(paths), condition=condition).dropna(subset="path")
    return {
        row.Index: waveform(study, row) for row in rows.itertuples() if Path(row.path).is_file()
    }
