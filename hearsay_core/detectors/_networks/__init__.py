"""The trainable networks, and the one loop that trains them. Import them only to run one."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from hearsay_core.settings import Settings


def _ascending(seconds: tuple[float, float]) -> tuple[float, float]:
    if not 0.1 <= seconds[0] <= seconds[1]:
        raise ValueError("a range is [shortest, longest], and starts at 0.1 s or more")
    return seconds


Ranges = Annotated[
    tuple[Annotated[tuple[float, float], AfterValidator(_ascending)], ...], Field(min_length=1)
]


class Recipe(Settings):
    """How a network is trained: AdamW, a linear warm-up, then a cosine down to zero."""

    steps: PositiveInt = 2500
    """Batches to train on. The weights after the last are kept; no checkpoint is picked."""
    batch_size: int = Field(32, ge=2, multiple_of=2)
    """Clips in a batch, half of each class."""
    crop_seconds: Ranges = ((0.9, 1.2), (1.8, 2.4))
    """Ranges of training lengths. Each batch draws one range, and one length from it."""
    learning_rate: PositiveFloat = 5e-4
    """The peak rate."""
    warm_up: float = Field(0.08, ge=0, lt=1)
    """Share of the steps over which the rate rises."""
    weight_decay: NonNegativeFloat = 0.0
    """AdamW's decay."""
    gradient_clip: PositiveFloat = 1.0
    """Largest norm of a step's gradient."""
    label_smoothing: float = Field(0.05, ge=0, lt=1)
    """Share of each target that is spread evenly over both classes."""
