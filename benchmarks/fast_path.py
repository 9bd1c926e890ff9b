"""Set a detector's fast path beside its own float32 one, and see where the time goes."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import fastest
from hearsay_core.features import extract
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.encoder_feature import EncoderFeature
from hearsay_core.features.examples import from_waves
from hearsay_core.scoring import windows
from hearsay_core.scoring.engine import judge_files
from hearsay_core.scoring.scan import scan_file
from hearsay_core.scoring.scorer import Scorer


def in_float32(scorer: Scorer) -> Scorer:
    """Return the same detector, with its encoders running in float32."""
    members = dict(scorer.model.members)
    for name, member in members.items():
        encoder = getattr(member.detector, "encoder", None)
        if isinstance(encoder, Encoder):
            exact = {"encoder": encoder.model_copy(update={"precision": "float32"})}
            members[name] = replace(member, detector=member.detector.model_copy(update=exact))
    return replace(scorer, model=replace(scorer.model, members=members))


def paths(scorer: Scorer, files: Sequence[Path]) -> pd.DataFrame:
    """Time each way of scoring the files, and compare it with float32 on one file at a time."""
    exact = in_float32(scorer)
    found = {}
    calls = {
        "float32_one_by_one": (exact, [[file] for file in files]),
        "float32": (exact, [list(files)]),
        "fast_path": (scorer, [list(files)]),
    }
    for name, (one, batches) in calls.items():
        list(judge_files(files[:2], one))  # Load the encoder before the clock starts.
        start = time.perf_counter()
        verdicts = [judged.verdict for batch in batches for judged in judge_files(batch, one)]
        found[name] = time.perf_counter() - start, np.array(verdicts)
    slowest, expected = found["float32_one_by_one"]
    rows = [
        (len(files), seconds, slowest / seconds, np.mean(verdicts == expected))
        for seconds, verdicts in found.values()
    ]
    columns = ["files", "seconds", "times_faster", "share_same_verdict"]
    return pd.DataFrame(rows, pd.Index(found, name="path"), columns)


def stages(scorers: Mapping[str, Scorer], files: Sequence[Path]) -> pd.DataFrame:
    """Time each stage of each scorer on one core, in milliseconds a window."""
    with threadpool_limits(1):
        times = pd.DataFrame({name: _stages(scorer, files) for name, scorer in scorers.items()})
    times.loc["all"] = times.sum()
    return times.rename_axis("stage")


def _stages(scorer: Scorer, files: Sequence[Path]) -> dict[str, float]:
    preparation, features = scorer.preparation, scorer.model.features()

    def decode() -> list[windows.Window]:
        return [
            cut
            for file in files
            for track in scan_file(file, preparation).tracks
            for sound in track.sounds
            for cut in windows.cut(track, windows.spans(sound, preparation))
        ]

    def gate() -> list[np.ndarray]:
        spoken = (cut for cut in cuts if not cut.speech(preparation).reason)
        return [cut.prepared(preparation) for cut in spoken]

    cuts = decode()
    waves = gate()
    encoded = [feature for feature in features if isinstance(feature, EncoderFeature)]
    work: dict[str, Callable[[], object]] = {
        "decoding": decode,
        "speech_gate_and_preparation": gate,
        "encoder": partial(extract, encoded, waves),
        "signal_features": partial(extract, set(features) - set(encoded), waves),
        "classifiers": partial(scorer.model.score, from_waves(waves, features)),
    }
    return {stage: 1000 * fastest(call, tries=1) / len(waves) for stage, call in work.items()}
