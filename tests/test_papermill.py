"""The papermill command, as typed, through the launcher that `make install` puts in its place."""

import os
import pty
import runpy
import subprocess
import sys

import pytest
import tiny

from hearsay_core import notebook
from hearsay_core.errors import HearsayError

LAUNCHER = tiny.REPOSITORY / "scripts/papermill_launcher.py"


def start(command, folder, **streams):
    arguments = [sys.executable, LAUNCHER, *command.split()[1:]]
    return subprocess.Popen(arguments, cwd=folder, stderr=subprocess.PIPE, text=True, **streams)


@pytest.fixture
def starter(tmp_path):
    """A workspace whose default study has a score file for a detector, which needs no features."""
    detectors = {"probe": None, "handcrafted": None}
    detectors["given"] = {"kind": "score_file", "path": "manifest.csv"}
    study = tiny.workspace(tmp_path, {"encoder": None, "detectors": detectors})
    tiny.edit_manifest(study, lambda rows: rows.assign(name=rows["path"], score=rows.index))
    study.folder.rename(tmp_path / "params/starter")
    return tmp_path


def test_two_folds_at_once_on_a_terminal_and_through_pipes(starter):
    source = (starter / "notebooks/03_train.ipynb").read_bytes()
    _, terminal = ends = pty.openpty()
    runs = {
        2: start("papermill 03_train.ipynb -p fold 2", starter, stdin=terminal, stdout=terminal),
        3: start(
            "papermill 03_train.ipynb -p fold 3",
            starter / "notebooks",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ),
    }
    for fold, run in runs.items():
        said, executed = run.communicate()[1], starter / f"runs/by-hand/03_train-fold-{fold}.ipynb"
        assert run.returncode == 0, said
        assert f"The executed notebook is {executed}" in said
        assert f"fold = {fold}" in executed.read_text()
        assert (starter / f"runs/by-hand/starter/03_train-given-{fold}/scores.svg").is_file()
    for end in ends:
        os.close(end)
    assert (starter / "notebooks/03_train.ipynb").read_bytes() == source
    assert not list(starter.glob("notebooks/[!0-9]*"))


def test_a_misspelt_parameter_stops_it_before_any_work(starter):
    run = start("papermill 03_train.ipynb -p flod 2", starter, stdin=subprocess.DEVNULL)
    said = run.communicate()[1]
    assert run.returncode == 1 and "Traceback" not in said
    assert "'flod'. Did you mean 'fold'? Valid choices: study, detector, fold" in said
    assert not (starter / "runs/inventory").exists()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"fold": 5}, "Unknown fold 5.*Valid choices: 0, 1, 2, 3, 4, full"),
        ({"fold": True}, "Unknown fold True"),
        ({"detector": "prob"}, "'prob'. Did you mean 'probe'.*Valid choices: probe, handcrafted"),
        ({"study": "field"}, "Unknown study 'field'.*Valid choices: tiny"),
    ],
)
def test_an_unknown_value_is_refused_with_the_choices(tmp_path, monkeypatch, parameters, message):
    tiny.stub_notebook(tiny.write_study(tmp_path), "03_train", "")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HearsayError, match=message):
        notebook.begin_training(
            **{"study": "tiny", "detector": "", "fold": 0, "output": ""} | parameters
        )


def test_two_paths_mean_what_they_do_to_stock_papermill_in_any_folder(tmp_path, monkeypatch):
    study = tiny.write_study(tmp_path / "workspace")
    source = tiny.stub_notebook(study, "stub", "").rename(tmp_path / "in.ipynb")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(LAUNCHER)["main"](
            [source.name, "out.ipynb", "-p", "study", "x", "--prepare-only"]
        )
    assert "injected-parameters" in (tmp_path / "out.ipynb").read_text()
    assert not (tmp_path / "runs").exists()
