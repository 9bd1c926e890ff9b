"""What the detectors that train a network have in common."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from hearsay_core.audio import RATE
from hearsay_core.detectors import Detector
from hearsay_core.detectors._networks import Recipe
from hearsay_core.detectors._networks.batches import batches
from hearsay_core.features import Feature
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.examples import Examples
from hearsay_core.features.frames import FRAMES_A_SECOND, Frames
from hearsay_core.store import Arrays

if TYPE_CHECKING:
    from torch import nn


class Neural(Recipe, Detector):
    """A network on one feature, `Waveform` or `Frames`. It trains on crops and scores views."""

    @abstractmethod
    def network(self, shape: tuple[int, ...]) -> "nn.Module":
        """Build the untrained network, given the shape of its feature at one instant."""

    def fit(self, examples: Examples, seed: int) -> Arrays:
        from hearsay_core.detectors._networks import loop

        (feature,) = self.features()
        rate = FRAMES_A_SECOND / feature.average if isinstance(feature, Frames) else RATE
        crops = batches(examples, feature, rate, self, seed)
        return loop.train(partial(self._network_for, examples), crops, self, seed)

    def score(self, weights: Arrays, examples: Examples) -> np.ndarray:
        from hearsay_core.detectors._networks import loop

        if not len(examples):
            return np.zeros(0)
        clips = map(partial(examples.read, *self.features()), examples.rows["view"])
        return loop.score(partial(self._network_for, examples), weights, clips)

    def _network_for(self, examples: Examples) -> "nn.Module":
        return self.network(examples.take(slice(1)).stack(*self.features()).shape[2:])


class BackEnd(Neural):
    """A network on a learned weighting of an encoder's hidden states."""

    encoder: Encoder
    """Defaults to the study's."""
    layers: tuple[NonNegativeInt, ...] = Field(tuple(range(25)), min_length=1)
    """Hidden states to weigh; 0 is the first layer's input. Later layers are never run."""
    average_frames: PositiveInt = 1
    """Frames of 20 ms that are averaged into one. It divides the cache's size and a fit's time."""

    @property
    def frames(self) -> Frames:
        """What the back end reads."""
        taps = tuple(("hidden", layer) for layer in self.layers)
        return Frames(encoder=self.encoder, taps=taps, average=self.average_frames)

    def features(self) -> list[Feature]:
        return [self.frames]
