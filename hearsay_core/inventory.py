"""Open every listed file once: is it speech, and which audio is it?"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from hearsay_core import parallel, store
from hearsay_core.audio import RATE
from hearsay_core.audio.decode import UnreadableError, decode, open_audio
from hearsay_core.audio.measure import CUES, cues
from hearsay_core.audio.prepare import Preparation, why_no_speech
from hearsay_core.audio.truncation import refuse_if_cut_short
from hearsay_core.code_keys import code_key
from hearsay_core.study import Study

_SHARD = 1000
COLUMNS = ["problem", "audio", "file_codec", "file_rate", *CUES]


def inventory(study: Study, paths: pd.Series) -> pd.DataFrame:
    """Describe each file. ``audio`` digests its decoded samples; ``problem`` is empty if usable."""
    files = pd.DataFrame({"path": paths, "stamp": [stamp(Path(path)) for path in paths]})
    settings = (study.preparation, code_key(__name__))
    describe = partial(_describe, study.preparation)
    return by_row(study.runs / "inventory", files, settings, describe).reindex(columns=COLUMNS)


def stamp(path: Path) -> str:
    """Return text that changes whenever a file does."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def by_row(
    folder: Path, rows: pd.DataFrame, settings: Any, describe: Callable[[Any], dict[str, Any]]
) -> pd.DataFrame:
    """Describe rows on every core, in cached shards, so that a killed run resumes."""

    def compute(shard: pd.DataFrame) -> pd.DataFrame:
        described = []
        for facts in parallel.each(describe, shard.itertuples()):
            described.append(facts)
            bar.update()
        return pd.DataFrame(described)

    tables = []
    with tqdm(desc=folder.name, total=len(rows), leave=False, delay=2, mininterval=1) as bar:
        for first in range(0, len(rows), _SHARD):
            shard, bar.n = rows.iloc[first : first + _SHARD], first
            stem = folder / store.key(settings, store.table_key(shard))
            tables.append(store.TABLE.cached(stem, partial(compute, shard)))
    return pd.concat(tables).set_axis(rows.index) if tables else pd.DataFrame()


def _describe(preparation: Preparation, file: Any) -> dict[str, Any]:
    if file.stamp == "missing":
        return {"problem": "the file is missing"}
    try:
        samples = decode(Path(file.path))
        refuse_if_cut_short(Path(file.path), len(samples) / RATE)
        with open_audio(Path(file.path)) as container:
            track = container.streams.audio[0].codec_context
            source = {"file_codec": track.codec.canonical_name, "file_rate": track.rate}
    except UnreadableError as error:
        return {"problem": str(error)}
    problem = why_no_speech(samples, preparation)
    return {"problem": problem, "audio": store.samples_key(samples), **source, **cues(samples)}
