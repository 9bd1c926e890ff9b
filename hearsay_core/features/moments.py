"""The mean and spread of hidden states over time."""

from typing import TYPE_CHECKING

import numpy as np

from hearsay_core.features.encoder import EncoderFeature

if TYPE_CHECKING:
    from torch import Tensor


class Moments(EncoderFeature):
    """Shape (taps, 2, units): each unit's mean, then its standard deviation."""

    def summarise(self, activations: list["Tensor"]) -> np.ndarray:
        import torch

        states = torch.stack(activations)
        return torch.stack([states.mean(1), states.std(1, correction=0)], 1).cpu().numpy()
