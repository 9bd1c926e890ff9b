"""Several systems on the same trials: each one's figures, and their paired differences."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hearsay_core import metrics, parallel
from hearsay_core.errors import HearsayError
from hearsay_core.evaluation.keys import Selection
from hearsay_core.evaluation.layout import flat
from hearsay_core.evaluation.report import FORMAT_VERSION, TANDEM, Request, provenance, report
from hearsay_core.evaluation.scores import Meaning
from hearsay_core.evaluation.systems import Columns, read_systems
from hearsay_core.evaluation.trials import Listed, Trials, align
from hearsay_core.evaluation.verification import read_tandem
from hearsay_core.metrics import COSTS, Estimate
from hearsay_core.metrics.costs import Costs
from hearsay_core.metrics.notes import NOT_SIGNIFICANT
from hearsay_core.metrics.resampling import DRAWS

MOST_SYSTEMS = 100
_COMPARED = ("eer", "mdr_at_far_1pct")


@dataclass(frozen=True)
class Comparison:
    """What `compare` found.

    In its tables, rates are fractions, and ``eer`` has its 95% interval in ``eer_low`` and
    ``eer_high``. `as_format` lays them out.

    Attributes
    ----------
    report : dict
        The result, as ``hearsay evaluate A B --json`` prints it.
    trials : dict of str to Trials
        What each system was measured on. The clips are the same, in the same order.
    """

    report: dict[str, Any]
    trials: Mapping[str, Trials]

    @property
    def systems(self) -> pd.DataFrame:
        """A row a system, and a column for each figure that any of them has."""
        return _table(
            {name: one["intervals"] for name, one in self.report["systems"].items()}, "system"
        )

    @property
    def differences(self) -> pd.DataFrame:
        """A row a pair: ``system`` less ``against``, and whether the EERs differ beyond noise."""
        pairs = {(one["system"], one["against"]): one for one in self.report["differences"]}
        table = _table({pair: one["intervals"] for pair, one in pairs.items()}, "system", "against")
        is_real = [one["intervals"]["eer"]["note"] != NOT_SIGNIFICANT for one in pairs.values()]
        return table.assign(significant=is_real)

    def by(self, column: str) -> pd.DataFrame:
        """Return a row for each system and each value of one of the columns given as ``by``."""
        rows = {
            (row["value"], name): row["intervals"]
            for name, one in self.report["systems"].items()
            for row in sorted(one["by"][column], key=lambda row: row["value"])
        }
        return _table(rows, column, "detector" if column == "system" else "system")

    def curves(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Return each system's scores and labels, for a DET plot."""
        return {name: (one.scores.llr, one.is_fake) for name, one in self.trials.items()}


def compare(
    scores: Path | str | Sequence[Path | str],
    key: Path | str | None = None,
    *,
    meaning: Meaning | Sequence[Meaning] | None = None,
    selection: Selection | None = None,
    columns: Columns | None = None,
    all_are: str | None = None,
    common: bool = False,
    by: Sequence[str] | None = None,
    threshold: float | None = None,
    costs: Costs = COSTS,
    asv_scores: Path | str | None = None,
    asv_key: Path | str | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Comparison:
    """Measure one or more detectors on the same clips, and compare each pair.

    Parameters
    ----------
    scores : path, or sequence of paths
        Tables of scores. Each is a system, or holds a system in each of several columns.
    key, selection, columns, all_are, threshold, costs, asv_scores, asv_key, draws, seed
        As in `evaluate`.
    meaning : Meaning, or one for each system, optional
        How to read scores and labels.
    common : bool
        Count only the clips that every system scored. Otherwise a missing score is refused.
    by : sequence of str, optional
        Columns to break the result down by. For several systems, the default is the attack.

    Returns
    -------
    Comparison
        Its differences' intervals hold for all pairs at once, by Bonferroni's correction.

    Examples
    --------
    ::

        found = compare(["aasist.txt", "sls.txt"], "key.txt", meaning=Meaning(higher="real"))
        print(found.systems["eer"], as_format(found.differences, "latex"))
    """
    paths = [Path(scores)] if isinstance(scores, str | Path) else list(map(Path, scores))
    selection, columns = selection or Selection(), columns or Columns()
    if asv_key and not asv_scores:
        raise HearsayError("--asv-key labels the trials of --asv-scores: give both.")
    tandem = read_tandem(asv_scores, asv_key, selection.subset) if asv_scores else None
    request = Request(by or (), threshold, costs, tandem, draws, seed)
    systems = read_systems(paths, columns)
    meanings = _meanings(meaning or Meaning(), list(systems))
    sources = {name: Path(rows.attrs["source"]) for name, rows in systems.items()}
    first = next(iter(systems))
    key_file = None if key is None else Path(key)
    listed = Listed.of([*systems.values()], key_file, columns, meanings[first], selection, all_are)
    trials = align(systems, listed, meanings, common)
    del systems, listed  # Their text takes more memory than all that follows.
    if by is None and len(trials) > 1 and "generator" in trials[first].columns:
        request = replace(request, by=["attack"])
    others = {"key": key, "asv_scores": asv_scores, "asv_key": asv_key}
    files = {role: Path(path) for role, path in others.items() if path}

    def measured(name: str) -> dict[str, Any]:
        origin = provenance({"scores": sources[name]} | files, request)
        return report(trials[name], meanings[name], request) | {"provenance": origin}

    reports = dict(zip(trials, parallel.each(measured, trials), strict=True))
    found = {"systems": reports, "differences": _differences(trials, request)}
    return Comparison({"version": FORMAT_VERSION, **found}, trials)


def _meanings(given: Meaning | Sequence[Meaning], names: Sequence[str]) -> dict[str, Meaning]:
    if not 0 < len(names) <= MOST_SYSTEMS:
        raise HearsayError(f"Give 1 to {MOST_SYSTEMS} systems, not {len(names)}.")
    each = [given] * len(names) if isinstance(given, Meaning) else given
    if len(each) != len(names):
        raise HearsayError(f"Give one direction, or one for each of these: {', '.join(names)}.")
    return dict(zip(names, each, strict=True))


def _differences(trials: Mapping[str, Trials], request: Request) -> list[dict[str, Any]]:
    clips = next(iter(trials.values()))
    if len(trials) < 2 or clips.is_fake.all() or not clips.is_fake.any():
        return []
    scores = {name: one.scores.llr for name, one in trials.items()}
    resampling = request.all_costs, request.draws, request.seed, clips.voices
    found = []
    for pair, gaps in metrics.pairwise(scores, clips.is_fake, clips.clusters, *resampling).items():
        intervals: dict[str, Any] = {name: asdict(gaps[name]) for name in _COMPARED}
        intervals["min_dcf"] = {name: asdict(gaps[f"min_dcf_{name}"]) for name in request.costs}
        if request.tandem:
            tandem = request.tandem.estimates(gaps[f"min_dcf_{TANDEM}"], is_gap=True)
            intervals["min_tdcf"] = {name: asdict(gap) for name, gap in tandem.items()}
        found.append({"system": pair[0], "against": pair[1], "intervals": intervals})
    return found


def _table(rows: Mapping[Any, dict[str, Any]], *levels: str) -> pd.DataFrame:
    """Turn reports' ``intervals`` into a table."""

    def estimates(intervals: dict[str, Any], prefix: str = "") -> dict[str, Estimate]:
        found = {}
        for name, entry in intervals.items():
            if entry and "note" in entry:
                found[prefix + name] = Estimate(**entry)
            elif entry:
                found |= estimates(entry, f"{name}_")
        return found

    keys = [key if len(levels) > 1 else (key,) for key in rows]
    index = pd.DataFrame(keys, columns=list(levels)).set_index(list(levels)).index
    return flat(pd.DataFrame([estimates(one) for one in rows.values()], index))
