"""Draw label-balanced batches of crops, reading only the rows that each one holds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hearsay_core.detectors._networks import Recipe
from hearsay_core.errors import HearsayError
from hearsay_core.features import Feature
from hearsay_core.features.examples import Examples


def batches(
    examples: Examples, feature: Feature, rate: float, recipe: Recipe, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each step's crops and labels. The feature's first axis is time, ``rate`` a second."""
    rng = np.random.default_rng(seed)
    views, is_fake = examples.rows["view"].to_numpy(), examples.rows["is_fake"].to_numpy(bool)
    if is_fake.all() or not is_fake.any():
        raise HearsayError("A network needs both real and synthetic clips to train on.")
    rows = examples.rows.reset_index(drop=True)
    sides = [_draws(rows[side], recipe.batch_size // 2, rng) for side in (~is_fake, is_fake)]
    for _ in range(recipe.steps):
        chosen = np.concatenate([next(side) for side in sides])
        clips = [examples.read(feature, view) for view in views[chosen]]
        seconds = rng.uniform(*rng.choice(recipe.crop_seconds))
        length = min(max(1, round(seconds * rate)), max(map(len, clips)))
        yield np.stack([_crop(clip, length, rng) for clip in clips]), is_fake[chosen]


def _draws(rows: pd.DataFrame, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield row labels by weight, with each corpus within one row of its share every time."""
    rows = rows.sort_values("corpus", kind="stable")
    ends = rows["weight"].to_numpy(float).cumsum()
    edges = np.append(0, ends[~rows["corpus"].duplicated(keep="last")])
    while True:
        # Evenly spaced points share out the places. A fresh point then fills each of them.
        points = (rng.random() + np.arange(count)) / count * ends[-1]
        corpus = np.searchsorted(edges[1:-1], points, "right")
        points = rng.uniform(edges[corpus], edges[corpus + 1])
        yield rows.index.to_numpy()[np.searchsorted(ends[:-1], points, "right")]


def _crop(clip: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Cut a random stretch. A shorter clip is repeated, since padding would tell its length."""
    if len(clip) < length:
        return clip[np.arange(length) % len(clip)]
    start = rng.integers(len(clip) - length + 1)
    return clip[start : start + length]
