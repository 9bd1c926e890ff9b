"""The two published tables stand in for the audio, and stale results are refused."""

import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import papermill
import pytest
import tiny
from made_up_book import build

from hearsay_core import cli, metrics, parallel
from hearsay_core.detectors.handcrafted import Handcrafted
from hearsay_core.errors import HearsayError
from hearsay_core.features import acoustic
from hearsay_core.report import audit
from hearsay_core.site.catalogue import read_catalogue
from hearsay_core.study import record, scaffold
from hearsay_core.study.config import load_study
from hearsay_core.study.provenance import why_results_are_stale
from hearsay_core.study.roster import Roster
from hearsay_core.study.stored_tables import StoredTables
from hearsay_core.study.tables import Tables

NOTEBOOKS = ["04_validate", "05_sweep", "06_holdout", "07_stress"]
SETTINGS = {
    "notebooks": NOTEBOOKS,
    "perturbations": {"noise": "all"},
    "detectors": {"theirs": {"kind": "score_file", "path": "theirs.csv"}},
}
BOTH = {"members": ["probe", "handcrafted"]}


def no_simulation(patch):
    """It reads nothing of the study, and has its own tests."""
    patch.setattr(audit, "interval_coverage", lambda study: pd.DataFrame())


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A study that was run while sealed, and a copy that was then unsealed and run again."""
    study = tiny.workspace(tmp_path_factory.mktemp("open"), SETTINGS)
    # Real speakers come in pairs, so that resampling groups differs from resampling speakers.
    pairs = {name: f"group{place // 2}" for place, name in enumerate(tiny.SPEAKERS)}
    tiny.edit_manifest(study, lambda rows: rows.assign(group=rows["speaker"].map(pairs)))
    rows = pd.read_csv(study.folder / "manifest.csv")
    scores = np.random.default_rng(0).normal(rows["label"] == "fake")
    rows[["path"]].assign(score=scores).to_csv(study.folder / "theirs.csv", index=False)
    tiny.declare(study, "first", candidates={"both": BOTH})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(papermill, "execute_notebook", tiny.execute_notebook)
        patch.setattr(parallel, "cores", lambda: 1)
        no_simulation(patch)
        patch.chdir(study.workspace)
        assert cli.main(["run"]) == 0
        sealed = tiny.copy(study, tmp_path_factory.mktemp("sealed"))
        assert cli.main(["unseal", "tiny"]) == cli.main(["run"]) == 0
    return {"sealed": sealed, "open": study}


@pytest.fixture
def clone(published, tmp_path, monkeypatch):
    """What version control holds of the open study: no audio, no encoder and no cache."""
    ignored = shutil.ignore_patterns("audio", "encoder", "runs")
    shutil.copytree(published["open"].workspace, tmp_path, dirs_exist_ok=True, ignore=ignored)
    monkeypatch.chdir(tmp_path)
    no_simulation(monkeypatch)
    return load_study("tiny")


def by_hand(study, notebook):
    path = study.workspace / f"notebooks/{notebook}.ipynb"
    tiny.execute_notebook(
        path, study.workspace / "executed.ipynb", {"study": "tiny", "output": "out"}
    )
    return json.loads((study.workspace / "out/results.json").read_bytes())["items"]


def staleness(study):
    try:
        read_catalogue(study.workspace / "book")
    except HearsayError as error:
        return str(error)
    return ""


def test_sealed_rows_are_listed_but_have_no_scores_or_measurements(published):
    stored = StoredTables.read(published["sealed"].results_folder)
    assert set(stored.clips.loc[stored.scores["clip"], "split"]) == {"inner"}
    measured = stored.clips.groupby("split")["level_db"].count().to_dict()
    assert measured == {"holdout": 0, "inner": 60, "stress": 0, "test": 10}
    assert "path" not in stored.clips


def test_pandas_alone_gets_the_published_figures_from_the_tables(published):
    folder = published["open"].results_folder
    clips, scores = (pd.read_parquet(folder / f"{name}.parquet") for name in ("clips", "scores"))
    rows = scores.merge(clips, left_on="clip", right_on="id").query("condition == 'clean'")
    rows = rows[~rows["without_folds"].str.contains("+", regex=False)]
    for split, notebook in {"inner": "05_sweep", "holdout": "06_holdout"}.items():
        table = tiny.published_items(published["open"], notebook)["overall"]
        for name, part in rows[rows["split"] == split].groupby("detector"):
            eer = metrics.eer(part["score"], part["label"] == "fake")
            assert eer == tiny.cell(table, name, "eer")["value"]
    assert set(rows["detector"]) == {"fused", "probe", "handcrafted", "theirs"}
    assert "test" not in set(rows["split"])


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_a_notebook_gives_the_same_results_with_no_audio_and_no_encoder(clone, notebook):
    assert by_hand(clone, notebook) == list(tiny.published_items(clone, notebook).values())
    assert not staleness(clone)


def test_a_new_rule_needs_no_fit_and_is_a_new_read(clone):
    rule = {"ranks": BOTH | {"combine": "rank_max"}}
    tiny.declare(clone, "second", kind="addendum", replace_by=-1, candidates=rule)
    assert cli.main(["ratify", "tiny", "second"]) == 0
    items = {item["name"]: item for item in by_hand(clone, "06_holdout")}
    assert tiny.cell(items["reads"], "fused", "reads") == 2
    assert tiny.cell(items["reads"], "any_model", "reads") == 5
    assert not (clone.runs / "models").exists()


def test_closing_a_shared_holdout_outdates_no_other_study(published, tmp_path):
    study = tiny.copy(published["sealed"], tmp_path)
    roster = Roster.beside(study.fold_file)
    replace(roster, holdout_is_closed=True).write(study.fold_file)
    assert why_results_are_stale(study, study.results_folder) == []
    replace(roster, rows=roster.rows[1:]).write(study.fold_file)
    assert why_results_are_stale(study, study.results_folder) == ["roster"]


def test_tables_of_other_settings_are_not_used(clone):
    changed = tiny.change(clone, {"detectors": {"handcrafted": {"leaves": 2}}})
    with pytest.raises(HearsayError, match="No file of the set pool exists"):
        Tables.open(changed).scores("inner")


@pytest.mark.parametrize(
    ("split", "notebook", "name"),
    [
        ("inner", "05_sweep", "overall"),
        ("holdout", "06_holdout", "overall"),
        ("stress", "07_stress", "stress_metrics"),
    ],
)
@pytest.mark.parametrize("detector", ["fused", "theirs"])
def test_evaluate_gives_the_studys_intervals(clone, capsys, split, notebook, name, detector):
    assert cli.main(["trials", "tiny", "--split", split, "--detector", detector]) == 0
    (clone.workspace / "trials.tsv").write_text(capsys.readouterr().out)
    assert cli.main(["evaluate", "trials.tsv", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    ours = tiny.cell(tiny.published_items(clone, notebook)[name], detector, "eer")
    assert report["intervals"]["eer"] == pytest.approx(ours)


def test_trials_are_given_only_of_what_is_published(published, monkeypatch, capsys):
    monkeypatch.chdir(published["sealed"].workspace)
    assert cli.main(["trials", "tiny", "--condition", "noise"]) == 0
    assert len(pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")) == 60
    for option, message in {"--split=holdout": "is sealed", "--detector=prob": "'probe'"}.items():
        assert cli.main(["trials", "tiny", option]) == 2 and message in capsys.readouterr().err


def test_a_score_files_rank_metrics_are_those_of_the_file(published):
    study = published["open"]
    theirs = pd.read_csv(study.folder / "theirs.csv", index_col="path")["score"]
    inner = Tables.open(study).clips.query("split == 'inner'")
    table = tiny.published_items(study, "04_validate")["overall"]
    expected = metrics.summary(theirs[inner["name"]], inner["is_fake"])
    for metric in ("eer", "mdr_at_far_1pct", "min_dcf_as_scored"):
        assert tiny.cell(table, "theirs", metric)["value"] == expected[metric]
    file_auc = metrics.auc(theirs[inner["name"]], inner["is_fake"])
    by_fold = (
        Tables.open(study).scores("inner").query("detector == 'theirs'").join(inner, on="clip")
    )
    assert metrics.auc(by_fold["fold_score"], by_fold["is_fake"]) != file_auc
    cllr = metrics.cllr(by_fold["fold_score"], by_fold["is_fake"])
    assert tiny.cell(table, "theirs", "cllr")["value"] == pytest.approx(cllr)


def append(path, text):
    path.write_bytes(path.read_bytes() + text.encode())


def ratify(study):
    tiny.declare(study, "second", kind="addendum", replace_by=-1, candidates={"again": BOTH})
    assert cli.main(["ratify", "tiny", "second"]) == 0


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda study: append(study.folder / "theirs.csv", "more,1\n"), "files of theirs"),
        (lambda study: tiny.checkpoint(study.folder / "encoder", seed=1), "files of probe"),
        (lambda study: tiny.change(study, {"seed": 1}), "seed"),
        (lambda study: tiny.change(study, {"perturbations": {"mp3": 9}}), "perturbations.mp3"),
        (lambda study: (study.folder / "audio/family0-0.wav").unlink(), "audio of pool"),
        (
            lambda study: tiny.write_clip(study.folder / "audio/family0-0.wav", tiny.voice(999)),
            "audio of pool",
        ),
        (lambda study: append(study.folder / "manifest.csv", "\n"), "manifest 1"),
        (lambda study: append(study.results_folder / "scores.parquet", "x"), "scores.parquet"),
        (record.unseal, "seal"),
        (ratify, "record"),
    ],
)
def test_the_book_names_what_has_changed(published, tmp_path, monkeypatch, change, named):
    study = tiny.copy(published["sealed"], tmp_path)
    monkeypatch.chdir(tmp_path)
    assert not staleness(study)
    change(study)
    assert named in staleness(study) and "hearsay run tiny" in staleness(study)


def test_the_book_notices_a_changed_default_or_version(clone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(acoustic.VERSIONS, "spectral", 99)
        assert "version of handcrafted" in staleness(clone)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(Handcrafted.model_fields["leaves"], "default", 2)
            Handcrafted.model_rebuild(force=True)
            assert "detectors.handcrafted.leaves" in staleness(clone)
    finally:
        Handcrafted.model_rebuild(force=True)


def test_another_study_that_trains_on_the_holdout_outdates_its_page(clone):
    other = clone.results_folder.with_name("other")
    other.mkdir()
    stored = StoredTables.read(clone.results_folder)
    StoredTables(stored.clips.assign(split="inner"), stored.scores, {}).write(other)
    assert why_results_are_stale(clone, clone.results_folder) == ["uses of the holdout"]
    assert any(
        "in the study other" in item.get("text", "") for item in by_hand(clone, "06_holdout")
    )


def test_other_line_endings_and_a_later_releases_new_setting_change_nothing(clone):
    for path in clone.folder.glob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    path = clone.results_folder / "provenance.json"
    provenance = json.loads(path.read_bytes())
    del provenance["settings"]["detectors"]["handcrafted"]["leaves"]
    path.write_text(json.dumps(provenance))
    assert not staleness(clone)


def test_every_page_of_a_study_split_by_clip_says_so(tmp_path, ran, monkeypatch):
    scaffold.create(tmp_path)
    settings = {"encoder": None, "detectors": {"probe": None}, "folds": {"by_clip": True}}
    study = tiny.workspace(tmp_path, settings | {"notebooks": ["03_train", "05_sweep"]})
    tiny.edit_manifest(study, lambda rows: rows.drop(columns=["speaker", "generator"]))
    monkeypatch.chdir(tmp_path)
    assert cli.main(["run", "tiny"]) == 0
    built = build(tmp_path / "book")
    assert built.exit_code == 0, built.output
    pages = list(tmp_path.glob("book/_build/html/studies/tiny/*.html"))
    assert len(pages) == 3
    for page in pages:
        text = page.read_text(encoding="utf-8")
        assert "split clip by clip" in text and "figures to quote" not in text
