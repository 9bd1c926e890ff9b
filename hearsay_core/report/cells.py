"""How a recorded cell and a column's name read, in a notebook and on the site alike."""

import math
import re

from hearsay_core.report.names import Names
from hearsay_core.report.stored import Cell, Measured

MISSING = "–"
_RATES = ("eer", "false_alarms", "misses", "coverage")
NOT_SIGNIFICANT_TEXT = "not significant"
_METRICS = {
    "eer": ("EER", "Equal error rate: where false alarms and misses are equal. Lower is better."),
    "mdr_at_far_1pct": ("MDR at FAR = 1%", "Fakes missed when 1% of real clips are flagged."),
    "mdr_at_far_10pct": ("MDR at FAR = 10%", "Fakes missed when 10% of real clips are flagged."),
    "min_dcf": ("minDCF", "The cost of errors at the best threshold: 0 is perfect, 1 useless."),
    "act_dcf": ("actDCF", "The cost of errors at the threshold that the scores imply."),
    "min_cllr": ("minCllr", "Cllr after the best calibration."),
    "cllr": ("Cllr", "The cost of the scores as evidence, in bits: 0 is perfect, 1 useless."),
    "auc": ("AUC", "The chance that a synthetic clip outscores a real one."),
    "false_alarms": ("false alarms", "The share of real clips that are flagged."),
    "misses": ("misses", "The share of synthetic clips that pass."),
    "share_missed": ("missed", "The share of synthetic clips that pass."),
    "share_likely_synthetic": ("called synthetic", "The verdict is likely_synthetic."),
    "share_likely_real": ("called real", "The verdict is likely_real."),
    "share_uncertain": ("uncertain", "The verdict is uncertain."),
    "views": ("views", "A view is one clip under one condition."),
}


def is_rate(column: str) -> bool:
    """Say whether a column holds fractions that read best as percentages."""
    return column in _RATES or column.startswith(("eer_", "mdr_at_far_", "share"))


def names_a_rate(text: str) -> bool:
    """Say whether an axis label, such as "EER by fold", starts with the name of a rate."""
    return bool(re.match(r"(eer|mdr|false.alarm|miss|coverage|share)", text, re.IGNORECASE))


def label(column: str, names: Names | None = None) -> str:
    """Return a column's header. Letter case is kept, since a column may name a detector.

    >>> [label(name) for name in ("min_dcf_brief", "eer_gap", "real_below", "myNet_2")]
    ['minDCF (strict cost)', 'EER (gap)', 'real below', 'myNet_2']
    """
    metric, rest = _metric_and_rest(column)
    shown = (names or Names()).shown(rest)
    if metric:
        return _METRICS[metric][0] + (shown and f" ({shown})")
    return shown.replace("_", " ") if re.fullmatch("[a-z_]+", shown) else shown


def meaning(column: str, names: Names) -> str:
    """Return a header's tooltip, which may be empty."""
    metric, rest = _metric_and_rest(column)
    return " ".join(filter(None, [metric and _METRICS[metric][1], names.meaning(rest)]))


def _metric_and_rest(column: str) -> tuple[str, str]:
    metric = next((name for name in _METRICS if f"{column}_".startswith(f"{name}_")), "")
    return metric, column[len(metric) + 1 :] if metric else column


def _decimals(number: float, rate: bool) -> int:
    """Keep three digits, or for a rate one decimal and enough to tell it from 0% and 100%."""
    size = min(abs(number), abs(1 - number)) * 100 if rate else abs(number)
    if size < 1e-9 or math.isinf(size):
        return 1 if rate else 3
    zeros = -math.floor(math.log10(float(f"{size:.3g}")))
    return max(1, zeros) if rate else max(0, zeros + 2)


def _digits(number: float, rate: bool, decimals: int) -> str:
    text = f"{number:z,.{decimals}{'%' if rate else 'f'}}"
    return text.replace("-", "−").replace("inf", "∞")


def value_text(cell: Cell, column: str) -> str:
    """Format a cell's value, without its interval.

    >>> value_text(0.0512, "eer"), value_text(0.0512, "cllr"), value_text(1200, "clips")
    ('5.1%', '0.0512', '1,200')
    """
    value = cell.value if isinstance(cell, Measured) else cell
    match value:
        case None:
            return MISSING
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}" if column != "seed" else str(value)
        case float():
            return _digits(value, is_rate(column), _decimals(value, is_rate(column)))
    return value


def interval_text(cell: Cell, column: str) -> str:
    """Format a cell's interval, or return nothing where it has none.

    >>> interval_text(Measured(value=0.2, low=0.0512, high=0.3), "cllr")
    '0.051 to 0.300'
    """
    if not isinstance(cell, Measured) or cell.low is None or cell.high is None:
        return ""
    rate = is_rate(column)
    decimals = _decimals(max(abs(cell.low), abs(cell.high)), rate)
    return f"{_digits(cell.low, rate, decimals)} to {_digits(cell.high, rate, decimals)}"


def note_text(cell: Cell) -> str:
    """Return the remark on a cell, if any."""
    return cell.note if isinstance(cell, Measured) else ""
