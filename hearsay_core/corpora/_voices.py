"""The voices that several corpora share, named alike in all of them."""

import pandas as pd

LJ = "lj"


def lj_voice(utterances: pd.Series) -> dict[str, str | pd.Series]:
    """Give LJ Speech utterances, such as LJ001-0008, their speaker and their chapter as group."""
    return {"speaker": LJ, "group": f"{LJ}_" + utterances.str.replace("-.*", "", regex=True)}


def librispeech_speaker(numbers: pd.Series) -> pd.Series:
    """Name LibriSpeech speakers by their numbers."""
    return "ls_" + numbers
