"""Score files and keys: their columns, and the layouts of those that have no header."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from hearsay_core.tables.cells import parse_scores, plain_word, refuse_repeats, unescape_formulas
from hearsay_core.tables.delimited import LIST, Aliases, read_table

TRIAL_COLUMNS: Aliases = {
    "name": (
        *("filename", "file", "path", "filepath", "id", "clip", "utterance", "utt_id", "trial"),
        *("recording", "audio_path", "wav_path"),
    ),
    "score": ("cm-score", "scores", "llr", "logit", "probability", "prob", "prediction"),
    "label": (
        "cm-label",
        "labels",
        "target",
        "key",
        "class",
        "truth",
        "is_fake",
        "is_spoof",
        "is_synthetic",
        "ground_truth",
    ),
    "generator": ("attack", "attack_id", "method_name", "model_name", "system"),
    "speaker": ("speaker_id", "spk"),
}
"""The columns of score files and keys, with their other names in order of preference."""

ASVSPOOF_KEYS = {
    "2019": "speaker name - generator label",
    "2021 la": "speaker name codec transmission generator label trim subset",
    "2021 df": "speaker name codec source generator label trim subset vocoder - - - -",
    "5": "speaker name sex codec quality source tag generator label -",
}
"""The fields of each edition's countermeasure key. "-" is a field that nothing uses."""
ASVSPOOF_2021_SUBSETS = {"eval", "progress", "hidden"}
RENAMED_SUBSETS = {"hidden_track": "hidden"}
"""What the first ASVspoof 2021 keys called a subset, and what it is called since."""

HEADERLESS_LAYOUTS = (
    "name label",
    "score label",
    "name score",  # ASVspoof 2021 scores, Speech DF Arena
    "name score label",
    "name label score",
    "speaker name score label",  # ASVspoof5 baselines
    "name generator label score",  # clovaai/aasist
    *ASVSPOOF_KEYS.values(),
)
_STUDY_COLUMNS = {"name", "score", "label", "generator", "family", "group", "speaker"}


def read_trials(
    path: Path | str,
    required: Sequence[str],
    headings: Mapping[str, str] | None = None,
    any_score: bool = False,
) -> pd.DataFrame:
    """Read a score file or a key: `TRIAL_COLUMNS` under a header, or a headerless layout.

    ``headings`` come before a column's usual ones. With ``any_score``, a column of numbers under
    any heading will do for the required ``score``.
    """
    chosen = {name: (first, name, *TRIAL_COLUMNS[name]) for name, first in (headings or {}).items()}
    columns = {**TRIAL_COLUMNS, **chosen}
    table = read_table(path, columns, required, HEADERLESS_LAYOUTS, "score" * any_score)
    if is_own_table(table) or is_study_table(table):
        return unescape_formulas(table)
    return table


def read_names(path: Path | str) -> pd.DataFrame:
    """Read a table with a column of names, or a plain list with one name a line."""
    table = read_table(path, TRIAL_COLUMNS, ["name"], (*HEADERLESS_LAYOUTS, LIST))
    return unescape_formulas(table) if is_own_table(table) else table


def read_path_columns(path: Path | str) -> list[list[str]]:
    """Return each column of a list or table that may hold paths, such as ``id`` and ``path``."""
    table = read_names(path)
    return [table[name][table[name] != ""].tolist() for name in name_columns(table)]


def name_columns(table: pd.DataFrame) -> list[str]:
    """List a table's columns of names, the preferred one first."""
    headings = set(map(plain_word, TRIAL_COLUMNS["name"]))
    return ["name", *(column for column in table if plain_word(column) in headings)]


def is_own_table(table: pd.DataFrame) -> bool:
    """Tell whether a table has the columns with which `hearsay score` starts its own."""
    header = table.attrs.get("header", {})
    written = [plain_word(header.get(column, "")) for column in ("name", "score", "verdict")]
    return written == ["filename", "cmscore", "verdict"]


def is_study_table(table: pd.DataFrame) -> bool:
    """Tell whether a table has the columns in which a study gives its clips' scores."""
    return set(table.columns) >= _STUDY_COLUMNS


def read_scores(path: Path | str) -> pd.Series:
    """Read a score file as floats by name. The direction of the scores is left as it is."""
    table = read_trials(path, ["name", "score"])
    refuse_repeats(table["name"])
    scores = parse_scores(table["score"], table["name"])
    return pd.Series(scores, index=pd.Index(table["name"], name="name"), name="score")
