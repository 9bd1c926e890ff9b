"""Signal features into boosted trees."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from hearsay_core.detectors import _trees
from hearsay_core.detectors._tabular import Tabular
from hearsay_core.features import Feature
from hearsay_core.features.acoustic import Acoustic
from hearsay_core.features.examples import Examples
from hearsay_core.store import Arrays


class Handcrafted(Tabular):
    """LightGBM on spectral, cepstral, phase and voice features."""

    acoustic: Acoustic = Acoustic()
    """The feature families."""
    trees: PositiveInt = 300
    """Boosting rounds."""
    learning_rate: PositiveFloat = 0.05
    """Shrinkage of each tree."""
    leaves: int = Field(31, ge=2)
    """Most leaves in a tree."""
    least_rows_in_leaf: PositiveInt = 40
    """Fewest training rows in a leaf."""
    row_share: float = Field(0.8, gt=0, le=1)
    """Share of the rows that each tree sees."""
    column_share: float = Field(0.8, gt=0, le=1)
    """Share of the features that each tree sees."""

    def features(self) -> list[Feature]:
        return [self.acoustic]

    def fit(self, examples: Examples, seed: int) -> Arrays:
        rows = examples.rows
        inputs = examples.on_disk(self.inputs)
        parameters = {
            "objective": "binary",
            "num_iterations": self.trees,
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.least_rows_in_leaf,
            "bagging_fraction": self.row_share,
            "bagging_freq": 1,
            "feature_fraction": self.column_share,
            "max_bin": 63,
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": 1,  # Folds run side by side.
            "verbosity": -1,
        }
        text = _trees.grow(inputs, rows["is_fake"], rows["weight"], parameters)
        return {"trees": np.frombuffer(text.encode(), np.uint8)}

    def score(self, weights: Arrays, examples: Examples) -> np.ndarray:
        return _trees.predict(weights["trees"].tobytes(), self.inputs(examples))


KIND = Handcrafted
