"""What the two kinds of error cost, and the four named readings of that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from hearsay_core.errors import HearsayError


@dataclass(frozen=True)
class Cost:
    """What the two kinds of error cost, for the detection cost function (DCF).

    Parameters
    ----------
    prior : float
        The share of speech that is expected to be synthetic, strictly between 0 and 1.
    false_alarm : float
        The price of flagging real speech.
    miss : float
        The price of passing synthetic speech. Only the ratio of the two prices matters.

    Examples
    --------
    >>> Cost(prior=0.5, false_alarm=1, miss=1).threshold
    0.0
    """

    prior: float
    false_alarm: float
    miss: float

    def __post_init__(self) -> None:
        if not 0 < self.prior < 1:
            raise HearsayError(f"A prior must lie strictly between 0 and 1, not {self.prior}.")
        for price in (self.false_alarm, self.miss):
            if not 0 < price < math.inf:
                raise HearsayError(f"A cost must be positive and finite, not {price}.")

    @property
    def weights(self) -> tuple[float, float]:
        """What multiplies the false-alarm and miss rates, so that the best blind guess costs 1.

        >>> Cost(prior=0.5, false_alarm=1, miss=4).weights
        (1.0, 4.0)
        """
        flag_all, flag_none = (1 - self.prior) * self.false_alarm, self.prior * self.miss
        blind = min(flag_all, flag_none)
        return flag_all / blind, flag_none / blind

    @property
    def threshold(self) -> float:
        """The log-likelihood ratio above which flagging a clip is the cheaper bet."""
        false_alarm, miss = self.weights
        return math.log(false_alarm / miss)


Costs = Mapping[str, Cost]

COSTS: Costs = MappingProxyType(
    {
        "brief": Cost(prior=0.3, false_alarm=4, miss=1),
        "sponsor_code": Cost(prior=0.5, false_alarm=1, miss=4),
        "as_scored": Cost(prior=0.3, false_alarm=1, miss=4),
        "asvspoof5": Cost(prior=0.05, false_alarm=1, miss=10),
    }
)
CHALLENGE_COSTS = ("brief", "sponsor_code", "as_scored")
"""Three readings of the rules of the challenge that the first HEARSAY system was built for."""
