"""Features read from inside a pretrained speech encoder."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import NonNegativeInt

from hearsay_core.features import Feature, architectures
from hearsay_core.features.encoder import INT8_VERSION, Encoder, Place


class EncoderFeature(Feature):
    """A summary of some of an encoder's activations."""

    encoder: Encoder
    taps: tuple[tuple[Place, NonNegativeInt], ...]

    @property
    def source(self) -> Hashable:
        return self.encoder

    def files(self) -> list[Path]:
        return self.encoder.files()

    def versions(self) -> dict[str, int]:
        """Name its own version, int8's, and that of each architecture that is past version 1.

        Only the checkpoint can say which architecture it has, and it may not be on this machine.
        Version 1 goes unnamed so that adding an architecture outdates nothing.
        """
        raised = {name: number for name, number in architectures.versions().items() if number > 1}
        int8 = {"int8": INT8_VERSION} if self.encoder.precision == "int8" else {}
        return super().versions() | int8 | raised

    def versions_in_use(self) -> dict[str, int]:
        versions = self.versions()
        for name in architectures.versions().keys() & versions.keys():
            if type(architectures.of(self.encoder)) is not architectures.classes()[name]:
                del versions[name]
        return versions

    def input_names(self) -> list[str]:
        return [f"{place}.{number}" for place, number in self.taps]

    def parts(self) -> list[Self]:
        return [self.model_copy(update={"taps": (tap,)}) for tap in self.taps]

    @classmethod
    def extract(
        cls, features: Sequence[Self], waves: Sequence[np.ndarray]
    ) -> list[list[np.ndarray]]:
        from hearsay_core.features.activations import activations

        taps = {tap for feature in features for tap in feature.taps}
        summaries: list[dict[int, np.ndarray]] = [{} for _ in features]
        for index, found in activations(features[0].encoder, taps, waves):
            for feature, by_wave in zip(features, summaries, strict=True):
                by_wave[index] = feature.summarise([found[tap] for tap in feature.taps])
        return [[by_wave[index] for index in range(len(waves))] for by_wave in summaries]

    def of(self, wave: np.ndarray) -> np.ndarray:
        return self.extract([self], [wave])[0][0]

    @abstractmethod
    def summarise(self, activations: list[np.ndarray]) -> np.ndarray:
        """Reduce one clip's activations: a (frames, units) array for each tap."""
