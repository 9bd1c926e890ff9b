"""Score a corpus with a model, shard by shard, and keep each score as it comes."""

import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hearsay_core import parallel, store
from hearsay_core.audio import RATE
from hearsay_core.audio.decode import DECODING_VERSION, decode
from hearsay_core.audio.effects import DEGRADATION_VERSION
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.audio.perturbations import PERTURBATIONS
from hearsay_core.audio.prepare import Preparation, net_speech
from hearsay_core.benchmark.corpora import Corpus
from hearsay_core.benchmark.models import Model
from hearsay_core.errors import HearsayError
from hearsay_core.features import device
from hearsay_core.parallel.progress import progress
from hearsay_core.scoring.journal import Journal

CLEAN = "clean"
_SHARD_WAVES = {"cpu": 16, "cuda": 128, "mps": 64}
_FAILURES_TO_GIVE_UP = 16
Outcome = dict[str, Any]
"""A ``score`` and the ``seconds`` that it took, or a ``problem``."""


class Variant(NamedTuple):
    """What is done to every clip: a perturbation, and a cut after so many seconds of speech."""

    perturbation: str = CLEAN
    seconds: int | None = None

    @property
    def name(self) -> str:
        """Such as ``clean`` or ``playback-3s``."""
        return self.perturbation + (f"-{self.seconds}s" if self.seconds else "")


def score_corpus(
    model: Model, corpus: Corpus, variants: Sequence[Variant], seed: int, work: Path
) -> pd.DataFrame:
    """Return a row for each variant and clip, with ``score``, ``seconds`` and ``problem``."""
    identity = model.key(), DECODING_VERSION, DEGRADATION_VERSION, seed, corpus.name
    journal = Journal(work / f"{store.key(identity)}.jsonl")
    paths = corpus.clips["path"].tolist()
    stems = [store.key(ascii(path), store.stamp(path)) for path in paths]
    lacking = {
        stem: (path, wanted)
        for stem, path in zip(stems, paths, strict=True)
        if (wanted := [one for one in variants if f"{stem} {one.name}" not in journal])
    }
    size = max(1, _SHARD_WAVES[device.kind()] // len(variants))
    order = list(lacking)
    shards = [order[first : first + size] for first in range(0, len(order), size)]
    tasks = ([lacking[stem] for stem in shard] for shard in shards)
    problems: dict[str, Outcome] = {}
    clock, scored = time.perf_counter(), len(journal)
    with progress(f"{model.name} on {corpus.name}", len(lacking), "clip") as bar:
        results = parallel.spread(partial(_score_shard, model, seed), tasks)
        for shard, outcomes in zip(shards, results, strict=True):
            keys = [f"{stem} {one.name}" for stem in shard for one in lacking[stem][1]]
            before, clock = clock, time.perf_counter()
            seconds = (clock - before) / len(keys)
            found = dict(zip(keys, outcomes, strict=True))
            good = {key: one | {"seconds": seconds} for key, one in found.items() if "score" in one}
            journal.add(good)
            # A problem is not kept, since a rerun may find it mended.
            problems |= {key: one for key, one in found.items() if key not in good}
            if not (scored := scored + len(good)) and len(problems) >= _FAILURES_TO_GIVE_UP:
                _check_not_all_failed(model, corpus, list(problems.values()))
            bar.update(len(shard))
    outcomes = [
        journal.get(f"{stem} {one.name}") or problems[f"{stem} {one.name}"]
        for one in variants
        for stem in stems
    ]
    if not scored:
        raise HearsayError(f"No clip of {corpus.name} got a score: {outcomes[0]['problem']}")
    index = pd.MultiIndex.from_product([[one.name for one in variants], corpus.clips.index])
    return pd.DataFrame(outcomes, index, ["score", "seconds", "problem"])


def _check_not_all_failed(model: Model, corpus: Corpus, outcomes: Sequence[Outcome]) -> None:
    if failures := [one["problem"] for one in outcomes if one.get("is_the_models")]:
        raise HearsayError(f"{model.name} fails on the first clips of {corpus.name}. {failures[0]}")


def _score_shard(
    model: Model, seed: int, clips: Sequence[tuple[str, Sequence[Variant]]]
) -> list[Outcome]:
    """Return an outcome for each variant of each clip."""
    outcomes: list[Outcome | str] = []
    waves: dict[int, dict[str, np.ndarray]] = {}
    for path, variants in clips:
        try:
            made = _variants_of(Path(path), variants, model.rate, seed)
        except UnreadableError as error:
            outcomes += [{"problem": str(error)}] * len(variants)
            continue
        for wave, rate in made:  # A short clip is the same at every later checkpoint.
            outcomes.append(digest := store.samples_key(wave))
            waves.setdefault(rate, {})[digest] = wave
    by_digest: dict[str, Outcome] = {}
    for rate, own in waves.items():
        by_digest.update(zip(own, _scored(model, list(own.values()), rate), strict=True))
    return [by_digest[one] if isinstance(one, str) else one for one in outcomes]


def _variants_of(
    path: Path, variants: Sequence[Variant], rate: int, seed: int
) -> list[tuple[np.ndarray, int]]:
    """Return each variant's samples and their rate. Only an unaltered clip skips our own rate."""
    altered = {one.perturbation for one in variants if one != Variant()}
    samples = decode(path, plain_average=True) if altered else np.zeros(0)
    heard = {CLEAN: samples}
    for name, perturb in PERTURBATIONS.items():
        if name in altered:  # The draw comes from the audio, so every model hears the same.
            draw = int(store.key(seed, store.samples_key(samples), name), 16)
            heard[name] = perturb(samples, np.random.default_rng(draw))
    cut = {one.perturbation for one in variants if one.seconds}
    speech = {name: net_speech(heard[name], Preparation()) for name in cut}

    def made(variant: Variant) -> tuple[np.ndarray, int]:
        if variant.seconds:
            return speech[variant.perturbation][: variant.seconds * RATE], RATE
        if variant.perturbation != CLEAN:
            return heard[variant.perturbation], RATE
        return decode(path, rate, plain_average=True), rate

    return list(map(made, variants))


def _scored(model: Model, waves: Sequence[np.ndarray], rate: int) -> list[Outcome]:
    """One clip that a model cannot take, such as a very short one, must not cost the others."""
    try:
        scores = model.scores(waves, rate)
    except HearsayError as error:
        if len(waves) == 1:
            return [{"problem": str(error), "is_the_models": True}]
        return [outcome for wave in waves for outcome in _scored(model, [wave], rate)]
    unusable: Outcome = {"problem": "its score is not a finite number", "is_the_models": True}
    return [{"score": float(score)} if math.isfinite(score) else unusable for score in scores]
