"""The clips table that every reader returns."""

import pandas as pd

COLUMNS = ["id", "path", "label", "generator", "family", "speaker", "group", "subset"]


def complete(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that a reader left out, and put the standard ones first.

    A family defaults to the generator and a group to the speaker. Real clips have no generator,
    whatever a protocol puts in its place, and fake clips have no group.
    """
    further = [name for name in rows.columns if name not in COLUMNS]
    clips = rows.reindex(columns=COLUMNS + further).astype(object).fillna("").astype(str)
    clips["family"] = clips["family"].mask(clips["family"] == "", clips["generator"])
    clips["group"] = clips["group"].mask(clips["group"] == "", clips["speaker"])
    clips.loc[clips["label"] == "real", ["generator", "family"]] = ""
    clips.loc[clips["label"] == "fake", "group"] = ""
    return clips.reset_index(drop=True)
