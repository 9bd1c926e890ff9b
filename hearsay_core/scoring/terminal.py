"""The table as a person reads it in a terminal: short, aligned, and the most suspicious first."""

import shutil
import textwrap
import unicodedata
from typing import Any

import pandas as pd

from hearsay_core.scoring.reasons import NOT_SCORED, span
from hearsay_core.scoring.verdicts import BY_SUSPICION, LIKELY_REAL

MOST_ROWS = 40
_LEAST_REASON = 30
_NEARLY_ALL = 0.8


def overview(rows: pd.DataFrame, is_saved: bool) -> str:
    """Lay out the first rows and a summary. ``is_saved`` says that the whole table is in a file."""
    ranked = rows.assign(rank=rows["verdict"].map(BY_SUSPICION.index))
    ranked = ranked.sort_values(["rank", "llr"], ascending=[True, False], kind="stable")
    shown = ranked.head(MOST_ROWS) if is_saved else ranked
    columns = shutil.get_terminal_size().columns
    names = [_shortened(_printable(name), columns // 3) for name in shown["filename"]]
    name_width = max(map(_width, ["File", *names]))

    def line(name: str, verdict: str, score: str, why: str) -> str:
        start = f"{name}{' ' * (name_width - _width(name))}  {verdict:16}  {score:>5}  "
        reason = textwrap.wrap(why, max(columns - _width(start), _LEAST_REASON))
        return (start + ("\n" + " " * _width(start)).join(reason)).rstrip()

    scores = ["" if pd.isna(llr) else f"{llr:+z.1f}" for llr in shown["llr"]]
    lines = [line("File", "Verdict", "Score", "Note")]
    lines += map(line, names, shown["verdict"], scores, map(_note, shown.itertuples()))
    if len(shown) < len(rows):
        lines.append(f"... and {len(rows) - len(shown):,} more")
    counts = ranked["verdict"].value_counts(sort=False)
    summary = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    return "\n".join(
        [
            *lines,
            "",
            textwrap.fill(f"{len(rows):,} file{'s' * (len(rows) != 1)}: {summary}.", columns),
            "A score above 0 points to synthetic speech. A verdict is not proof.",
        ]
    )


def _note(row: Any) -> str:
    """Keep of a reason what the verdict and the score do not say already."""
    if pd.isna(row.llr):
        return str(row.reason)
    notes = []
    if row.verdict != LIKELY_REAL:
        is_part = row.end - row.start < _NEARLY_ALL * row.seconds
        notes += [span(row.start, row.end)] * is_part
        notes += [f"channel {row.channel}"] * (row.channel not in ("1", "1+2"))
    if pd.isna(row.real_below) and pd.isna(row.synthetic_above):
        notes.append(f"untested on {row.condition.replace('_', ' ')} audio")
    if NOT_SCORED in row.reason:
        notes.append(row.reason[row.reason.index(NOT_SCORED) :])
    return ", ".join(notes)


def _printable(name: str) -> str:
    """A name may hold codes that a terminal would obey."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in name)


def _shortened(name: str, most: int) -> str:
    return name if len(name) <= most else "..." + name[3 - most :]


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(sign) in "WF" for sign in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))
