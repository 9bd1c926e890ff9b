"""A change outdates exactly the notebook runs that it can reach."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest
import tiny

from hearsay_core.features import acoustic
from hearsay_core.study import record
from hearsay_core.study.clips import load_data
from hearsay_core.study.run.plan import plan

NOTEBOOKS = [
    "01_data",
    "02_features",
    "03_train",
    "04_validate",
    "05_sweep",
    "06_holdout",
    "07_stress",
]
EVERY = "01 02 03:handcrafted 03:probe 04 05 06 07"
PROBE, TREES = (f"02 03:{name} 04 05 06 07" for name in ("probe", "handcrafted"))


@pytest.fixture
def sealed(trained_data, tmp_path):
    """The tiny clips, with settings, notebooks and a record that a test may change."""
    unread = shutil.ignore_patterns("audio", "runs")
    shutil.copytree(trained_data.study.workspace, tmp_path, dirs_exist_ok=True, ignore=unread)
    overrides = {"notebooks": NOTEBOOKS, "detectors": {"probe": {"twins": 1}}}
    return replace(trained_data, study=tiny.write_study(tmp_path, overrides))


@pytest.fixture
def data(sealed):
    record.unseal(sealed.study)
    return sealed


def keys(data):
    return {job.key: job for stage in plan(data) for job in stage}


def outdated(before, data):
    """Name the jobs with a new key: a notebook's number and, for training, the detector."""
    jobs = [job for key, job in keys(data).items() if key not in before]
    names = {f"{job.label[:2]}:{job.parameters.get('detector', '')}".rstrip(":") for job in jobs}
    return " ".join(sorted(names))


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"title": "Renamed", "expected_fake_share": 0.2}, ""),
        ({"seed": 1}, EVERY),
        ({"preparation": {"band_hz": 4000}}, EVERY),
        ({"detectors": {"handcrafted": {"trees": 11}}}, TREES),
        ({"detectors": {"handcrafted": {"fusion": "never"}}}, "04 05 06 07"),
        ({"augmentation": {"rawboost_probability": 0.123}}, PROBE),
        ({"perturbations": {"noise": 10}}, EVERY.removeprefix("01 ")),
        ({"cost": "asvspoof5"}, EVERY.removeprefix("01 02 ")),
    ],
)
def test_a_setting_outdates_its_dependants(data, overrides, expected):
    before = keys(data)
    assert outdated(before, replace(data, study=tiny.change(data.study, overrides))) == expected


@pytest.mark.parametrize(
    ("split", "while_sealed", "once_open"),
    [
        ("inner", EVERY.removesuffix(" 06 07"), EVERY),
        ("holdout", "01 04", "01 04 06 07"),
        ("stress", "01", "01 07"),
        ("test", "01", "01"),
    ],
)
def test_audio_outdates_its_dependants(sealed, split, while_sealed, once_open):
    data = sealed
    clips = data.clips.copy()
    clips.loc[data.split(split).index[0], "audio"] = "other"
    assert outdated(keys(data), replace(data, clips=clips)) == while_sealed
    record.unseal(data.study)
    assert outdated(keys(data), replace(data, clips=clips)) == once_open


def test_only_a_files_content_counts_and_a_lost_stress_clip_retrains_nothing(tiny_study):
    data = load_data(tiny_study)
    before, inner = keys(data), Path(data.split("inner")["path"].iloc[0])
    inner.touch()
    Path(data.split("stress")["path"].iloc[0]).unlink()
    assert outdated(before, load_data(tiny_study)) == "01"
    tiny.write_clip(inner, tiny.voice(999))
    assert outdated(before, load_data(tiny_study)) == "01 02 03:handcrafted 04"


def edit_notebook(study):
    path = study.workspace / "notebooks/04_validate.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[0].source += " And more."
    nbformat.write(notebook, path)


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (
            lambda study: tiny.declare(study, "a", candidates={"b": {"members": ["probe"]}}),
            "05 06 07",
        ),
        (lambda study: tiny.checkpoint(study.folder / "encoder", seed=1), PROBE),
        (edit_notebook, "04"),
    ],
)
def test_an_act_outdates_its_dependants(data, act, expected):
    before = keys(data)
    act(data.study)
    assert outdated(before, data) == expected


def test_unsealing_adds_the_notebooks_that_were_skipped(sealed):
    before = keys(sealed)
    record.unseal(sealed.study)
    assert outdated(before, sealed) == "05 06 07"


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("study.views.PREPARATION_VERSION", EVERY),
        ("study.views.DEGRADATION_VERSION", PROBE),
        ("features.moments.Moments.version", PROBE),
        ("detectors.handcrafted.Handcrafted.version", TREES),
    ],
)
def test_a_version_outdates_its_dependants(data, monkeypatch, version, expected):
    before = keys(data)
    monkeypatch.setattr(f"hearsay_core.{version}", 99)
    assert outdated(before, data) == expected


@pytest.mark.parametrize(("family", "expected"), [("spectral", TREES), ("tones", "")])
def test_a_familys_version_outdates_only_detectors_that_read_it(
    data, monkeypatch, family, expected
):
    before = keys(data)
    monkeypatch.setitem(acoustic.VERSIONS, family, 99)
    assert outdated(before, data) == expected


def test_rewording_or_moving_code_outdates_nothing(data, tmp_path_factory):
    """Plan in another copy of the package, in which every file has another statement."""
    copy = tmp_path_factory.mktemp("copy")
    shutil.copytree(tiny.REPOSITORY / "hearsay_core", copy / "hearsay_core")
    for path in copy.rglob("*.py"):
        path.write_text(path.read_text("utf-8") + "\nMESSAGE = 'Reworded.'\n", "utf-8")
    shutil.copytree(Path(data.clips["path"].iloc[0]).parent, data.study.folder / "audio")
    program = (
        "from hearsay_core.study import clips, config; from hearsay_core.study.run import plan;"
        "stages = plan.plan(clips.load_data(config.load_study('tiny')));"
        "print(plan.MESSAGE, *(job.key for stage in stages for job in stage))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=data.study.workspace,
        env=os.environ | {"PYTHONPATH": str(copy)},
        text=True,
    )
    assert printed.split() == ["Reworded.", *keys(load_data(data.study))]


def test_a_detector_with_nothing_to_train_gets_no_training_jobs(data):
    data.clips[["name"]].assign(score=1).to_csv(data.study.folder / "theirs.csv", index=False)
    theirs = {"kind": "score_file", "path": "theirs.csv"}
    study = tiny.change(data.study, {"detectors": {"theirs": theirs}})
    assert outdated(keys(data), replace(data, study=study)) == "02 04 05 06 07"
