"""Borderline sets, earlier models on the holdout, and breakdowns by a column of the clips."""

import shutil

import numpy as np
import pandas as pd
import papermill
import pytest
import tiny

import hearsay_core
from hearsay_core import cli, metrics, parallel
from hearsay_core.errors import HearsayError
from hearsay_core.report import breakdowns
from hearsay_core.study import ledger
from hearsay_core.study.clips import load_data
from hearsay_core.study.provenance import why_results_are_stale
from hearsay_core.study.stored_tables import StoredTables
from hearsay_core.study.tables import Tables

SETTINGS = {
    "notebooks": ["01_data", "05_sweep", "06_holdout", "07_stress"],
    "encoder": None,
    "detectors": {"probe": None},
    "sets": {"codec": tiny.STUDY["sets"]["stress"] | {"subset": "codec", "borderline": True}},
    "breakdowns": ["language"],
}


def with_languages_and_a_codec(rows):
    subset = rows["subset"].mask(rows["generator"] == "wild1", "codec")
    return rows.assign(subset=subset, language=np.resize(["en", "zh"], len(rows)))


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """A study, sealed and then open, whose earlier model has its own trees and preparation."""
    study = tiny.workspace(tmp_path_factory.mktemp("open"), SETTINGS)
    tiny.edit_manifest(study, with_languages_and_a_codec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(papermill, "execute_notebook", tiny.execute_notebook)
        patch.setattr(parallel, "cores", lambda: 1)
        patch.chdir(study.workspace)
        assert cli.main(["export", "tiny", str(study.folder / "old")]) == 0
        changes = {"preparation": {"band_hz": 3000}, "earlier_models": {"old": "old"}}
        study = tiny.change(study, changes)
        assert cli.main(["run"]) == 0
        sealed = tiny.copy(study, tmp_path_factory.mktemp("sealed"))
        assert cli.main(["unseal", "tiny"]) == cli.main(["run"]) == 0
    return {"sealed": sealed, "open": study}


def scores_of(study, detector):
    stored = StoredTables.read(study.results_folder)
    return stored.scores.query("detector == @detector").join(stored.clips, on="clip")


def test_a_borderline_set_is_reported_as_flagged_and_is_neither_hit_nor_miss(studies):
    items = tiny.published_items(studies["open"], "07_stress")
    assert tiny.cell(items["borderline"], "codec/fused", "clips") == 3
    rows = scores_of(studies["open"], "fused")
    inner = rows.query("split == 'inner'")
    cost = metrics.COSTS["as_scored"]
    threshold = metrics.best_threshold(inner["score"], inner["is_fake"], cost)
    flagged = (rows.query("corpus == 'codec'")["score"] > threshold).mean()
    assert tiny.cell(items["borderline"], "codec/fused", "share_flagged")["value"] == flagged
    others = [item for name, item in items.items() if name != "borderline"]
    assert not any("codec" in row["key"] for item in others for row in item.get("rows", ()))
    assert tiny.cell(items["errors"], "stress/fused", "fake") == 3


def test_a_borderline_set_cannot_train(tiny_study):
    with pytest.raises(HearsayError, match="'borderline' needs 'role: stress'"):
        tiny.change(tiny_study, {"sets": {"pool": {"borderline": True}}})


def test_an_earlier_model_scores_only_the_holdout_and_as_it_would_itself(studies):
    study = studies["open"]
    assert scores_of(studies["sealed"], "old").empty
    rows = scores_of(study, "old")
    assert set(rows["split"]) == {"holdout"}
    holdout = load_data(study).split("holdout").loc[rows["clip"]]
    own = hearsay_core.score(list(holdout["path"]), model=study.folder / "old")
    assert rows["score"].tolist() == pytest.approx(own["study_llr"].tolist(), abs=1e-3)
    assert [read.entry["model"] for read in ledger.reads(study, holdout)].count("old") == 1
    gaps = tiny.published_items(study, "06_holdout")["gaps"]
    assert ["fused", "old"] in [row["key"] for row in gaps["rows"]]


def test_an_earlier_models_scores_need_no_audio_and_its_change_is_noticed(studies, tmp_path):
    study = tiny.copy(studies["open"], tmp_path)
    shutil.rmtree(study.folder / "audio")
    assert "old" in set(Tables.open(study).scores("holdout")["detector"])
    with (study.folder / "old/weights.safetensors").open("ab") as file:
        file.write(b"0")
    assert why_results_are_stale(study, study.results_folder) == ["files of old"]


def test_a_breakdown_is_audited_and_gets_the_errors_of_its_own_clips(studies):
    study = studies["sealed"]
    table = tiny.published_items(study, "05_sweep")["breakdowns"]
    chinese = scores_of(study, "fused").query("language == 'zh'")
    eer = metrics.eer(chinese["score"], chinese["is_fake"])
    assert tiny.cell(table, "language/zh", "eer")["value"] == pytest.approx(eer)
    assert tiny.cell(table, "language/zh", "real") == (~chinese["is_fake"]).sum()
    assert tiny.cell(tiny.published_items(study, "01_data")["shortcuts"], "language", "auc_before")


def test_any_column_of_a_users_table_can_be_a_breakdown(tiny_study, ran, monkeypatch):
    monkeypatch.chdir(tiny_study.workspace)
    tiny.edit_manifest(tiny_study, lambda rows: rows.assign(Handset=["old", "new"] * 50))
    study = tiny.change(tiny_study, {"breakdowns": ["Handset"], "notebooks": ["05_sweep"]})
    assert cli.main(["run", "tiny"]) == 0
    rows = tiny.published_items(study, "05_sweep")["breakdowns"]["rows"]
    assert sorted(row["key"] for row in rows) == [["handset", "new"], ["handset", "old"]]


def test_rare_and_blank_values_keep_their_clips():
    rows = pd.DataFrame({"language": ["sv"] * 2 + [""] * 10 + ["en"] * 12 + ["nl"] * 3})
    counts = breakdowns.stacked(rows, ["language"]).groupby("value", sort=False).size()
    assert list(counts.items()) == [("en", 12), ("not stated", 10), ("others", 5)]


def test_a_misspelt_breakdown_is_refused_before_any_work(tiny_study):
    with pytest.raises(HearsayError, match=r"'speakr'.*Did you mean 'speaker'"):
        load_data(tiny.change(tiny_study, {"breakdowns": ["speakr"]}))
