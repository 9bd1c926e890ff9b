"""A comparison as the tables of a terminal or a paper."""

from collections.abc import Iterable

import pandas as pd

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.evaluation import text
from hearsay_core.evaluation.comparison import Comparison
from hearsay_core.evaluation.layout import as_format, titled
from hearsay_core.metrics.notes import Footnotes


def comparison_text(
    comparison: Comparison, format: str, only: str | None = None, all_costs: bool = False
) -> str:
    """Lay out every table, or ``only`` one: systems, differences, or that of a breakdown."""
    reports = comparison.report["systems"]
    first = next(iter(reports.values()))
    costs = text.shown_costs(first, all_costs)
    minima = [f"min_dcf_{name}" for name in costs]
    tandem = [f"min_tdcf_{name}" for name in first.get("min_tdcf", ())]
    figures = ["eer", "mdr_at_far_1pct", *(minima if all_costs or not tandem else []), *tandem]
    if first["eer"] is None or first["decision"]["source"] == "given by you":
        figures += ["false_alarm_rate", "miss_rate"]
    systems = comparison.systems
    shown = systems if format == "csv" and all_costs else _select(systems, figures)
    tables = {"systems": ("Systems, with 95% intervals.", as_format(shown, format))}
    if pairs := len(comparison.report["differences"]):
        gaps = _select(
            comparison.differences, ["eer", "significant", "mdr_at_far_1pct", *tandem[:1]]
        )
        title = "Paired differences, the system less the one it is set against."
        title += f" The 95% intervals hold for all {pairs} pairs at once (Bonferroni)." * (
            pairs > 1
        )
        tables["differences"] = title, as_format(gaps, format)
    for column in first["by"]:
        tables[column] = _breakdown(comparison.by(column), column, format)
    only = only or ("systems" if format == "csv" else None)
    if only is not None and only not in tables:
        raise HearsayError(unknown("table", only, tables))
    parts = [titled(*tables[name], format) for name in ([only] if only else tables)]
    if format != "text":
        return "\n\n".join(parts)
    explained = [text.wrap(text.explain_costs(costs))] * bool(set(minima) & set(shown))
    return "\n\n".join([_heading(comparison), *parts, *explained, _notes(comparison)]).rstrip()


def _select(table: pd.DataFrame, figures: Iterable[str]) -> pd.DataFrame:
    return table.filter([name + end for name in figures for end in ("", "_low", "_high")])


def _breakdown(table: pd.DataFrame, column: str, format: str) -> tuple[str, str]:
    figures = {"eer": "EER", "miss_rate": "Misses", "false_alarm_rate": "False alarms"}
    figure = next((name for name in figures if name in table), "eer")
    rows = _select(table, [figure]).dropna(how="all")
    title = f"{figures[figure]} (%) by {column}, with 95% intervals."
    return title, as_format(rows, format, across=rows.index.names[1] if len(rows) else None)


def _heading(comparison: Comparison) -> str:
    reports = comparison.report["systems"]
    lines = [text.trials_line(next(iter(reports.values()))["trials"])]
    for name, report in reports.items():
        scores = report["scores"]
        lines.append(f"{name}: higher means {scores['higher']}; scale: {scores['scale']}")
        lines += [text.wrap(f"Warning, {name}: {warning}") for warning in report["warnings"]]
    return "\n".join(lines)


def _notes(comparison: Comparison) -> str:
    notes = Footnotes()
    for report in comparison.report["systems"].values():
        for interval in filter(None, map(report["intervals"].get, ("eer", "mdr_at_far_1pct"))):
            notes.mark(interval["note"])
    return "\n".join(f"Note: {line.partition(' ')[2]}." for line in notes.lines())
