"""From a table of trials to a table of figures, with a row for each value of some columns.

Studies and `hearsay evaluate` both measure through these functions. A table of trials has a row
a clip, in order of the clips' names, and these columns:

- ``is_fake``
- ``cluster``: what `hearsay_core.metrics.resampling_units` gives
- ``speaker``: resampled where a class has fewer than two clusters; "" if unknown
- ``score``, for the metrics, or ``flagged``, for the errors at a threshold
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hearsay_core import metrics
from hearsay_core.metrics import COSTS, Estimate
from hearsay_core.metrics.clusters import FAKE_UNIT, REAL_UNIT
from hearsay_core.metrics.costs import Costs
from hearsay_core.metrics.curves import STANDARD_FAR
from hearsay_core.metrics.resampling import DRAWS


def count_classes(is_fake: ArrayLike) -> dict[str, int]:
    """Count real and synthetic clips."""
    labels = np.asarray(is_fake, dtype=bool)
    return {"real": int((~labels).sum()), "fake": int(labels.sum())}


def measure(
    trials: pd.DataFrame,
    costs: Costs = COSTS,
    draws: int = DRAWS,
    seed: int = 0,
    fars: Sequence[float] = (STANDARD_FAR,),
) -> dict[str, Estimate]:
    """Return every metric of some trials, or none if they are all of one class."""
    if trials["is_fake"].nunique() < 2:
        return {}
    clips = trials["score"], trials["is_fake"], trials["cluster"]
    return metrics.intervals(*clips, costs, draws, seed, trials["speaker"], fars)


def error_rates(trials: pd.DataFrame, draws: int = DRAWS, seed: int = 0) -> dict[str, Estimate]:
    """Return the rates ``false_alarms`` and ``misses``, each where its class has clips."""
    found = {}
    for name, is_fake, unit in [("false_alarms", False, REAL_UNIT), ("misses", True, FAKE_UNIT)]:
        clips = trials[trials["is_fake"] == is_fake]
        if len(clips):
            wrong = clips["flagged"] != is_fake
            found[name] = metrics.share(
                wrong, clips["cluster"], draws, seed, clips["speaker"], unit
            )
    return found


def breakdown(
    trials: pd.DataFrame, by: Sequence[str], figures: Callable[[pd.DataFrame], dict[str, Any]]
) -> pd.DataFrame:
    """Split trials by some columns, and give each part its counts and its figures.

    Parameters
    ----------
    trials : DataFrame
        As this module describes it.
    by : sequence of str
        Columns of ``trials``. Their values are listed in order of first appearance.
    figures : callable
        Names the figures of one part, as `measure` and `error_rates` do.

    Returns
    -------
    DataFrame
        Indexed by ``by``, with the columns ``real`` and ``fake``, then one for each figure.
        A figure that a part lacks is NaN.
    """
    keys = [pd.Categorical(trials[column], trials[column].unique()) for column in by]
    rows = {
        values: count_classes(part["is_fake"]) | figures(part)
        for values, part in trials.groupby(keys, observed=True)
    }
    index = pd.MultiIndex.from_tuples(list(rows), names=list(by))
    index = index if len(by) > 1 else index.get_level_values(0)
    return pd.DataFrame(list(rows.values()), index, None if rows else ["real", "fake"])
