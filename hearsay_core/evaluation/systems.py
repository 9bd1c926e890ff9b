"""Find the systems in score files: one a file, or one for each column of scores."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hearsay_core import tables
from hearsay_core.errors import HearsayError, examples, unknown
from hearsay_core.tables.cells import as_number, label_of

_SAMPLE_ROWS = 200
_NO_SYSTEMS = ("duration", "seconds", "length", "start", "end", "snr", "weight", "mos", "time")


@dataclass(frozen=True)
class Columns:
    """Headings to use in place of the usual ones.

    Parameters
    ----------
    scores : sequence of str
        The columns of scores. Each is a system.
    name, label, attack, speaker : str, optional
        The other columns, in the score file or the key.
    """

    scores: Sequence[str] = ()
    name: str | None = None
    label: str | None = None
    attack: str | None = None
    speaker: str | None = None

    def headings(self) -> dict[str, str]:
        """Return the chosen headings, by the columns' own names."""
        chosen = {"name": self.name, "label": self.label, "speaker": self.speaker}
        chosen["generator"] = self.attack
        return {column: heading for column, heading in chosen.items() if heading}

    def check(self, read: Sequence[pd.DataFrame]) -> None:
        """Refuse a heading that none of the tables has."""
        present = [name for table in read for name in table.attrs.get("header", {}).values()]
        for heading in self.headings().values():
            if tables.plain_word(heading) not in map(tables.plain_word, present):
                raise HearsayError(unknown("column", heading, dict.fromkeys(present)))


def read_systems(paths: Sequence[Path], columns: Columns) -> dict[str, pd.DataFrame]:
    """Return each system's table, with its scores in ``score``, by file stem or column."""
    systems = {}
    for path, stem in zip(paths, stems(paths), strict=True):
        table = tables.read_trials(path, ["score"], columns.headings(), any_score=True)
        header = table.attrs.get("header", {})
        found = _score_columns(table, columns.scores)
        for column in found:
            rows = table.drop(columns=found).assign(score=table[column])
            rows.attrs = table.attrs | {"header": header | {"score": header.get(column, "")}}
            prefix = f"{stem}: " if len(paths) > 1 else ""
            systems[stem if len(found) == 1 else prefix + header[column]] = rows
    return systems


def stems(paths: Sequence[Path]) -> list[str]:
    """Name files by their stems, or where those repeat by as much of their paths as differs."""
    whole = [path.absolute() for path in paths]
    if twice := [str(path) for path, count in Counter(whole).items() if count > 1]:
        raise HearsayError(f"{twice[0]} is given twice.")
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    shared = os.path.commonpath([path.parent for path in whole])
    return [path.relative_to(shared).as_posix() for path in whole]


def _score_columns(table: pd.DataFrame, chosen: Sequence[str]) -> list[str]:
    header = table.attrs.get("header", {})
    if chosen:
        by_heading = {tables.plain_word(heading): column for column, heading in header.items()}
        for heading in chosen:
            if tables.plain_word(heading) not in by_heading:
                message = unknown("column", heading, header.values())
                raise HearsayError(f"{table.attrs['source']}: {message}")
        return list(dict.fromkeys(by_heading[tables.plain_word(heading)] for heading in chosen))
    if "score" in table and not _holds_decisions(table["score"]):
        return ["score"]
    others = [
        column
        for column in table.columns.difference(list(tables.TRIAL_COLUMNS), sort=False)
        if _holds_scores(table[column]) and not column.startswith(_NO_SYSTEMS)
    ]
    if "score" in table and len(others) > 1:
        raise HearsayError(
            f"In {table.attrs['source']}, {header['score']} holds decisions, not scores. Choose "
            f"among {examples(header[column] for column in others)} with --score-column."
        )
    if not (others or "score" in table):
        raise HearsayError(
            f"{table.attrs['source']} has no column of scores, only {', '.join(header.values())}. "
            "Name one with --score-column."
        )
    return others or ["score"]


def _holds_decisions(cells: pd.Series) -> bool:
    is_label = all(map(label_of, cells.head(_SAMPLE_ROWS)))
    return is_label and all(map(label_of, cells.unique()))


def _holds_scores(cells: pd.Series) -> bool:
    """Whole numbers are more likely a fold or a row's number."""
    sample = cells.iloc[:: max(1, len(cells) // _SAMPLE_ROWS)]
    numbers = [number for number in map(as_number, sample) if number is not None]
    return 2 * len(numbers) > len(sample) and any(number % 1 for number in numbers)
