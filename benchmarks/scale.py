"""Time whole studies of growing size, on clips and an encoder so small that only overhead shows.

Run ``python -m benchmarks.scale 2000 20000``, with the numbers of clips.
"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import soundfile
import yaml

from benchmarks import timing
from benchmarks.random_encoder import checkpoint
from hearsay_core.audio import RATE
from hearsay_core.study import scaffold

_CLIP_SAMPLES = RATE // 2
_SOURCES = {"fake": 30, "real": 120}
"""How many generator families the fakes come from, and how many speakers the real clips."""
_STUDY = {
    "title": "Made-up clips on a random encoder",
    "sets": {"pool": {"role": "pool", "corpus": {"kind": "table", "path": "manifest.csv"}}},
    "preparation": {"least_speech_seconds": 0},
    "encoder": {"name": "./encoder", "precision": "float32"},
    "detectors": {"probe": {"kind": "probe", "layers": [1], "pooling": "mean_std"}},
}


def scale(sizes: Sequence[int], scratch: Path) -> pd.DataFrame:
    """Time ``hearsay run`` from cold caches, ``01_data`` to ``04_validate``, on so many clips.

    Each study needs 21 kB of disk for each clip, and is deleted once it has been timed.
    """
    rows = [_measure(clips, scratch / f"scale-{clips}") for clips in sizes]
    return pd.DataFrame(rows, pd.Index(sizes, name="clips"))


def write_workspace(root: Path, clips: int) -> None:
    """Write a workspace whose only study has so many clips."""
    scaffold.create(root)
    shutil.rmtree(root / "params")
    folder = root / "params" / "scale"
    checkpoint(folder / "encoder")
    _write_corpus(folder, clips)
    (folder / "study.yaml").write_text(yaml.safe_dump(_STUDY), encoding="utf-8")


def _measure(clips: int, root: Path) -> dict[str, float]:
    root.mkdir(parents=True)
    try:
        write_workspace(root, clips)
        usage = timing.command("run", cwd=root)
        features = sum(file.stat().st_size for file in root.glob("runs/features/*/**/*.*"))
    finally:
        shutil.rmtree(root)
    return usage._asdict() | {
        "feature_megabytes": features / 1e6,
        "milliseconds_a_clip": 1000 * usage.seconds / clips,
    }


def _write_corpus(folder: Path, clips: int) -> None:
    """Write a tone in noise for each clip. Fakes are noisier, with some overlap."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal(100 * _CLIP_SAMPLES, np.float32)
    radians_a_hertz = np.arange(_CLIP_SAMPLES, dtype=np.float32) * (2 * np.pi / RATE)
    rows = []
    for number in range(clips):
        label = "fake" if number % 2 else "real"
        source = f"{label}{number // 2 % _SOURCES[label]}"
        name = f"audio/{source}/{number}.flac"
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        start = rng.integers(len(noise) - _CLIP_SAMPLES)
        hiss = noise[start : start + _CLIP_SAMPLES]
        level = rng.lognormal(5.5 if label == "fake" else 5, 0.3)
        samples = 3000 * np.sin(rng.uniform(110, 220) * radians_a_hertz) + level * hiss
        soundfile.write(path, samples.astype(np.int16), RATE)
        owner = "generator" if label == "fake" else "speaker"
        rows.append({"path": name, "label": label, owner: source})
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(scale(list(map(int, sys.argv[1:])), Path(scratch)).round(1).to_string())
