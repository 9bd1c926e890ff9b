"""Rows of prepared audio, whose features are read when a detector asks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hearsay_core.features import Feature, extract


@dataclass(frozen=True)
class Examples:
    """What a detector is fitted on, or scores.

    Rows to score have only ``view``, which identifies the prepared audio, and ``name``. Rows to fit
    on also have ``is_fake``, ``weight`` (the classes weigh the same, capped sets no more than their
    share, and the mean is 1), ``fold`` (-1 for extra data that no fold validates on), ``unit``
    (family or group), ``speaker``, ``corpus``, ``clip`` and ``condition``.
    """

    rows: pd.DataFrame
    read: Callable[[Feature, str], np.ndarray]
    """Returns one view's feature."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: np.ndarray | slice) -> Self:
        """Select rows by position or by mask."""
        return replace(self, rows=self.rows.iloc[positions])

    def each(self, feature: Feature) -> list[np.ndarray]:
        """Load a feature whose shape varies between rows."""
        return [self.read(feature, view) for view in self.rows["view"]]

    def stack(self, feature: Feature) -> np.ndarray:
        """Load a feature as one array, a row an example."""
        return np.stack(self.each(feature))


def from_waves(waves: Sequence[np.ndarray], features: Iterable[Feature]) -> Examples:
    """Compute features of prepared waves, and hold them in memory."""
    values = extract(features, waves)
    rows = pd.DataFrame({"view": [str(n) for n in range(len(waves))], "name": ""})
    return Examples(rows, lambda feature, view: values[feature][int(view)])
