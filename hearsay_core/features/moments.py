"""The mean and spread of hidden states over time."""

import numpy as np

from hearsay_core.features.encoder_feature import EncoderFeature


class Moments(EncoderFeature):
    """Shape (taps, 2, units): each unit's mean, then its standard deviation."""

    def summarise(self, activations: list[np.ndarray]) -> np.ndarray:
        return np.array([[states.mean(axis=0), states.std(axis=0)] for states in activations])
