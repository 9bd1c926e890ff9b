"""Figures in one colour-blind-safe style. Each function returns a figure and shows nothing."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from hearsay_core.metrics import det_curve
from hearsay_core.report import cells
from hearsay_core.report.names import JOINT, Names
from hearsay_core.scoring.model import FUSED

Trials = Mapping[str, tuple[ArrayLike, ArrayLike]]
"""For each detector, its scores and whether each clip is synthetic."""

# Okabe and Ito's palette without its yellow. Dashes and markers say the same as the colours.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vP"
_CLASSES: dict[str, dict[str, Any]] = {
    "real": {"color": _COLOURS[0], "fill": True, "alpha": 0.5},
    "synthetic": {"color": _COLOURS[1], "linewidth": 1.6},
}
_DET_TICKS = np.array([0.0001, 0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95])
_VERDICTS = {
    "share_likely_synthetic": ("Called synthetic", _COLOURS[1], "white"),
    "share_uncertain": ("Uncertain", "#cfcfcf", "black"),
    "share_likely_real": ("Called real", _COLOURS[0], "white"),
}
"""Each verdict's label, colour and ink."""
_WIDTH = 5.0
"""Inches. Text is still legible when a phone shrinks this to its screen."""
_LABEL_LETTERS = 20
_LEAST_LABELLED = 0.19
"""A narrower part of a bar has no room for its share."""
_STYLE = {
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "path.simplify_threshold": 0.4,  # Keeps a curve of thousands of steps small on disk.
    "legend.frameon": False,
    "text.parse_math": False,  # A dollar sign in a generator's name is a dollar sign.
}
styled = matplotlib.style.context(["default", _STYLE])
"""Decorates a function that draws a figure, to give it the style of the rest."""


@styled
def det_curves(trials: Trials) -> Figure:
    """Plot misses against false alarms on normal-deviate axes. Lower left is better."""
    figure = Figure(figsize=(_WIDTH, 4.7 + 0.12 * len(trials)))
    axes = figure.subplots()
    curves = [det_curve(scores, is_fake)[:2] for scores, is_fake in trials.values()]
    low, high = _det_limits(curves)
    lines = []
    for place, (name, curve) in enumerate(zip(trials, curves, strict=True)):
        # Rates of 0 lie at infinity: draw them on the frame, so that no curve vanishes.
        x, y = (np.clip(rate, low, 1 - low / 10) for rate in curve)
        dashes, colour = _DASHES[place % len(_DASHES)], _colour(place)
        width, layer = (3.2, 4) if name == FUSED else (1.4, 3)
        lines += axes.plot(x, y, dashes, color=colour, linewidth=width, zorder=layer)
    lines += axes.plot([low, high], [low, high], color="#999999", linewidth=0.8)
    axes.set_xscale("function", functions=(ndtri, ndtr))
    axes.set_yscale("function", functions=(ndtri, ndtr))
    ticks = _DET_TICKS[(low <= _DET_TICKS) & (high >= _DET_TICKS)]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [_percent(tick) for tick in ticks])
    axes.set(xlim=(0.95 * low, high), ylim=(0.95 * low, high), box_aspect=1)
    axes.set(xlabel="False alarms (real speech flagged)", ylabel="Misses (synthetic speech passed)")
    axes.grid()
    figure.legend(lines, [*trials, "Equal errors"], loc="outside upper center", ncols=2)
    return figure


@styled
def score_distributions(trials: Trials) -> Figure:
    """Plot a histogram of real and of synthetic clips' scores, one panel for each detector."""
    across = 1 if len(trials) == 1 else 2
    down = math.ceil(len(trials) / across)
    figure = Figure(figsize=(_WIDTH, 0.7 + 2 * down))
    handles = {}
    for place, (name, (scores, is_fake)) in enumerate(trials.items(), start=1):
        axes = figure.add_subplot(down, across, place, title=name)
        values, fake = np.asarray(scores, float), np.asarray(is_fake, bool)
        edges = np.histogram_bin_edges(values, bins=40)
        for kind, chosen in (("real", ~fake), ("synthetic", fake)):
            if chosen.any():
                shares = np.histogram(values[chosen], edges)[0] / chosen.sum()
                handles[kind] = axes.stairs(shares, edges, **_CLASSES[kind])
        axes.yaxis.set_major_formatter(_percent)
    figure.supxlabel("Score (higher is more likely synthetic)", fontsize="medium")
    figure.supylabel("Share of the class", fontsize="medium")
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=2)
    return figure


@styled
def heatmap(frame: pd.DataFrame, label: str) -> Figure:
    """Shade a table of rates from 0 to 1, such as generators by detectors."""
    rates = _part(frame, "value")
    figure = Figure(figsize=(_WIDTH, 1.3 + 0.2 * len(frame)))
    axes = figure.subplots()
    axes.pcolormesh(np.ma.masked_invalid(rates), cmap="Blues", vmin=0, vmax=1)
    for (row, column), rate in np.ndenumerate(rates):
        text = cells.MISSING if np.isnan(rate) else f"{rate:.0%}"
        colour = "white" if rate > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    slant: dict[str, Any] = {"rotation": 45, "ha": "left"} if frame.shape[1] > 3 else {}
    axes.set_xticks(np.arange(frame.shape[1]) + 0.5, _names(frame.columns), **slant)
    axes.set_yticks(np.arange(len(frame)) + 0.5, _names(frame.index), size=8)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    axes.set_title(label, weight="bold")
    return figure


@styled
def interval_plot(frame: pd.DataFrame, label: str, percent: bool | None = None) -> Figure:
    """Plot estimates with their intervals: a row for each index entry, a series for each column.

    The axis is in percent if ``percent`` is true or, by default, if the label or every column
    names a rate.
    """
    if frame.empty:
        return Figure()
    figure, axes, places = _rows(frame, label, percent)
    values, lows, highs = (_part(frame, part) for part in ("value", "low", "high"))
    handles = []
    for series, y in enumerate(places):
        colour, marker = _colour(series), _MARKERS[series % len(_MARKERS)]
        axes.hlines(y, lows[:, series], highs[:, series], color=colour)
        handles += axes.plot(values[:, series], y, marker, color=colour, markersize=5)
    axes.axvline(0, color="#666666", linewidth=0.8)
    _legend(figure, handles, frame)
    return figure


@styled
def rate_panels(frame: pd.DataFrame) -> Figure:
    """Plot rates with their intervals: a panel for each column, and a row for each index entry.

    Rows that share the index's first level share a colour and a marker.
    """
    figure = Figure(figsize=(_WIDTH, 0.7 + 0.4 * len(frame)))
    columns = figure.subplots(1, frame.shape[1], sharex=True, sharey=True, squeeze=False)[0]
    values, lows, highs = (_part(frame, part) for part in ("value", "low", "high"))
    kinds, _ = frame.index.get_level_values(0).factorize()
    for column, axes in enumerate(columns):
        for kind in np.unique(kinds):
            y, marker = np.flatnonzero(kinds == kind), _MARKERS[kind % len(_MARKERS)]
            axes.hlines(y, lows[y, column], highs[y, column], color=_colour(kind))
            axes.plot(values[y, column], y, marker, color=_colour(kind), ms=5, clip_on=False)
        axes.set_title(cells.label(frame.columns[column]), weight="bold")
        axes.xaxis.set_major_formatter(_percent)
        axes.tick_params(axis="y", length=0, pad=6)
        axes.grid()
    columns[0].set_yticks(range(len(frame)), _names(frame.index))
    columns[0].set(xlim=(0, None), ylim=(len(frame) - 0.5, -0.5))
    return figure


@styled
def bars(frame: pd.DataFrame, label: str, percent: bool | None = None) -> Figure:
    """Plot values as bars, laid out as in `interval_plot`."""
    figure, axes, places = _rows(frame, label, percent)
    values = _part(frame, "value")
    handles = [
        axes.barh(y, values[:, series], height=0.7 / len(places), color=_colour(series))
        for series, y in enumerate(places)
    ]
    _legend(figure, handles, frame)
    return figure


@styled
def verdict_bars(rates: pd.DataFrame) -> Figure:
    """Plot how each row's clips were judged, synthetic and real speech side by side.

    ``rates`` is a table of `scoring.verdict_rates`, whose last level is ``speech``.
    """
    if rates.empty:
        return Figure()
    rows = rates.index.droplevel("speech").unique()
    kinds = [kind for kind in ("synthetic", "real") if kind in rates.index.unique("speech")]
    figure = Figure(figsize=(_WIDTH, 0.8 + 0.42 * len(rows)))
    columns = figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0]
    for axes, kind in zip(columns, kinds, strict=True):
        _stack_verdicts(axes, rates.xs(kind, level="speech").reindex(rows))
        axes.set_title(f"{kind.capitalize()} speech", weight="bold")
    columns[0].set_yticks(range(len(rows)), _names(rows))
    columns[0].set_ylim(len(rows) - 0.35, -0.4)
    key = [Patch(color=colour, label=label) for label, colour, _ in _VERDICTS.values()]
    figure.legend(handles=key, loc="outside upper center", ncols=3, handlelength=1)
    return figure


def panels(titles: Sequence[str], height: float) -> tuple[Figure, list[Axes]]:
    """Lay out one titled panel above another, on the same axes."""
    figure = Figure(figsize=(_WIDTH, 0.4 + height * len(titles)))
    found = figure.subplots(len(titles), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, title in zip(found, titles, strict=True):
        axes.set_title(title, loc="left")
    return figure, list(found)


@styled
def with_names(figure: Figure, names: Names) -> Figure:
    """Put display names in a figure's titles, key and named ticks."""
    texts = [text for legend in figure.legends for text in legend.get_texts()]
    for text in [*texts, *(axes.title for axes in figure.axes)]:
        text.set_text(names.shown(text.get_text()))
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        is_named = isinstance(axis.get_major_locator(), FixedLocator)
        if is_named and (ticks := axis.get_majorticklabels()):
            shown = [names.shown(tick.get_text()) for tick in ticks]
            axis.set_ticklabels([_wrapped(name) for name in shown])
    return figure


def _wrapped(name: str) -> str:
    return textwrap.fill(name, _LABEL_LETTERS, break_long_words=False, break_on_hyphens=False)


def _stack_verdicts(axes: Axes, rates: pd.DataFrame) -> None:
    shares = np.nan_to_num(_part(rates[list(_VERDICTS)], "value"))
    lefts = shares.cumsum(axis=1) - shares
    for place, (_, colour, ink) in enumerate(_VERDICTS.values()):
        widths = shares[:, place]
        drawn = axes.barh(range(len(rates)), widths, 0.52, lefts[:, place], color=colour)
        labels = [f"{share:.0%}" if share > _LEAST_LABELLED else "" for share in widths]
        axes.bar_label(drawn, labels, label_type="center", color=ink, size=9)
    for row in np.flatnonzero(rates["views"].notna()):
        count = rates["views"].iloc[row]
        clips = f"{count:,.0f} clip{'s' if count > 1 else ''}"
        axes.text(1, row + 0.3, clips, ha="right", va="top", size=8)
        if (flagged := shares[row, 0]) <= _LEAST_LABELLED:
            axes.text(0, row + 0.3, f"{flagged:.1%}", va="top", size=9, color=_COLOURS[1])
    axes.set(xlim=(0, 1), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _det_limits(curves: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """Frame every curve's equal-error point with room around it, down to what can be resolved."""
    equal = [np.maximum(*curve).min() for curve in curves]
    finest = min(rate[rate > 0].min() for curve in curves for rate in curve)
    low = _DET_TICKS[: max(1, np.searchsorted(_DET_TICKS, max(min(equal) / 10, finest), "right"))]
    high = _DET_TICKS[np.searchsorted(_DET_TICKS, min(max(3 * max(equal), 0.2), 0.95))]
    return float(min(low[-1], 0.02)), float(high)


def _percent(rate: float, _tick: float = 0) -> str:
    return f"{round(100 * rate, 6):zg}%".replace("-", "−")


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def _names(index: pd.Index) -> list[str]:
    return [JOINT.join(map(str, key)) if isinstance(key, tuple) else str(key) for key in index]


def _part(frame: pd.DataFrame, part: str) -> np.ndarray:
    """Return one part of each estimate. A plain number is its own value and bounds."""
    numbers = frame.astype(object).map(lambda cell: getattr(cell, part, cell))
    return numbers.to_numpy(float, na_value=np.nan)


def _rows(frame: pd.DataFrame, label: str, percent: bool | None) -> tuple[Figure, Axes, np.ndarray]:
    """Lay out named rows, and return the height at which each series stands in each."""
    rows, series = frame.shape
    figure = Figure(figsize=(_WIDTH, 1.2 + rows * (0.22 + 0.13 * series)))
    axes = figure.subplots()
    axes.set_yticks(range(rows), _names(frame.index))
    axes.set(xlabel=label, ylim=(rows - 0.5, -0.5))
    axes.grid(axis="x")
    if percent is None:
        percent = cells.names_a_rate(label) or all(map(cells.is_rate, _names(frame.columns)))
    if percent:
        axes.xaxis.set_major_formatter(_percent)
    offsets = (np.arange(series) - (series - 1) / 2) * 0.7 / series
    return figure, axes, offsets[:, None] + np.arange(rows)


def _legend(figure: Figure, handles: Sequence[Any], frame: pd.DataFrame) -> None:
    if len(handles) > 1:
        names = [cells.label(name) for name in _names(frame.columns)]
        figure.legend(handles, names, loc="outside upper center", ncols=2)
