"""Copies of a recording that should score alike, and how far they do not."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import soxr

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.effects import amplitude
from hearsay_core.report.made_up_calls import Saved, joined_audio, judgements
from hearsay_core.scoring import journal
from hearsay_core.scoring.decision import Decision
from hearsay_core.scoring.outputs import probability
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.study.clips import StudyData, shuffled


def largest_changes(data: StudyData, scorers: Mapping[int, Scorer], count: int) -> pd.DataFrame:
    """Return the largest changes among copies of recordings: single clips, and two joined."""
    clips = shuffled(data.split("inner"), data.study.seed, "invariance")
    rng = np.random.default_rng(data.study.seed)
    size = round(data.study.preparation.window_seconds * RATE)
    rows = []
    for number, clip in enumerate(clips.head(count).itertuples()):
        samples = decode(Path(clip.path))[:size]
        if number % 2:
            samples = joined_audio(
                clips[(clips["unit"] == clip.unit) & (clips["fold"] == clip.fold)], 2 * size, rng
            )[1]
        copies = _copies(samples * (0.5 / np.abs(samples).max()), rng)
        scorer = scorers[clip.fold]
        known = journal.kept(scorer.model, data.study.runs / "windows")
        plain, *others = judgements(list(copies.values()), scorer, known)
        for name, other in zip(list(copies)[1:], others, strict=True):
            moved = _moved(plain.decision, other.decision)
            rows.append((name, moved, plain.verdict != other.verdict))
    changes = pd.DataFrame(rows, columns=["change", "moved", "flipped"])
    return changes.groupby("change", sort=False).agg(
        recordings=("moved", "size"),
        median_change=("moved", "median"),
        largest_change=("moved", "max"),
        verdicts_changed=("flipped", "sum"),
    )


def _moved(plain: Decision | None, copy: Decision | None) -> float:
    """A copy that lost or gained its score altogether has moved as far as it can."""
    if plain and copy:
        return abs(probability(plain.deciding.llr, 0.5) - probability(copy.deciding.llr, 0.5))
    return 1.0 if plain or copy else 0.0


def _copies(samples: np.ndarray, rng: np.random.Generator) -> dict[str, Saved]:
    edges = rng.integers(RATE // 2, 2 * RATE, 2)
    before, after = (rng.normal(0, amplitude(-75), edge) for edge in edges)
    return {
        "none": (samples, RATE, "WAV FLOAT"),
        "20 dB quieter": (samples / 10, RATE, "WAV FLOAT"),
        "20 dB quieter, at 16 bits": (samples / 10, RATE, "WAV PCM_16"),
        "silence at the edges": (np.pad(samples, edges), RATE, "WAV FLOAT"),
        "faint noise at the edges": (np.concatenate([before, samples, after]), RATE, "WAV FLOAT"),
        "a silent channel": (np.column_stack([0 * samples, samples]), RATE, "WAV FLOAT"),
        "24-bit FLAC": (samples, RATE, "FLAC PCM_24"),
        "44.1 kHz": (soxr.resample(samples, RATE, 44_100), 44_100, "WAV FLOAT"),
    }
