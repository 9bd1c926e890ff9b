"""A user's own table of paths and labels."""

import os
from pathlib import Path

import pandas as pd

from hearsay_core.corpora import Listing
from hearsay_core.corpora._clips import complete
from hearsay_core.corpora._on_disk import OnDisk
from hearsay_core.errors import HearsayError, examples
from hearsay_core.settings import locate
from hearsay_core.tables import TRIAL_COLUMNS, one_spelling, parse_labels, read_table

COLUMNS = {
    "path": ("filepath", "audio_path", "wav_path", "file", "filename", "audio", "wav", "recording"),
    "id": (),
    "family": (),
    "group": (),
    "subset": ("split", "set", "partition"),
} | {name: TRIAL_COLUMNS[name] for name in ("label", "generator", "speaker")}


class Table(OnDisk):
    """Recordings listed in a CSV file, with paths relative to it."""

    TITLE = "The table of recordings"
    PATH_IS = "a CSV file with the columns path and label"

    def manifests(self, folder: Path) -> list[Path]:
        return [locate(folder, self.path)]

    def read(self, folder: Path) -> Listing:
        table = self.find(folder)
        rows = self.rows(table)
        blank = rows["path"] == ""
        if blank.any():
            raise HearsayError(f"{table} has no path on line {examples(rows.index[blank])}.")
        notes = _unlabeled_notes(table, rows)
        rows = rows.reindex(columns=rows.columns.union(["id", "label"], sort=False), fill_value="")
        labelled = rows["label"] != ""
        rows.loc[labelled, "label"] = parse_labels(rows["label"][labelled])
        rows["id"] = rows["id"].mask(rows["id"] == "", rows["path"])
        rows["path"] = _absolute(table.parent, rows["path"].tolist())
        for column in rows.columns.intersection(["generator", "family", "speaker", "group"]):
            # Otherwise "Ann" and "ann" could land on the two sides of a split.
            written, rows[column] = rows[column], one_spelling(rows[column])
            respelt = written[written != rows[column]].drop_duplicates()
            if len(respelt):
                notes.append(
                    f"In {table.name}, a {column} that differs from an earlier one only in letter "
                    f"case or the coding of accents is read as that one: {_lines(respelt)}."
                )
        copies = rows.duplicated()
        if copies.any():
            notes.append(
                f"Rows of {table.name} that repeat an earlier one are counted once "
                f"({copies.sum():,}): {_lines(rows['id'][copies])}."
            )
        _refuse_conflicts(table, rows[~copies])
        return Listing(complete(rows[~copies]), notes)

    def rows(self, table: Path) -> pd.DataFrame:
        """Read the table as text, indexed by line."""
        return read_table(table, COLUMNS, required=["path"])


def _absolute(base: Path, written: list[str]) -> list[str]:
    # Path.resolve would touch the disk once a row, and making a Path a row is slow too.
    joined = (os.path.join(base, path.replace("\\", "/")) for path in written)  # noqa: PTH118
    return list(map(os.path.normpath, joined))


def _unlabeled_notes(table: Path, rows: pd.DataFrame) -> list[str]:
    if "label" not in rows:
        return [f"{table.name} has no label column, so all its clips are unlabeled."]
    blank = rows["label"] == ""
    if blank.any():
        return [
            f"Rows of {table.name} without a label are unlabeled clips "
            f"({blank.sum():,}): {_lines(rows['path'][blank])}."
        ]
    return []


def _refuse_conflicts(table: Path, rows: pd.DataFrame) -> None:
    for column in ("path", "id"):
        repeated = rows[column].duplicated(keep=False)
        if repeated.any():
            raise HearsayError(
                f"{table} has rows that differ but share their {column}: "
                f"{_lines(rows['id'][repeated])}. Keep one row for each recording."
            )


def _lines(cells: pd.Series) -> str:
    return examples(f"{cell} on line {line}" for line, cell in cells.items())


KIND = Table
