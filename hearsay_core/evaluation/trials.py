"""From score files and their key to checked lists of trials, the same for every system."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import metrics, tables
from hearsay_core.errors import HearsayError, examples, unknown
from hearsay_core.evaluation import keys
from hearsay_core.evaluation.breakdown import count_classes
from hearsay_core.evaluation.scores import CLASSES, Meaning, Scores, interpret
from hearsay_core.evaluation.systems import Columns

_NAMING = ("family", "generator", "group", "speaker")


@dataclass(frozen=True)
class Trials:
    """The scored clips that count."""

    scores: Scores
    is_fake: np.ndarray
    columns: pd.DataFrame
    """All that the files say of the clips, as text."""
    account: dict[str, Any]
    """Which rows were used, and how many were not."""
    clusters: np.ndarray
    """Each synthetic clip's family or generator, and each real clip's group or speaker."""
    voices: np.ndarray
    """Each clip's speaker, by which a class with only one cluster is resampled."""


@dataclass(frozen=True)
class Listed:
    """The clips that have labels, and which of them were asked for."""

    table: pd.DataFrame
    is_fake: np.ndarray
    chosen: np.ndarray
    which: str

    @classmethod
    def of(
        cls,
        systems: Sequence[pd.DataFrame],
        key: Path | None,
        columns: Columns,
        meaning: Meaning,
        selection: keys.Selection,
        all_are: str | None,
    ) -> "Listed":
        """Read the key. Without one, the first score file that has labels serves as the key."""
        table = next((rows for rows in systems if "label" in rows), systems[0])
        if key is not None:
            table = tables.read_trials(key, ["name"], columns.headings())
        columns.check([table, *systems])
        is_fake = _labels(table, meaning, all_are)
        return cls(table, is_fake, *keys.select(table, selection, is_fake))


def align(
    systems: Mapping[str, pd.DataFrame],
    listed: Listed,
    meanings: Mapping[str, Meaning],
    common: bool = False,
) -> dict[str, Trials]:
    """Join each system to the listed clips. All must have scored the same, unless ``common``."""
    joins = {name: _join(rows, listed, common, len(systems) > 1) for name, rows in systems.items()}
    scored = {}
    for name, rows in systems.items():
        places = joins[name][0]
        # Only HEARSAY declines a clip. In another file an empty cell is a fault, and is named.
        may_decline = tables.is_own_table(rows) or common
        scored[name] = (places >= 0) & ~(may_decline & (rows["score"] == "").to_numpy()[places])
        if "label" in rows and rows.attrs["source"] != listed.table.attrs["source"]:
            at = scored[name] & listed.chosen
            _refuse_other_labels(rows.iloc[places[at]], listed.is_fake[at], meanings[name])
    counted = listed.chosen & np.all(list(scored.values()), axis=0)
    _check_counted(counted, scored, listed, common)

    order = np.flatnonzero(counted)
    if "name" in listed.table:  # So that the order of the files' rows cannot change a resample.
        names = listed.table["name"].to_numpy(object)[order].tolist()
        order = order[sorted(range(len(names)), key=names.__getitem__)]
        del names
    first = next(iter(systems))
    further = systems[first][systems[first].columns.difference([*listed.table, "score"])]
    columns = listed.table.drop(columns="score", errors="ignore").iloc[order]
    columns = columns.assign(**further.iloc[joins[first][0][order]].set_axis(columns.index))
    is_fake = listed.is_fake[order]
    units = _units(columns, is_fake, is_study=tables.is_study_table(systems[first]))
    account = count_classes(is_fake) | {
        "declined": count_classes(listed.is_fake[listed.chosen & ~counted]),
        "selected": listed.which,
        "not_selected": int((~listed.chosen).sum()),
    }
    found = {}
    for name, (places, how) in joins.items():
        scores = interpret(systems[name], places[order], meanings[name])
        found[name] = Trials(scores, is_fake, columns, account | {"joined_by": how}, *units)
    return found


def _join(
    rows: pd.DataFrame, listed: Listed, common: bool, is_one_of_several: bool
) -> tuple[np.ndarray, str | None]:
    """Return the place in a system's rows of each listed clip, or -1, and how it was found."""
    if "name" in rows:
        tables.refuse_repeats(rows["name"])
    if rows.attrs["source"] == listed.table.attrs["source"]:
        return np.arange(len(rows)), None
    for table in (rows, listed.table):
        if "name" not in table:
            raise HearsayError(
                f"{table.attrs['source']} has no column of names, so its rows cannot be joined to "
                "another file's. Name one with --name-column."
            )
    places, how = keys.best_match(rows["name"], listed.table)
    if not common:
        advice = "To compare them on the clips that all have, add --common."
        keys.refuse_unmatched(rows, listed.table, listed.chosen, places, advice * is_one_of_several)
    return places, how


def _check_counted(
    counted: np.ndarray, scored: Mapping[str, np.ndarray], listed: Listed, common: bool
) -> None:
    by_some = listed.chosen & np.any(list(scored.values()), axis=0)
    if not by_some.any() and not common:
        raise HearsayError(f"All {listed.chosen.sum()} clip(s) were declined: none has a score.")
    if not counted.any():
        raise HearsayError("No listed clip has a score from every system.")
    for name, has_score in scored.items():
        if (lacking := by_some & ~has_score).any() and not common:
            raise HearsayError(
                f"{name} declined {lacking.sum()} clip(s) that another system scored: "
                f"{examples(listed.table['name'][lacking])}. To compare them on the clips that "
                "all scored, add --common."
            )


def _units(
    columns: pd.DataFrame, is_fake: np.ndarray, is_study: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the clips' clusters and voices."""
    named = {name: tables.one_spelling(columns[name]) for name in _NAMING if name in columns}

    def first(*names: str) -> np.ndarray:
        """Return each clip's cell in the first of these columns that says anything of it."""
        found = np.full(len(columns), "", object)
        for cells in (named[name].to_numpy(object) for name in reversed(names) if name in named):
            # Public keys write "-" for nothing. A study takes it as a name like any other.
            found = np.where((cells != "") & (is_study | (cells != "-")), cells, found)
        return found

    family, group = first("family", "generator"), first("group", "speaker")
    return metrics.resampling_units(is_fake, family, group), first("speaker")


def _labels(listed: pd.DataFrame, meaning: Meaning, all_are: str | None) -> np.ndarray:
    if all_are is None:
        return keys.read_labels(listed, meaning.one_means).to_numpy()
    if all_are not in CLASSES:
        raise HearsayError(unknown("class", all_are, CLASSES))
    if "label" in listed:
        raise HearsayError(f"{listed.attrs['source']} has labels of its own: drop --all-are.")
    return np.full(len(listed), all_are == "synthetic")


def _refuse_other_labels(rows: pd.DataFrame, is_fake: np.ndarray, meaning: Meaning) -> None:
    differ = keys.read_labels(rows, meaning.one_means).to_numpy() != is_fake
    if differ.any():
        raise HearsayError(
            f"{differ.sum()} label(s) in {rows.attrs['source']} differ from the key's: "
            f"{examples(rows['name'][differ])}. Correct or remove that file's label column."
        )
