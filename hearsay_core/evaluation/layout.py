"""Tables of figures with intervals, and their layout for a terminal, a spreadsheet or a paper.

In a table, the column ``eer`` has its interval in ``eer_low`` and ``eer_high``. Rates are
fractions.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.metrics import Estimate
from hearsay_core.tables import escape_formulas

FORMATS = ("text", "csv", "markdown", "latex")
_RATES = {
    "eer": "EER",
    "mdr_at_far_1pct": "MDR at 1% FAR",
    "false_alarm_rate": "False alarms",
    "miss_rate": "Misses",
    "sasv_eer": "SASV-EER",
    "sv_eer": "SV-EER",
    "spoof_eer": "SPF-EER",
}
_OTHERS = {
    "cllr": "Cllr",
    "auc": "AUC",
    "min_tdcf_asvspoof2019": "min t-DCF (2019)",
    "min_tdcf_asvspoof2021": "min t-DCF (2021)",
    "fake": "Synthetic",
    "significant": "EERs differ",
    "seconds_a_clip": "Seconds a clip",
}
_FAMILIES = {"min_dcf_": "minDCF", "act_dcf_": "actDCF", "min_adcf_": "min a-DCF"}
_LATEX = {sign: rf"\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's end, LaTeX would read these two as options.
    "*": "{*}",
}
_MISSING = "-"


def flat(estimates: pd.DataFrame) -> pd.DataFrame:
    """Give each column of `Estimate` cells three columns of numbers."""
    columns = {}
    for name, cells in estimates.items():
        is_estimated = any(isinstance(cell, Estimate) for cell in cells)
        columns[name] = [getattr(cell, "value", cell) for cell in cells]
        for end in ("low", "high") * is_estimated:
            columns[f"{name}_{end}"] = [getattr(cell, end, np.nan) for cell in cells]
    return pd.DataFrame(columns, estimates.index)


def as_format(table: pd.DataFrame, format: str = "text", across: str | None = None) -> str:
    r"""Lay a table out at a paper's precision: rates in percent to two decimals, costs to four.

    Parameters
    ----------
    table : pandas.DataFrame
        One of the tables of `compare`, `evaluate_verification` or `hearsay_core.benchmark`.
    format : {"text", "csv", "markdown", "latex"}
        Names are escaped as each needs. LaTeX takes the package ``booktabs``.
    across : str, optional
        A level of the index whose values become the columns. The table must then hold one figure.
        CSV keeps a row for each.

    Examples
    --------
    >>> table = pd.DataFrame({"eer": 0.0106, "eer_low": 0.005, "eer_high": 0.02}, ["a_1"])
    >>> print(as_format(table, "latex").splitlines()[4])
    a\_1 & 1.06 (0.50 to 2.00) \\
    """
    if format not in FORMATS:
        raise HearsayError(unknown("format", format, FORMATS))
    if format == "csv":
        return _csv(table)
    head, rows, levels = grid(table, across)
    escape = {"text": _printable, "markdown": _for_markdown, "latex": _for_latex}[format]
    head = list(map(escape, head))
    rows = [[*map(escape, row[:levels]), *row[levels:]] for row in rows]
    if format == "latex":
        return _latex(head, rows, levels)
    sides = ["left"] * levels + ["right"] * (len(head) - levels)
    style = "pipe" if format == "markdown" else "simple"
    return tabulate(rows, head, style, disable_numparse=True, colalign=sides if rows else None)


def titled(title: str, laid_out: str, format: str) -> str:
    """Put a caption with a table that `as_format` has laid out."""
    if format == "latex":
        caption = rf"\caption{{{_for_latex(title)}}}"
        return "\n".join([r"\begin{table*}", r"\centering", caption, laid_out, r"\end{table*}"])
    headings = {"text": f"{_printable(title)}\n", "markdown": f"{_for_markdown(title)}\n\n"}
    return headings.get(format, "") + laid_out


def grid(table: pd.DataFrame, across: str | None = None) -> tuple[list[str], list[list[str]], int]:
    """Return the headings and the rows as text, and how many of the columns hold names."""
    shown = _cells(table, across)
    head = [*(_title(name or "") for name in shown.index.names), *map(str, shown.columns)]
    names = shown.index.to_frame().astype(str).to_numpy()
    return head, np.hstack([names, shown.to_numpy(object)]).tolist(), shown.index.nlevels


def _cells(table: pd.DataFrame, across: str | None = None) -> pd.DataFrame:
    """Write each figure with its interval, under its title."""
    names = [name for name in table.columns if not name.endswith(("_low", "_high"))]
    shown = pd.DataFrame(
        {name: [_cell(row, name) for row in table.to_dict("records")] for name in names},
        table.index,
    )
    if across is None:
        return shown.rename(columns=_title)
    rows, values = table.index.droplevel(across).unique(), table.index.unique(across)
    return shown[names[0]].unstack(across).reindex(index=rows, columns=values).fillna(_MISSING)


def _title(name: str) -> str:
    for prefix, family in _FAMILIES.items():
        if name.startswith(prefix):
            return f"{family} ({name.removeprefix(prefix)})"
    if name in _RATES:
        return f"{_RATES[name]} (%)"
    return _OTHERS.get(name) or name.replace("_", " ").capitalize()


def _writer(name: str) -> Callable[[Any], str]:
    def write(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int):
            return str(value)
        return (
            f"{100 * value:z.2f}" if re.sub("_(low|high)$", "", name) in _RATES else f"{value:z.4f}"
        )

    return write


def _cell(row: Mapping[str, Any], name: str) -> str:
    write = _writer(name)
    if pd.isna(row[name]):
        return _MISSING
    if pd.isna(row.get(f"{name}_low")):
        return write(row[name])
    return f"{write(row[name])} ({write(row[f'{name}_low'])} to {write(row[f'{name}_high'])})"


def _csv(table: pd.DataFrame) -> str:
    written = {
        re.sub(f"^({'|'.join(_RATES)})", r"\1_percent", name): [
            "" if pd.isna(value) else _writer(name)(value) for value in table[name].tolist()
        ]
        for name in table.columns
    }
    names = escape_formulas(table.index.to_frame(index=False).astype(str))
    return names.assign(**written).to_csv(index=False, lineterminator="\n").rstrip("\n")


def _latex(head: list[str], rows: list[list[str]], levels: int) -> str:
    signed = [
        [*row[:levels], *(re.sub(r"-(?=\d)", "$-$", cell) for cell in row[levels:])] for row in rows
    ]
    first, *lines = (" & ".join(row) + r" \\" for row in [head, *signed])
    start = rf"\begin{{tabular}}{{{'l' * levels}{'r' * (len(head) - levels)}}}"
    return "\n".join(
        [start, r"\toprule", first, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}"]
    )


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)


def _for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", _printable(text))


def _for_latex(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in _printable(text))
