"""Judgements as a table and as JSON."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.special import expit, logit

from hearsay_core import store
from hearsay_core.evidence import Finding
from hearsay_core.scoring.decision import Decision, Stretch
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.model import FUSED
from hearsay_core.scoring.readings import Scored
from hearsay_core.scoring.reasons import reason
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.verdicts import LIKELY_SYNTHETIC, NO_SPEECH, UNCERTAIN
from hearsay_core.tables import escape_formulas

COLUMNS = (
    *("filename", "cm-score", "verdict", "llr", "prior", "condition", "real_below"),
    *("synthetic_above", "channel", "start", "end", "seconds", "speech_seconds", "study_llr"),
    *("unscored_seconds", "reason"),
)
_LONGEST_NAME_BYTES = 240


def probability(llr: float, prior: float) -> float:
    """Return the probability of being synthetic.

    >>> round(probability(math.log(9), prior=0.1), 6)
    0.5
    """
    return float(expit(llr + logit(prior)))


def row(name: str, judgement: Judgement, prior: float) -> dict[str, Any]:
    """Return a file's cells, with ``None`` in the empty ones."""
    cells = {"filename": name, "verdict": judgement.verdict, "prior": prior}
    cells |= {"reason": reason(judgement), "seconds": judgement.seconds or None}
    if judgement.track_count:
        cells["unscored_seconds"] = _unscored_seconds(judgement)
    channel, decision = judgement.deciding_channel, judgement.decision
    if channel and decision:
        cells |= {"channel": channel.name, **_decision_cells(decision)}
        cells["cm-score"] = probability(decision.deciding.llr, prior)
        cells["speech_seconds"] = sum(window.speech_seconds for window in judgement.windows)
    return {column: cells.get(column) for column in COLUMNS}


def table(cells: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Join files' rows."""
    rows = pd.DataFrame(cells)
    words = ["filename", "verdict", "condition", "channel", "reason"]
    return rows.astype(dict.fromkeys(rows.columns.difference(words), float))


def table_text(rows: pd.DataFrame) -> str:
    """Lay the table out, with an apostrophe before each name that a spreadsheet would run."""
    digits = dict.fromkeys(["start", "end", "seconds", "speech_seconds", "unscored_seconds"], 2)
    shown = escape_formulas(rows).round(digits)
    return shown.to_csv(sep="\t", index=False, float_format="%.7g", lineterminator="\n")


def details(
    name: str,
    judgement: Judgement,
    evidence: Sequence[Finding],
    scorer: Scorer,
    prior: float,
    far: float,
) -> dict[str, Any]:
    """Return all that is known of one file, as plain JSON values."""
    parts = judgement.decision.deciding.parts if judgement.decision else {}
    decisions = [(channel, one) for channel, one in judgement.channels.items() if one]

    def described(windows: Sequence[Scored]) -> list[dict[str, Any]]:
        return [asdict(one) | {"llr": one.llr(scorer)} for one in windows]

    return {
        "format": 1,
        **row(name, judgement, prior),
        "far": far,
        **_identity(judgement.path),
        "model": {"study": scorer.study, "version": scorer.model.fingerprint},
        "detectors": {detector: llr for detector, llr in parts.items() if detector != FUSED},
        "evidence": [asdict(finding) for finding in evidence],
        "channels": [
            {"channel": channel.name, "track": channel.track + 1}
            | ({"verdict": one.verdict, **_decision_cells(one)} if one else {"verdict": NO_SPEECH})
            for channel, one in judgement.channels.items()
        ],
        "passages": [
            {"channel": channel.name, **_passage(stretch)}
            for channel, one in decisions
            for stretch in one.suspect
        ],
        "unscored": [asdict(one) for one in judgement.unscored],
        "windows": described(judgement.windows),
        "closer_looks": described([window for _, one in decisions for window in one.closer_looks]),
    }


def json_file(folder: Path, name: str) -> Path:
    """Return where a file's details go: under its own name, shortened if that is too long."""
    # A list's name for a file may be absolute, or lead upwards.
    parts = Path(name).parts[bool(Path(name).anchor) :]
    path = folder.joinpath(*("__" if part == ".." else part for part in parts))
    last = path.name.encode()
    if len(last) > _LONGEST_NAME_BYTES:
        path = path.with_name(last[:200].decode(errors="ignore") + store.key(name))
    return path.with_name(f"{path.name}.json")


def _decision_cells(decision: Decision) -> dict[str, Any]:
    stretch = decision.deciding
    limits = asdict(stretch.thresholds)
    return {
        "llr": stretch.llr,
        "condition": stretch.condition,
        **{name: limit for name, limit in limits.items() if math.isfinite(limit)},
        "start": stretch.start,
        "end": stretch.end,
        "study_llr": stretch.parts[FUSED],
    }


def _passage(stretch: Stretch) -> dict[str, Any]:
    verdict = LIKELY_SYNTHETIC if stretch.is_synthetic else UNCERTAIN
    times = {"start": stretch.start, "end": stretch.end}
    return times | {"verdict": verdict, "llr": stretch.llr, "mean_llr": stretch.mean}


def _unscored_seconds(judgement: Judgement) -> float:
    """A stretch whose end is unknown counts up to the end of the file."""
    ends = [judgement.seconds if one.end is None else one.end for one in judgement.unscored]
    return sum(max(0, end - one.start) for end, one in zip(ends, judgement.unscored, strict=True))


def _identity(path: Path) -> dict[str, Any]:
    with suppress(OSError):
        if path.is_file():
            return {"sha256": store.file_sha256(path), "bytes": path.stat().st_size}
    return {"sha256": None, "bytes": None}
