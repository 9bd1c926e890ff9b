"""Encoder architectures: one module each, with an `Architecture` subclass named by its ``KIND``.

They import torch only inside functions, and transformers never: an int8 encoder does without both.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from math import ceil
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.features.encoder import Encoder, Place, Tap
from hearsay_core.settings import kinds

if TYPE_CHECKING:
    from torch import Tensor, nn

FRAMES_A_SECOND = 50
"""In every architecture."""
FRAME_SAMPLES = RATE // FRAMES_A_SECOND
Activations = dict[Tap, "Tensor"]
"""A tensor of shape (waves, frames, units) for each tap."""


class Architecture(ABC):
    """How to feed, load and tap the checkpoints of one ``model_type``.

    Parameters
    ----------
    config
        The content of the checkpoint's ``config.json``.
    """

    model_type: ClassVar[str]
    """What ``config.json`` calls it."""
    version: ClassVar[int] = 1
    """Raised when the same checkpoint and samples would give other activations."""
    time_axis: ClassVar[int]
    """The axis of `front_end`'s output that grows with the waves."""
    attention: ClassVar[str] = "sdpa"
    """The ``attn_implementation`` that transformers runs it with."""
    overrides: ClassVar[dict[str, Any]] = {}
    """Changes to the configuration, to leave out what is never run."""
    unused_weights: ClassVar[tuple[str, ...]] = ()
    """Prefixes of the weights that a checkpoint may lack."""
    never_quantised: ClassVar[tuple[str, ...]] = ()
    """Attribute names of the modules whose matrix products stay in float32 under int8."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config

    @property
    def most_samples(self) -> int | None:
        """The longest wave that it takes at once, if it has a limit."""
        return None

    @abstractmethod
    def front_end(self, waves: np.ndarray) -> np.ndarray:
        """Turn waves of shape (waves, samples) into the network's input."""

    def body(self, model: Any) -> Any:
        """Return the module to keep of what transformers loaded."""
        return model

    def body_for_int8(self, body: Any) -> Any:
        """Return a body that gives the same values, in the form that int8 should be traced from."""
        return body

    def run(self, body: Any, inputs: "Tensor") -> None:
        """Pass `front_end`'s output through the body. Hooks on the taps collect the results."""
        body(inputs)

    @abstractmethod
    def tap_modules(self, body: Any) -> dict[Tap, "nn.Module"]:
        """Find the module at each tap. An ``inner`` tap reads its input, the others its output."""

    def never_tuned(self, body: Any) -> list["nn.Module"]:
        """List the modules that fine-tuning leaves as they are."""
        return []

    def inputs(self, waves: np.ndarray) -> list[np.ndarray]:
        """Put waves through the front end: in several pieces, if they are over the limit."""
        length = waves.shape[1]
        if self.most_samples is None or length <= self.most_samples:
            return [self.front_end(waves)]
        frames = ceil(length / FRAME_SAMPLES)
        count = ceil(frames / (self.most_samples // FRAME_SAMPLES))
        cuts = [FRAME_SAMPLES * (frames * number // count) for number in range(1, count)]
        return [self.front_end(piece) for piece in np.split(waves, cuts, axis=1)]


@cache
def classes() -> dict[str, type[Architecture]]:
    """Return each architecture's class, by the name of its module."""
    return {name: import_module(f"{__name__}.{name}").KIND for name in kinds(__name__)}


def versions() -> dict[str, int]:
    """Return each architecture's version, by the name of its module."""
    return {name: kind.version for name, kind in classes().items()}


def of(encoder: Encoder) -> Architecture:
    """Return the adapter for a checkpoint."""
    file = encoder.checkpoint_folder() / "config.json"
    try:
        return from_config(json.loads(file.read_bytes()))
    except (OSError, ValueError) as error:
        raise HearsayError(f"Cannot load the encoder {encoder.name}: {error}") from None


def from_config(config: Any) -> Architecture:
    """Return the adapter for the content of a ``config.json``."""
    by_model_type = {kind.model_type: kind for kind in classes().values()}
    model_type = config.get("model_type") if isinstance(config, dict) else None
    if str(model_type) not in by_model_type:
        raise HearsayError(unknown("architecture", model_type, by_model_type))
    return by_model_type[str(model_type)](config)


def numbered(
    place: Place, modules: Iterable["nn.Module"], first: int = 1
) -> dict[Tap, "nn.Module"]:
    """Number some modules as the taps of one place."""
    return {(place, number): module for number, module in enumerate(modules, first)}
