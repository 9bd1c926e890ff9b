"""An evaluation as plain text for a terminal."""

import textwrap
from typing import Any

from tabulate import tabulate

from hearsay_core.metrics.costs import CHALLENGE_COSTS
from hearsay_core.metrics.notes import Footnotes

Report = dict[str, Any]
Interval = dict[str, Any] | None

PERCENT, PLAIN = ".2%", ".4f"


def as_text(report: Report, all_costs: bool = False) -> str:
    """Lay out an evaluation as `hearsay evaluate` prints it.

    Parameters
    ----------
    report : dict
        An `Evaluation`'s ``report``, or the command's JSON once parsed.
    all_costs : bool
        Whether to show the three costs of the HEARSAY challenge too.

    Returns
    -------
    str
        Plain-text tables, followed by the intervals' notes as footnotes.
    """
    notes = Footnotes()
    parts = [
        _heading(report),
        *(wrap(f"Warning: {warning}") for warning in report["warnings"]),
        _metrics(report["intervals"], notes),
        *([] if report["eer"] is None else [_costs(report, notes, all_costs)]),
        _decision(report, notes),
        *(_breakdown(column, rows, notes) for column, rows in report["by"].items()),
        _footer(report["provenance"], notes),
    ]
    return "\n\n".join(parts)


def _cell(interval: Interval, style: str, notes: Footnotes, absent: str = "undefined") -> str:
    """Write a value with its interval and the numbers of its notes."""
    if interval is None:
        return absent
    value, low, high = (format(interval[part], style) for part in ("value", "low", "high"))
    return f"{value} ({low} to {high}) {notes.mark(interval['note'])}".rstrip()


def wrap(text: str) -> str:
    """Break a paragraph into lines."""
    return textwrap.fill(text, width=100, break_on_hyphens=False)


def _table(rows: list[list[Any]], headers: tuple[str, ...] = ()) -> str:
    return tabulate(rows, headers, "simple" if headers else "plain", disable_numparse=True)


def _classes(counts: dict[str, Any]) -> str:
    return f"{counts['real']:,} real, {counts['fake']:,} synthetic"


def trials_line(trials: Report) -> str:
    """Count the trials, and say how they were chosen."""
    left_out = f"; {trials['not_selected']:,} other rows left out" if trials["not_selected"] else ""
    return f"{_classes(trials)} ({trials['selected']}{left_out})"


def _heading(report: Report) -> str:
    trials, scores = report["trials"], report["scores"]
    column = scores.get("column")
    rows = [
        ["Scores", f"higher means {scores['higher']}; {scores['ties']}"],
        ["Read as", scores["scale"] + (f", from the column {column}" if column else "")],
        ["Trials", trials_line(trials)],
    ]
    if any(trials["declined"].values()):
        rows.append(["Declined", _classes(trials["declined"])])
    if trials["joined_by"]:
        rows.append(["Joined by", trials["joined_by"]])
    return _table(rows)


def _metrics(intervals: Report, notes: Footnotes) -> str:
    names = [
        ("EER", "eer", PERCENT),
        ("MDR at FAR = 1%", "mdr_at_far_1pct", PERCENT),
        ("AUC", "auc", PLAIN),
        ("Cllr (bits)", "cllr", PLAIN),
    ]
    rows = [[title, _cell(intervals[name], style, notes)] for title, name, style in names]
    for name, interval in intervals.get("min_tdcf", {}).items():
        rows.append([f"min t-DCF ({name[-4:]})", _cell(interval, PLAIN, notes)])
    return _table(rows, ("Metric", "Value (95% interval)"))


def shown_costs(report: Report, all_costs: bool) -> Report:
    """Return the costs to show, by name."""
    costs = report["costs"].items()
    return {name: cost for name, cost in costs if all_costs or name not in CHALLENGE_COSTS}


def explain_costs(costs: Report) -> str:
    """Say what a DCF is, and what each cost assumes."""
    each = [
        f"{name} assumes that {100 * cost['prior']:g}% of speech is synthetic, and prices a false "
        f"alarm at {cost['false_alarm']:g} and a miss at {cost['miss']:g}."
        for name, cost in costs.items()
    ]
    return " ".join(
        ["A DCF is the cost of the errors: 0 is perfect, and 1 is a blind guess.", *each]
    )


def _costs(report: Report, notes: Footnotes, all_costs: bool) -> str:
    costs = shown_costs(report, all_costs)
    rows = [
        [
            name,
            *(
                _cell(report["intervals"][dcf][name], PLAIN, notes)
                for dcf in ("min_dcf", "act_dcf")
            ),
            f"{cost['best_threshold']:.10g}",
        ]
        for name, cost in costs.items()
    ]
    table = _table(rows, ("Cost", "Minimum DCF", "Actual DCF", "Best threshold"))
    caution = "A best threshold is chosen on these trials: test it on others."
    return f"{table}\n{wrap(f'{explain_costs(costs)} {caution}')}"


def _decision(report: Report, notes: Footnotes) -> str:
    decision, intervals = report["decision"], report["intervals"]
    if decision["flagged_when"] is None:
        return _table([["Threshold", decision["source"]]])
    rows = [
        ["Flagged when", decision["flagged_when"]],
        ["Threshold", decision["source"]],
        ["False alarms (real flagged)", _cell(intervals["false_alarm_rate"], PERCENT, notes)],
        ["Misses (synthetic passed)", _cell(intervals["miss_rate"], PERCENT, notes)],
    ]
    return _table(rows)


def _breakdown(column: str, groups: list[Report], notes: Footnotes) -> str:
    rates = ("eer", "false_alarm_rate", "miss_rate")
    rows = [
        [
            group["value"] or "(empty)",
            f"{group['real']:,}",
            f"{group['fake']:,}",
            *(_cell(group["intervals"][name], PERCENT, notes, absent="-") for name in rates),
        ]
        for group in groups
    ]
    table = _table(rows, (column, "Real", "Synthetic", "EER", "False alarms", "Misses"))
    return f"{table}\nA row with one class is compared with every clip of the other."


def _footer(provenance: Report, notes: Footnotes) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in provenance["versions"].items())
    return "\n".join(
        [
            *notes.lines(),
            f"{provenance['draws']:,} bootstrap draws, seed {provenance['seed']}; {versions}",
            *(
                f"{file['path']}: SHA-256 {file['sha256'][:16]}"
                for file in provenance["inputs"].values()
                if file["sha256"]
            ),
        ]
    )
