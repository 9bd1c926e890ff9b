"""Sort trials by the values of a study's ``breakdowns``, such as their language."""

from collections.abc import Sequence

import pandas as pd

LEAST_CLIPS = 10
"""Values with fewer clips are counted together."""
LEVELS = ["breakdown", "value"]


def stacked(trials: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Repeat one model's clean trials for each column, with its name and value under `LEVELS`.

    Within a column, the commonest value comes first.
    """
    parts = []
    for column in columns:
        values = trials[column].fillna("").astype(str).replace("", "not stated")
        values = values.mask(values.map(values.value_counts()) < LEAST_CLIPS, "others")
        part = trials.assign(breakdown=column, value=values)
        commonest_first = pd.Categorical(values, values.value_counts().index).argsort(kind="stable")
        parts.append(part.iloc[commonest_first])
    return pd.concat(parts or [trials.assign(breakdown="", value="")[:0]], ignore_index=True)
