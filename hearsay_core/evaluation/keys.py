"""Keys: their labels, the rows chosen from them, and their join to a score table by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hearsay_core import tables
from hearsay_core.errors import HearsayError, examples, unknown
from hearsay_core.tables.trials import ASVSPOOF_2021_SUBSETS, RENAMED_SUBSETS, name_columns


@dataclass(frozen=True)
class Selection:
    """Which rows of the key count.

    Parameters
    ----------
    subset : str, optional
        A value of the ``subset`` column, or "all". An ASVspoof 2021 key defaults to "eval".
    only, without : mapping of str to sequence of str
        By column, the values whose rows are kept, or left out. Letter case does not matter.
        A column that tells only one class apart, such as the attack, keeps all of the other.

    Examples
    --------
    >>> no_encodec = Selection(without={"codec": ["C04", "C07"]})
    """

    subset: str | None = None
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)
    without: Mapping[str, Sequence[str]] = field(default_factory=dict)


def find_column(table: pd.DataFrame, name: str) -> str:
    """Return the column that a user means: by its own name, or another name of the same thing."""
    columns = {tables.plain_word(column): column for column in table.columns}
    for canonical, aliases in tables.TRIAL_COLUMNS.items():
        if canonical in table:
            columns = dict.fromkeys(map(tables.plain_word, aliases), canonical) | columns
    if tables.plain_word(name) not in columns:
        raise HearsayError(unknown("column", name, table.columns))
    return columns[tables.plain_word(name)]


def read_labels(table: pd.DataFrame, one_means: str) -> pd.Series:
    """Return whether each row is synthetic."""
    if "label" not in table:
        if "generator" in table and table["generator"].str.fullmatch(r"a\d\d").all():
            return table["generator"] != "a00"  # SpoofCeleb
        raise HearsayError(
            f"{table.attrs['source']} has no label column, only {', '.join(table.columns)}. "
            "Give a key with labels as --key, or use --all-are if every clip is of one class."
        )
    is_fake = tables.parse_labels(table["label"]) == "fake"
    if one_means == "real" or ("score" in table and tables.holds_pairs(table["score"])):  # NII
        # Only numbers and truth values change meaning.
        return is_fake ^ table["label"].str.contains(r"(?i)\d|true|false|^yes$|^no$")
    return is_fake


def select(
    table: pd.DataFrame, selection: Selection, is_fake: np.ndarray | None = None
) -> tuple[np.ndarray, str]:
    """Return which rows count, and that choice in words."""
    rules = [(column, values, True) for column, values in selection.only.items()]
    rules += [(column, values, False) for column, values in selection.without.items()]
    subset = selection.subset
    if subset is None and "subset" in table and "subset" not in selection.only:
        present = set(_spelled(table["subset"].drop_duplicates()))
        # These subsets are different tests, and the figures in papers are those of eval.
        subset = "eval" if "eval" in present and present <= ASVSPOOF_2021_SUBSETS else None
    if subset not in (None, "all"):
        rules.insert(0, ("subset", [str(subset)], True))
    chosen, words = np.ones(len(table), bool), []
    for name, values, keep in rules:
        cells = table[find_column(table, name)]
        spelled, wanted = _spelled(cells), _spelled(pd.Series(values, dtype=str))
        occurs = wanted.isin(spelled.unique())
        if not occurs.all():
            absent = values[int(occurs.argmin())]
            raise HearsayError(unknown(name, absent, sorted(cells.unique())[:50]))
        matches = spelled.isin(wanted).to_numpy()
        if keep and is_fake is not None:
            matches = matches | _untouched_class(cells, matches, is_fake)
        chosen &= matches == keep
        words.append(f"{name} is {'' if keep else 'not '}{' or '.join(values)}")
    if not chosen.any():
        raise HearsayError(f"No row is left where {' and '.join(words)}.")
    return chosen, " and ".join(words) or "all rows"


def refuse_unmatched(
    scores: pd.DataFrame, key: pd.DataFrame, chosen: np.ndarray, places: np.ndarray, advice: str
) -> None:
    """Stop unless every chosen row of the key has a score, and every score a row."""
    is_stray = np.ones(len(scores), bool)
    is_stray[places[places >= 0]] = False
    problems = [
        f"{len(names)} {what}: {examples(names)}."
        for names, what in [
            (key["name"][chosen & (places < 0)], "clip(s) in the key have no score"),
            (scores["name"][is_stray], "scored clip(s) are not in the key"),
        ]
        if len(names)
    ]
    if problems:
        files = f"{scores.attrs['source']} does not match {key.attrs['source']}."
        raise HearsayError(" ".join([files, *problems, advice]).rstrip())


def _untouched_class(cells: pd.Series, matches: np.ndarray, is_fake: np.ndarray) -> np.ndarray:
    """Mark the class, if any, of which a column says nothing, as the attack of real speech."""
    for in_class in (is_fake, ~is_fake):
        is_real_speech = cells.name == "generator" and not is_fake[in_class].any()
        is_blank = cells[in_class].isin(["", "-", "bonafide"]).all() and cells.name != "label"
        if (is_real_speech or is_blank) and not matches[in_class].any():
            return in_class
    return np.zeros_like(matches)


def _spelled(cells: pd.Series) -> pd.Series:
    """Spell values for comparison."""
    plain = {cell: tables.plain_name(cell) for cell in cells.unique()}
    return cells.map({cell: RENAMED_SUBSETS.get(name, name) for cell, name in plain.items()})


def best_match(scored: pd.Series, key: pd.DataFrame) -> tuple[np.ndarray, str]:
    """Join by whichever of the key's columns of names, such as id and path, matches the most."""
    if len(scored) == len(key) and (scored.to_numpy(object) == key["name"].to_numpy(object)).all():
        return np.arange(len(key)), "exact name"
    indexes = {name: pd.Index(key[name].to_numpy(object), object) for name in name_columns(key)}
    columns = [name for name, index in indexes.items() if index.is_unique]
    found = {name: indexes[name].get_indexer(scored.to_numpy(object)) for name in columns}
    exact = {name: (rows >= 0).sum() for name, rows in found.items()}
    columns.sort(key=lambda name: (-exact[name], name != "name"))
    best, how, ambiguity = np.full(len(scored), -1), "exact name", None
    for column in columns:
        try:
            rows = found[column]
            if exact[column] < len(scored):
                rows = tables.match_names(scored.tolist(), key[column].tolist(), any_suffix=True)
        except tables.AmbiguousNameError as error:
            ambiguity = error
            continue
        if (rows >= 0).sum() > (best >= 0).sum():
            best = rows
            if exact[column] < len(scored):
                how = "name, less leading folders and audio extension"
        if (best >= 0).all():
            break
    if (best < 0).all():
        tables.refuse_repeats(key["name"])
        if ambiguity:
            raise HearsayError(f"Cannot join the scores to {key.attrs['source']}: {ambiguity}")
    places = np.full(len(key), -1)
    places[best[best >= 0]] = np.flatnonzero(best >= 0)
    return places, how
