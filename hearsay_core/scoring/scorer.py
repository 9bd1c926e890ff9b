"""A frozen model with all else that scoring a recording takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hearsay_core.audio.prepare import Preparation
from hearsay_core.metrics import Estimate
from hearsay_core.scoring.model import Model
from hearsay_core.scoring.verdicts import Baseline, CallRates


@dataclass(frozen=True)
class Scorer:
    """A model, how its windows are prepared, and the inner scores that set its thresholds."""

    study: str
    model: Model
    preparation: Preparation
    baselines: Mapping[str, Baseline]
    """The inner scores of each condition of which the study had enough clips."""
    spread: float
    """One real speaker's scatter over all conditions, for windows without a baseline."""
    calls: Sequence[CallRates] = ()
    """Its verdicts on made-up calls, if the study has measured them."""
    inner_eer: Estimate | None = None
    """The rule's out-of-fold EER on clean inner clips. It is not stored with a model."""
