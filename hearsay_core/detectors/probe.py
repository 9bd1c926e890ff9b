"""A frozen encoder's pooled layers into logistic regression."""

from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

from hearsay_core import linear, metrics
from hearsay_core.detectors import Detector
from hearsay_core.features import Feature
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.examples import Examples
from hearsay_core.features.moments import Moments
from hearsay_core.store import Arrays


class Probe(Detector):
    """One balanced logistic regression for each hidden state."""

    encoder: Encoder
    """Defaults to the study's."""
    layers: tuple[NonNegativeInt, ...] = Field((0, 1, 2, 3, 4), min_length=1)
    """Hidden states to read; 0 is the first layer's input. Later layers are never run."""
    combine: Literal["best", "average"] = "best"
    """Keep the layer with the lowest EER across the training folds, or average all logits."""
    pooling: Literal["mean", "mean_std"] = "mean"
    """What is kept of each unit over time."""
    c: PositiveFloat = 1.0
    """Inverse strength of the penalty."""

    def features(self) -> list[Feature]:
        return [Moments(encoder=self.encoder, taps=tuple(("hidden", n) for n in self.layers))]

    def fit(self, examples: Examples, seed: int) -> Arrays:
        pooled = self._pooled(examples)
        is_fake, weight, fold = (
            examples.rows[name].to_numpy() for name in ("is_fake", "weight", "fold")
        )

        def line(layer: int, rows: np.ndarray | slice) -> np.ndarray:
            return linear.fit_logistic(pooled[layer][rows], is_fake[rows], weight[rows], self.c)

        def error(layer: int) -> float:
            scores = np.zeros(len(fold))
            for held in (fold == k for k in np.unique(fold[fold >= 0])):
                scores[held] = linear.logits(line(layer, ~held), pooled[layer][held])
            return metrics.eer(scores[fold >= 0], is_fake[fold >= 0])

        kept = list(pooled)
        if self.combine == "best" and len(kept) > 1:
            kept = [min(kept, key=error)]
        lines = np.stack([line(layer, slice(None)) for layer in kept])
        return {"layers": np.array(kept), "lines": lines}

    def score(self, weights: Arrays, examples: Examples) -> np.ndarray:
        pooled = self._pooled(examples)
        lines = zip(weights["layers"], weights["lines"], strict=True)
        return np.mean([linear.logits(line, pooled[layer]) for layer, line in lines], axis=0)

    def _pooled(self, examples: Examples) -> dict[int, np.ndarray]:
        moments = examples.stack(self.features()[0])[:, :, : 1 if self.pooling == "mean" else 2]
        return {
            layer: moments[:, n].reshape(len(moments), -1) for n, layer in enumerate(self.layers)
        }


KIND = Probe
