"""The roster: which audio was dealt to which fold, so that a clip's side follows its audio.

The fold file places families and groups by name, and names change. The roster lies beside it.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from hearsay_core import store
from hearsay_core.errors import HearsayError
from hearsay_core.study.folds import Part

_COLUMNS = ["number", "part", "clip", "audio", "file_digest"]


class _Stored(BaseModel):
    format: Literal[1]
    holdout_is_closed: bool
    clips: list[tuple[int, Part, str, str, str]]


@dataclass(frozen=True)
class Roster:
    """Every clip that has been in the pool, under each name and content that it has had."""

    rows: pd.DataFrame
    """A clip's lasting ``number`` and its ``part``, then its id as ``clip``, and the digests of its
    samples and of its file as ``audio`` and ``file_digest``. Its last row is the latest."""
    holdout_is_closed: bool
    """Whether some study has unsealed the holdout, which then takes no more clips."""

    @classmethod
    def beside(cls, fold_file: Path) -> Self:
        """Read a fold file's roster. Where there is none yet, it is empty."""
        path = roster_file(fold_file)
        stored = _Stored(format=1, holdout_is_closed=False, clips=[])
        if path.exists():
            try:
                stored = _Stored.model_validate_json(path.read_bytes())
            except ValidationError as error:
                problem = error.errors()[0]
                raise HearsayError(
                    f"Cannot use {path}: {problem['msg']}. Restore it, or upgrade HEARSAY."
                ) from None
        rows = pd.DataFrame(stored.clips, columns=_COLUMNS, dtype=object)
        return cls(rows, stored.holdout_is_closed)

    @property
    def text(self) -> str:
        """Its file's content: one clip a line, so that a change reads well in version control."""
        head = json.dumps({"format": 1, "holdout_is_closed": self.holdout_is_closed})[:-1]
        lines = ",\n".join(map(json.dumps, self.rows.to_numpy().tolist()))
        return f'{head}, "clips": [\n{lines}\n]}}\n'

    def write(self, fold_file: Path) -> None:
        """Store it beside a fold file."""
        store.write_text(roster_file(fold_file), self.text)

    @property
    def holdout(self) -> pd.DataFrame:
        """The holdout's rows."""
        return self.rows[self.rows["part"] == "holdout"]

    def parts(self, clips: pd.DataFrame) -> pd.Series:
        """Return the part that each clip's audio was dealt to, or NaN for new audio."""
        return self._by_content(clips, "part")

    def lists(self, clips: pd.DataFrame) -> pd.Series:
        """Tell which clips it has, under this name or another."""
        return self._numbers(clips).notna()

    def missing_from_holdout(self, clips: pd.DataFrame) -> list[str]:
        """Name the holdout's clips that are no longer among these."""
        latest = self.holdout.drop_duplicates("number", keep="last")
        return latest["clip"][~latest["number"].isin(self._numbers(clips))].tolist()

    def edited_in_holdout(self) -> list[str]:
        """Name the holdout's clips whose audio is not what it was when they were dealt."""
        clips = self.holdout.groupby("number")
        return clips["clip"].last()[clips["audio"].first() != clips["audio"].last()].tolist()

    def extended(self, clips: pd.DataFrame, parts: pd.Series) -> Self:
        """Add a row for each clip that is new, renamed or edited."""
        numbers = self._numbers(clips)
        named = set(zip(self.rows["number"], self.rows["clip"], strict=True))
        has_its_name = [pair in named for pair in zip(numbers, clips.index, strict=True)]
        is_unchanged = self._by_content(clips, "number").notna() & np.array(has_its_name)
        is_new = numbers.isna()
        first_free = max(self.rows["number"], default=-1) + 1
        numbers[is_new] = (first_free + clips["audio"][is_new].factorize()[0]).tolist()
        added = clips.assign(number=numbers, part=parts)[~is_unchanged].reset_index()
        rows = pd.concat([self.rows, added[_COLUMNS].astype(object)], ignore_index=True)
        return replace(self, rows=rows)

    def _by_content(self, clips: pd.DataFrame, column: str) -> pd.Series:
        """Look clips up by their samples, or by their bytes: machines differ in how they decode."""
        by_audio, by_file = (
            self.rows.drop_duplicates(key)
            .set_index(key)[column]
            .reindex(clips[key])
            .set_axis(clips.index)
            for key in ("audio", "file_digest")
        )
        return by_audio.where(by_audio.notna(), by_file)

    def _numbers(self, clips: pd.DataFrame) -> pd.Series:
        """Know each clip by its content or, if it was edited, by a name that it still has."""
        by_content = self._by_content(clips, "number")
        latest = self.rows.drop_duplicates("number", keep="last")
        unclaimed = latest[~latest["number"].isin(by_content)].drop_duplicates("clip", keep="last")
        by_name = unclaimed.set_index("clip")["number"].reindex(clips.index)
        return by_content.where(by_content.notna(), by_name)


def roster_file(fold_file: Path) -> Path:
    """Locate a fold file's roster: ``folds.roster.json`` for ``folds.json``."""
    return fold_file.with_suffix(".roster.json")
