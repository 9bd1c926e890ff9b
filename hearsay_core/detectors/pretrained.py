"""A published detector, used as it is."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from hearsay_core.detectors import Detector
from hearsay_core.features import Feature
from hearsay_core.features.examples import Examples
from hearsay_core.features.published import Published
from hearsay_core.store import Arrays


class Pretrained(Detector):
    """Learns nothing here but its calibration."""

    model: Published
    """The model, and how it is fed."""
    trained_on: tuple[str, ...] = ()
    """Every corpus that it was trained on. Leave it out where that is not known."""
    fusion: Literal["member", "suppress", "never"] = "suppress"
    """``member`` needs ``trained_on``: an unknown model may have seen the validation clips."""
    twins: Literal[0] = 0

    @model_validator(mode="after")
    def _unknown_provenance_only_suppresses(self) -> Self:
        names = {name.strip().lower() for name in self.trained_on}
        if self.fusion == "member" and (not names or names & {"", "unknown"}):
            raise ValueError(
                "a model of unknown provenance may only suppress: list its corpora in "
                "'trained_on', or set 'fusion' to suppress or never"
            )
        return self

    def features(self) -> list[Feature]:
        return [self.model]

    def score(self, weights: Arrays, examples: Examples) -> np.ndarray:
        return np.ravel(examples.each(self.model))

    def located(self, start: Path) -> Self:
        return self.model_copy(update={"model": self.model.located(start)})


KIND = Pretrained
