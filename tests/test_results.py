"""Notebooks record results as strict JSON, and show them as the site does."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from hearsay_core.errors import HearsayError
from hearsay_core.metrics import Estimate
from hearsay_core.report import cells, plots
from hearsay_core.report.names import Names
from hearsay_core.report.results import Results
from hearsay_core.study.config import ShownName


def items(folder):
    text = (folder / "results.json").read_text(encoding="utf-8")
    return json.loads(text, parse_constant=pytest.fail)["items"]


def test_cells_keep_their_kind_in_strict_json(tmp_path):
    frame = pd.DataFrame(
        {
            "eer": [Estimate(np.float32(0.5), np.nan, np.nan, "one family"), None],
            "clips": pd.array([3, None], dtype="Int64"),
            "won": [True, False],
            "threshold": [-np.inf, np.nan],
        },
        index=pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["detector", "fold"]),
    )
    Results(tmp_path).table("all", frame, "All")
    first, second = items(tmp_path)[0]["rows"]
    assert first["cells"][0] == {"value": 0.5, "low": None, "high": None, "note": "one family"}
    assert json.dumps(first["cells"][1:3]) == "[3, true]"
    assert first["cells"][3]["value"] == "-Infinity"
    assert second == {"key": ["a", "2"], "cells": [None, None, False, None]}


def test_counts_beside_rates_stay_counts_and_notes_become_footnotes(tmp_path):
    results = Results(tmp_path)
    shown = results.table("t", pd.DataFrame({"clips": [1200], "misses": [0.25]}), "T").content
    assert ">1,200<" in shown.replace("\n", "") and "25.0%" in shown
    gaps = [Estimate(0.1, 0, 0.2, note) for note in ("noise", "<few>", "<few>")]
    shown = results.table("t", pd.DataFrame({"eer": gaps}), "T").content
    assert "<em>not significant</em>" in shown
    assert shown.count("[1] &lt;few&gt;") == 1 and "[2]" not in shown


@pytest.mark.parametrize(
    ("value", "column", "text"),
    [
        (0.0, "eer", "0.0%"),
        (0.0002, "share_flagged", "0.02%"),
        (0.9998, "misses", "99.98%"),
        (-0.031, "eer_gap", "−3.1%"),
        (0.031, "mdr_at_far_1pct_gap", "3.1%"),
        (0.99999, "cllr", "1.00"),
        (1234.5678, "seconds", "1,235"),
        (-1e-17, "cllr", "0.000"),
        (np.inf, "threshold", "∞"),
        (True, "won", "yes"),
    ],
)
def test_a_columns_name_decides_how_a_value_reads(value, column, text):
    assert cells.value_text(value, column) == text


def test_items_keep_their_order_and_a_new_run_starts_afresh(tmp_path):
    results = Results(tmp_path)
    results.note("b", "first")
    results.data("a", {"real": np.array([1.5])})
    results.note("b", "again")
    assert [item.get("text") or item["value"] for item in items(tmp_path)] == [
        "again",
        {"real": [1.5]},
    ]
    Results(tmp_path)
    assert items(tmp_path) == []


def test_only_our_own_files_are_deleted_or_replaced(tmp_path):
    figure = plots.bars(pd.DataFrame({"a": [1]}), "Clips")
    Results(tmp_path).figure("ours", figure, "T", "Alt")
    theirs = [tmp_path / "notes.txt", tmp_path / "theirs.svg", tmp_path / "folder/results.json"]
    for path in theirs:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    results = Results(tmp_path)
    assert not (tmp_path / "ours.svg").exists()
    with pytest.raises(HearsayError, match=r"theirs\.svg is not one of the results"):
        results.figure("theirs", figure, "T", "Alt")
    assert [path.read_text() for path in theirs] == ["mine"] * 3


def test_another_programs_results_are_not_deleted(tmp_path):
    (tmp_path / "results.json").write_text('{"accuracy": 0.9}')
    with pytest.raises(HearsayError, match="not results"):
        Results(tmp_path)
    assert "accuracy" in (tmp_path / "results.json").read_text()


def test_what_cannot_be_stored_or_cited_is_refused(tmp_path):
    results = Results(tmp_path / "results")
    with pytest.raises(HearsayError, match="repeats the rows a"):
        results.table("t", pd.DataFrame({"x": [1, 2]}, index=["a", "a"]), "T")
    with pytest.raises(HearsayError, match="cannot be stored"):
        results.data("d", [np.nan])
    with pytest.raises(ValueError, match="name"):
        results.note("a/b", "text")
    with pytest.raises(HearsayError, match="not results"):
        Results(tmp_path)


def test_a_figure_is_the_same_each_time_and_names_stay_text(tmp_path):
    frame = pd.DataFrame({"_a": [0.1, np.nan], "b": [Estimate(0.9, 0, 1), 1]}, [r"$\no$", "y"])
    results = Results(tmp_path)
    for name in "ab":
        results.figure(name, plots.heatmap(frame, "Misses"), "T", "Alt")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    assert r"$\no$" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_det_axes_are_normal_deviates_and_a_perfect_detector_is_visible():
    axes = plots.det_curves({"_perfect": ([0, 1, 2, 3], [False, False, True, True])}).axes[0]
    assert axes.xaxis.get_transform().transform([0.05]) == pytest.approx(ndtri(0.05))
    corner = [axes.get_xlim()[0], axes.get_ylim()[0]]
    assert any(0 < (point - corner).max() < 0.002 for point in axes.lines[0].get_xydata())
    assert axes.figure.legends[0].texts[0].get_text() == "_perfect"


def test_tables_and_figures_show_display_names_and_store_the_keys(tmp_path):
    results = Results(tmp_path, Names({"fused": ShownName(name="Ours", meaning="All of it.")}))
    frame = pd.DataFrame({"eer": [0.1, 0.2]}, pd.Index(["fused", "injection"], name="model"))
    table = results.table("t", frame, "T").content
    assert 'title="Ours (fused). All of it.">Ours<' in table and "Equal error rate" in table
    figure = results.figure("f", plots.bars(frame, "EER"), "F", "alt").content
    assert ">Ours<" in figure and ">Phone line<" in figure and ">fused<" not in figure
    assert results.finding("EER", frame["eer"]).text == (
        "EER runs from 10.0% (Ours) to 20.0% (Phone line)."
    )
    assert items(tmp_path)[0]["rows"][0]["key"] == ["fused"]
    assert "Ours" not in results.table("g", frame.rename_axis("generator"), "G").content


def test_what_is_empty_is_not_recorded(tmp_path):
    results, empty = Results(tmp_path), pd.DataFrame(columns=["eer"])
    results.table("t", empty, "T")
    results.figure("f", plots.interval_plot(empty, "EER"), "F", "alt")
    results.note("n", "")
    assert items(tmp_path) == []


def test_plots_draw_the_values_they_are_given():
    frame = pd.DataFrame({"a": [Estimate(0.2, 0.1, 0.4), Estimate(0.5, 0.3, 0.6)]})
    intervals = plots.interval_plot(frame, "EER").axes[0].collections[0].get_segments()
    assert [line[:, 0].tolist() for line in intervals] == [[0.1, 0.4], [0.3, 0.6]]
    assert [bar.get_width() for bar in plots.bars(frame, "EER").axes[0].patches] == [0.2, 0.5]
    (only,) = plots.score_distributions({"a": ([0, 0, 0, 1], [True] * 4)}).axes[0].patches
    assert only.get_data().values[[0, -1]].tolist() == [0.75, 0.25]
