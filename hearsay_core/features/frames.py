"""Hidden states frame by frame, for detectors that learn their own pooling."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from hearsay_core.features import device
from hearsay_core.features.encoder_feature import EncoderFeature

if TYPE_CHECKING:
    from torch import Tensor


class Frames(EncoderFeature):
    """Shape (frames, taps, units), as float16. Each frame of each tap is layer-normalised."""

    average: PositiveInt = 1
    """Neighbouring frames that are then averaged into one."""

    def join(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(parts, axis=1)

    def summarise(self, activations: list[np.ndarray]) -> np.ndarray:
        import torch

        states = torch.from_numpy(np.stack(activations, 1)[None])
        with device.one_core():
            return self.reduce(states)[0].half().numpy()

    def reduce(self, states: "Tensor") -> "Tensor":
        """Normalise and average (clips, frames, taps, units). The last group may be smaller."""
        from torch.nn import functional

        states = functional.layer_norm(states, states.shape[-1:])
        averaged = functional.avg_pool1d(states.flatten(2).mT, self.average, ceil_mode=True)
        return averaged.mT.unflatten(2, states.shape[2:])
