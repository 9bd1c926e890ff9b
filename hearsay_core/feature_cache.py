"""Features on disk: one small file for each feature and view, computed once."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from hearsay_core import parallel, store
from hearsay_core.clips import Data
from hearsay_core.code_keys import code_key
from hearsay_core.errors import HearsayError
from hearsay_core.features import Feature, extract
from hearsay_core.features.examples import Examples
from hearsay_core.inventory import stamp
from hearsay_core.study import Study
from hearsay_core.views import training_views, validation_views, waveform

_VIEWS_A_TASK = 32
Need = tuple[pd.DataFrame, Sequence[Feature]]
"""Views, and the features that are wanted of them."""


def study_needs(data: Data) -> dict[str, Need]:
    """Say what each detector needs in order to be trained and validated."""
    needs: dict[str, Need] = {}
    for name in data.study.detectors:
        detector = data.study.detector(name)
        rows = pd.concat([training_views(data, detector), validation_views(data, detector)])
        needs[name] = (rows.drop_duplicates(["clip", "condition"]), detector.features())
    return needs


def fill(study: Study, needs: Iterable[Need]) -> None:
    """Compute what the cache lacks. Features of one encoder share a pass, whoever wants them."""
    needs = list(needs)
    folders = {feature: _folder(study, feature) for _, features in needs for feature in features}

    def lacking() -> list[tuple[Any, tuple[Feature, ...]]]:
        found: dict[str, tuple[Any, tuple[Feature, ...]]] = {}
        for rows, features in needs:
            for row in rows.itertuples():
                if new := [f for f in features if not _file(folders[f], row.view).exists()]:
                    found[row.view] = (row, (*found.get(row.view, (row, ()))[1], *new))
        return list(found.values())

    if not lacking():
        return
    # A second process waits here, and then finds the work done.
    with store.lock(study.runs / "features" / study.name):
        groups: dict[tuple[Feature, ...], list[Any]] = {}
        for row, features in sorted(lacking(), key=lambda need: -need[0].seconds):
            groups.setdefault(features, []).append(row)
        tasks = [
            (
                {feature: folders[feature] for feature in features},
                rows[first : first + _VIEWS_A_TASK],
            )
            for features, rows in groups.items()
            for first in range(0, len(rows), _VIEWS_A_TASK)
        ]
        total = sum(map(len, groups.values()))
        with tqdm(
            desc="features", total=total, unit="view", leave=False, delay=2, mininterval=1
        ) as bar:
            for count in parallel.each(lambda task: _compute(study, *task), tasks):
                bar.update(count)


def cached_examples(study: Study, rows: pd.DataFrame, features: Sequence[Feature]) -> Examples:
    """Give views their features, from the cache."""
    fill(study, [(rows, features)])
    folder = cache(partial(_folder, study))

    def read(feature: Feature, view: str) -> np.ndarray:
        file = _file(folder(feature), view)
        if (found := store.ARRAYS.find(file)) is None:
            damaged = list(rows[rows["view"] == view].head(1).itertuples())
            _compute(study, {feature: folder(feature)}, damaged)
            found = store.read_arrays(file)
        return found["values"]

    return Examples(rows, read)


def files_key(study: Study, paths: Iterable[Path]) -> str:
    """Digest local files' content, reading each version of a file once."""

    def digest(path: Path) -> str:
        if not path.is_file():
            raise HearsayError(f"{path} does not exist. Correct its path in {study.file}.")
        stem = study.runs / "digests" / store.key(path, stamp(path))
        table = store.TABLE.cached(
            stem, lambda: pd.DataFrame({"sha256": [store.file_sha256(path)]})
        )
        return str(table["sha256"].item())

    return store.key([digest(path) for path in paths])


def _folder(study: Study, feature: Feature) -> Path:
    kind = type(feature)
    key = store.key(feature, files_key(study, feature.files()), code_key(kind.__module__))
    return study.runs / "features" / f"{kind.__name__.lower()}-{key}"


def _file(folder: Path, view: str) -> Path:
    return folder / f"{view[:2]}/{view}{store.ARRAYS.suffix}"


def _compute(study: Study, folders: dict[Feature, Path], rows: list[Any]) -> int:
    for feature, values in extract(folders, [waveform(study, row) for row in rows]).items():
        for row, value in zip(rows, values, strict=True):
            store.write_arrays(_file(folders[feature], row.view), {"values": value})
    return len(rows)
