"""Ridge regression on an encoder's feed-forward units and on signal features, together."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from hearsay_core import linear
from hearsay_core.detectors import Detector
from hearsay_core.features import Feature
from hearsay_core.features.acoustic import Acoustic
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.examples import Examples
from hearsay_core.features.moments import Moments
from hearsay_core.store import Arrays


class Ridge(Detector):
    """One linear model on both. The feed-forward units are pooled after their nonlinearity, and
    so keep more of what happened in single frames than the hidden states do."""

    encoder: Encoder
    """Defaults to the study's."""
    layers: tuple[PositiveInt, ...] = Field((3, 4), min_length=1)
    """Layers, counted from 1, whose units' means and standard deviations are read."""
    acoustic: Acoustic | None = Acoustic()
    """Signal features, which together weigh as much as the encoder's; ``null`` for none."""
    penalty: PositiveFloat = 0.3
    """Strength of the ridge, against inputs of unit total variance."""

    def features(self) -> list[Feature]:
        units = Moments(encoder=self.encoder, taps=tuple(("inner", n) for n in self.layers))
        return [units, self.acoustic] if self.acoustic else [units]

    def fit(self, examples: Examples, seed: int) -> Arrays:
        from sklearn.linear_model import Ridge as Regression
        from sklearn.preprocessing import StandardScaler

        inputs, widths = self._inputs(examples)
        scaler = StandardScaler(copy=False).fit(inputs)
        evened = np.repeat(np.power(widths, -0.5, dtype=np.float32), widths)
        inputs = scaler.transform(inputs)
        inputs *= evened
        rows = examples.rows
        model = Regression(self.penalty, copy_X=False)
        model.fit(inputs, np.where(rows["is_fake"], 1, -1), rows["weight"].to_numpy())
        slopes = model.coef_ * evened / scaler.scale_
        return {"line": np.append(slopes, model.intercept_ - slopes @ scaler.mean_)}

    def score(self, weights: Arrays, examples: Examples) -> np.ndarray:
        return linear.logits(weights["line"], self._inputs(examples)[0])

    def _inputs(self, examples: Examples) -> tuple[np.ndarray, list[int]]:
        blocks = [examples.stack(feature).reshape(len(examples), -1) for feature in self.features()]
        return np.hstack(blocks), [block.shape[1] for block in blocks]


KIND = Ridge
