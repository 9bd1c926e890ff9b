"""Open every listed file once: is it speech, and which audio is it?"""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hearsay_core import store
from hearsay_core.audio.decode import DECODING_VERSION, read
from hearsay_core.audio.gate import find_speech
from hearsay_core.audio.measure import CUES, cues
from hearsay_core.audio.opening import MISSING, UnreadableError
from hearsay_core.audio.packets import HARMLESS_SECONDS
from hearsay_core.audio.prepare import PREPARATION_VERSION, Preparation
from hearsay_core.study.config import Study
from hearsay_core.study.row_cache import by_row

COLUMNS = ["reason", "problem", "audio", "file_digest", "file_codec", "file_rate", *CUES]


def inventory(study: Study, paths: pd.Series) -> pd.DataFrame:
    """Describe each file. ``audio`` digests its decoded samples; ``problem`` is empty if usable."""
    files = _stamped(paths)
    settings = (study.preparation, PREPARATION_VERSION, DECODING_VERSION)
    describe = partial(_describe, study.preparation)
    found = by_row(study.runs / "inventory", settings, files, ["path", "stamp"], describe)
    found["file_digest"] = file_digests(study, paths)
    # A rate is a float in any table that has an unreadable file, so it is one in all.
    return found.reindex(columns=COLUMNS).astype({"file_rate": float})


def file_digests(study: Study, paths: pd.Series) -> pd.Series:
    """Digest each file's bytes, reading each version of it once. One that cannot be read has ""."""
    found = by_row(study.runs / "files", "", _stamped(paths), ["path", "stamp"], _digest)
    return found.reindex(columns=["file_digest"])["file_digest"]


def _stamped(paths: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"path": paths, "stamp": list(map(store.stamp, paths.tolist()))})


def _digest(file: Any) -> dict[str, str]:
    path = Path(file.path)
    try:
        return {"file_digest": store.file_sha256(path)[:16] if path.is_file() else ""}
    except OSError:
        return {"file_digest": ""}


def _describe(preparation: Preparation, file: Any) -> dict[str, Any]:
    if file.stamp == "missing":
        return {"reason": MISSING, "problem": "the file is missing"}
    try:
        samples, codec, rate, losses = read(Path(file.path))
    except UnreadableError as error:
        return {"reason": error.reason, "problem": str(error)}
    if sum(loss.seconds for loss in losses) >= HARMLESS_SECONDS:
        worst = max(losses, key=lambda loss: loss.seconds)
        problem = f"{worst.cause} after {worst.start:.1f} s; convert it to use what is left"
        return {"reason": worst.cause, "problem": problem}
    source = {"audio": store.samples_key(samples), "file_codec": codec, "file_rate": rate}
    speech = find_speech(samples, preparation)
    return {"reason": speech.reason, "problem": speech.problem, **source, **cues(samples)}
