"""From a benchmark's scores to its tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hearsay_core import metrics
from hearsay_core.evaluation.breakdown import count_classes, error_rates, measure
from hearsay_core.evaluation.layout import flat
from hearsay_core.metrics.curves import STANDARD_FAR

POOLED = "pooled"
_FIGURES = ("eer", "mdr_at_far_1pct")


class Cell(NamedTuple):
    """What one list of scores is of."""

    condition: str
    model: str
    corpus: str


Scored = Mapping[Cell, pd.DataFrame]
"""The clips of each cell, with ``score``, ``seconds`` and ``problem``."""


@dataclass(frozen=True)
class Benchmark:
    """What `benchmark` found.

    Rates are fractions, and ``eer`` has its 95% interval in ``eer_low`` and ``eer_high``.
    `hearsay_core.evaluation.as_format` lays a table out for a paper.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each condition, model and corpus, and for the corpora ``pooled``. It has the
        counts ``real`` and ``fake``, ``unscored_real`` and ``unscored_fake``, then ``eer``,
        ``mdr_at_far_1pct`` and ``seconds_a_clip``.
    carried : pandas.DataFrame
        For each condition and model, the ``false_alarm_rate`` and ``miss_rate`` on each corpus at
        the threshold that gives 1% false alarms on another.
    attacks : pandas.DataFrame
        For each condition, model and corpus, each attack's ``eer`` against all the real clips.
    score_files : dict of (condition, model, corpus) to pathlib.Path
        Tables that ``hearsay evaluate`` reads.
    notes : list of str
        What was left out, and what looks wrong.
    """

    table: pd.DataFrame
    carried: pd.DataFrame
    attacks: pd.DataFrame
    score_files: Mapping[Cell, Path]
    notes: list[str]


def trials(clips: pd.DataFrame) -> pd.DataFrame:
    """Keep the clips that have a score, as `measure` takes them."""
    rows = clips.loc[clips["score"].notna(), ["score", "label", "generator", "speaker"]]
    is_fake, own = rows["label"] == "fake", clips.loc[rows.index]
    units = metrics.resampling_units(is_fake, own["family"], own["group"])
    return rows.assign(is_fake=is_fake, cluster=units)


def main_table(scored: Scored, draws: int, seed: int) -> pd.DataFrame:
    """Measure every cell, and each model on all corpora under one threshold."""

    def row(clips: pd.DataFrame, rows: pd.DataFrame) -> dict[str, Any]:
        lost = count_classes(clips.loc[clips["score"].isna(), "label"] == "fake")
        found = measure(rows, {}, draws, seed)
        return {
            **count_classes(rows["is_fake"]),
            **{f"unscored_{name}": count for name, count in lost.items()},
            **{name: found.get(name, float("nan")) for name in _FIGURES},
            "seconds_a_clip": clips["seconds"].mean(),
        }

    rows = {}
    for condition, model in dict.fromkeys(cell[:2] for cell in scored):
        own = {
            cell.corpus: clips for cell, clips in scored.items() if cell[:2] == (condition, model)
        }
        for corpus, clips in own.items():
            rows[condition, model, corpus] = row(clips, trials(clips))
        if len(own) > 1:
            pooled = pd.concat([_named_apart(trials(one), corpus) for corpus, one in own.items()])
            rows[condition, model, POOLED] = row(pd.concat(own.values()), pooled)
    return _table(rows, list(Cell._fields))


def carried_table(scored: Scored, draws: int, seed: int) -> pd.DataFrame:
    """Fix a threshold on one corpus's real clips, and count the errors on each other corpus."""
    rows = {}
    by_cell = {cell: trials(clips) for cell, clips in scored.items()}
    for (source, known), (cell, other) in product(by_cell.items(), repeat=2):
        real = known.loc[~known["is_fake"], "score"]
        if source[:2] == cell[:2] and source != cell and len(real):
            flagged = other["score"] > metrics.threshold_at_far(real, STANDARD_FAR)
            rates = error_rates(other.assign(flagged=flagged), draws, seed)
            found = {"false_alarm_rate": "false_alarms", "miss_rate": "misses"}
            rows[*source, cell.corpus] = {name: rates.get(key) for name, key in found.items()}
    return _table(rows, ["condition", "model", "threshold_from", "corpus"])


def attack_table(scored: Scored, draws: int, seed: int) -> pd.DataFrame:
    """Measure each attack against all real clips of its corpus."""
    rows = {}
    for cell, clips in scored.items():
        every = trials(clips)
        real, named = every[~every["is_fake"]], every[every["is_fake"] & (every["generator"] != "")]
        for attack, own in named.groupby("generator") if len(real) else ():
            found = measure(pd.concat([real, own]), {}, draws, seed)
            rows[*cell, attack] = {"fake": len(own), "eer": found["eer"]}
    return _table(rows, [*Cell._fields, "attack"])


def warnings(table: pd.DataFrame) -> list[str]:
    """Say which clips are in no figure, and which models seem upside down."""
    found = []
    for (condition, model, corpus), row in table.drop(
        POOLED, level="corpus", errors="ignore"
    ).iterrows():
        where = f"{model} on {corpus} ({condition})"
        if row["unscored_real"] or row["unscored_fake"]:
            counts = f"{row['unscored_real']:,.0f} real and {row['unscored_fake']:,.0f} synthetic"
            found.append(f"{where}: {counts} clips got no score. unscored.csv says why.")
        if row["eer"] > 0.5:
            found.append(f"{where} does worse than chance. Check the order of its outputs.")
    return found


def _named_apart(rows: pd.DataFrame, corpus: str) -> pd.DataFrame:
    """Two corpora's speakers or attacks may share a name."""
    units = rows["cluster"].mask(rows["cluster"] == "", rows["speaker"])
    return rows.assign(cluster=(f"{corpus}/" + units).where(units != "", ""))


def _table(rows: Mapping[Any, dict[str, Any]], levels: list[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_frame(pd.DataFrame(list(rows), columns=levels))
    return flat(pd.DataFrame(list(rows.values()), index))
