"""A trainable detector of the user's own, in a Python file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from hearsay_core.detectors import Detector
from hearsay_core.errors import HearsayError
from hearsay_core.features import Feature, user_code
from hearsay_core.features.examples import Examples
from hearsay_core.features.waveform import Waveform
from hearsay_core.store import Arrays

_PREFIX = "own."
"""Keeps the user's names apart from those that the store adds."""


class Custom(Detector):
    """A class with ``fit(waves, is_fake, weights, seed)`` and ``score(arrays, waves)``."""

    python: user_code.ClassAddress
    """``file.py:Class``, from the study's folder."""
    arguments: user_code.Arguments = "{}"
    """Keyword arguments with which the class is made, such as ``{depth: 3}``."""
    uses: tuple[str, ...] = ()
    """Other files that the class reads, so that a change to one outdates its fits."""

    def features(self) -> list[Feature]:
        return [Waveform()]

    def fit(self, examples: Examples, seed: int) -> Arrays:
        is_fake, weights = (examples.rows[n].to_numpy(copy=True) for n in ("is_fake", "weight"))
        learned = self._call("fit", _Waves(examples), is_fake.astype(bool), weights, seed)
        if not isinstance(learned, Mapping):
            raise HearsayError(f"fit of {self.python} must return a dict of arrays.")
        arrays = {f"{_PREFIX}{name}": np.asarray(value) for name, value in learned.items()}
        for name, array in zip(learned, arrays.values(), strict=True):
            if array.dtype.kind not in "biuf":
                raise HearsayError(f"fit of {self.python} returned {name!r}, which is not numbers.")
        return arrays

    def score(self, weights: Arrays, examples: Examples) -> np.ndarray:
        scores = self._scores(weights, examples)
        if len(scores) > 1 and np.isfinite(scores).all():
            alone = self._scores(weights, examples.take(slice(1)))[0]
            # Batches round differently; scaling by the clips at hand moves a score much further.
            if not np.isclose(alone, scores[0], atol=0.02 * scores.std() + 1e-4):
                raise HearsayError(
                    f"{self.python} scores a clip {scores[0]:.4g} among others and {alone:.4g} "
                    "alone. A score must depend only on its own clip and on what fit returned."
                )
        return scores

    def located(self, start: Path) -> Self:
        uses = tuple(user_code.located_file(start, path) for path in self.uses)
        python = user_code.located_class(start, self.python)
        return self.model_copy(update={"python": python, "uses": uses})

    def files(self) -> list[Path]:
        return [user_code.class_file(self.python), *map(Path, self.uses)]

    def _scores(self, weights: Arrays, examples: Examples) -> np.ndarray:
        arrays = {name.removeprefix(_PREFIX): array for name, array in weights.items()}
        scores = np.asarray(self._call("score", arrays, _Waves(examples)), float)
        if scores.shape != (len(examples),):
            raise HearsayError(
                f"score of {self.python} must return one number a wave: it gave the shape "
                f"{scores.shape} for {len(examples)} waves."
            )
        return scores

    def _call(self, method: str, *arguments: Any) -> Any:
        # A new module and instance each time, so that no fold's state reaches another's scores.
        kind = user_code.load_class(self.python)
        try:
            return getattr(kind(**json.loads(self.arguments)), method)(*arguments)
        except Exception as error:
            raise HearsayError(f"{method} of {self.python} failed: {error!r}") from error


@dataclass(frozen=True)
class _Waves(Sequence[np.ndarray]):
    """Prepared waveforms that are read when indexed, since a corpus may not fit in memory."""

    examples: Examples

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, int | np.integer):
            return self.examples.read(Waveform(), self.examples.rows["view"].iloc[position])
        return _Waves(self.examples.take(position))


KIND = Custom
