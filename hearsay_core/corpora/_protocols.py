"""The headerless protocol files of public corpora, and the attacks of the ASVspoof series."""

import csv
from pathlib import Path

import pandas as pd

from hearsay_core.corpora._clips import under
from hearsay_core.errors import HearsayError

LABELS = {"bonafide": "real", "spoof": "fake"}
# The 2019 evaluation set repeats two training algorithms under new names.
SAME_FAMILY = {"asvspoof19_A16": "asvspoof19_A04", "asvspoof19_A19": "asvspoof19_A06"}


def read_fields(path: Path, names: list[str], separator: str = r"\s+") -> pd.DataFrame:
    """Read each line's first fields as text. Quote marks are plain text in these files."""
    try:
        fields = pd.read_csv(
            path,
            sep=separator,
            names=names,
            usecols=range(len(names)),
            dtype=str,
            na_filter=False,
            quoting=csv.QUOTE_NONE,
        )
    except (OSError, ValueError) as error:
        raise HearsayError(
            f"Cannot read {path} as lines that start {', '.join(names)}: {error}"
        ) from None
    if fields.empty:
        raise HearsayError(f"{path} lists no clips.")
    return fields


def read_key(key: Path, names: list[str], audio: Path) -> pd.DataFrame:
    """Read an ASVspoof key, with our labels and the path of each trial's audio."""
    trials = read_fields(key, names)
    labels = trials["label"].map(LABELS)
    if labels.isna().any():
        line = " ".join(trials[labels.isna()].iloc[0]).strip()
        raise HearsayError(
            f"{key} is not a whole countermeasure (CM) key: field {names.index('label') + 1} "
            f"must be bonafide or spoof, but one line reads '{line}'."
        )
    return trials.assign(label=labels, path=under(audio, trials["id"] + ".flac"))


def name_attacks(trials: pd.DataFrame, edition: str | pd.Series) -> pd.DataFrame:
    """Turn ``attack`` into a generator and family. A01 is another system in each edition."""
    generator = edition + "_" + trials["attack"]
    family = generator.replace(SAME_FAMILY)
    return trials.drop(columns="attack").assign(generator=generator, family=family)
