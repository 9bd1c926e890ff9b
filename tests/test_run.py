"""`hearsay run`. A kernel takes seconds to start, so most tests run the cells in this process."""

import ast
import errno
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import tiny

from hearsay_core import cli, notebook
from hearsay_core.errors import HearsayError
from hearsay_core.report import audit, performance
from hearsay_core.study import ledger, record
from hearsay_core.study.clips import load_data

NOTEBOOKS = ["01_data", "04_validate", "05_sweep"]
RECORD = "import pathlib\npathlib.Path(output).mkdir()\npathlib.Path(output, 'a').write_text(study)"


@pytest.fixture
def study(trained_data, tmp_path, monkeypatch):
    """A study of stub notebooks, in the working directory, on clips that are already listed."""
    study = tiny.write_study(
        tmp_path, {"notebooks": [*NOTEBOOKS, "06_holdout"], "detectors": {"probe": None}}
    )
    shutil.copy(trained_data.study.folder / "manifest.csv", study.folder)
    for name in [*NOTEBOOKS, "06_holdout"]:
        tiny.stub_notebook(study, name, RECORD)
    monkeypatch.setattr(
        "hearsay_core.study.clips.load_data", lambda study, **_: replace(trained_data, study=study)
    )
    monkeypatch.chdir(tmp_path)
    return study


def run():
    return cli.main(["run", "tiny"])


def published(study):
    files = (study.workspace / "book/results/tiny").rglob("*")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files if path.is_file()}


def test_only_what_is_out_of_date_or_damaged_is_run(study, ran):
    assert run() == 0 and sorted(ran) == NOTEBOOKS
    first = published(study)
    assert run() == 0 and len(ran) == 3 and published(study) == first
    tiny.stub_notebook(study, "04_validate", RECORD + "\n1")
    assert run() == 0 and ran[3:] == ["04_validate"]
    for result in study.runs.glob("notebooks/*/results/a"):
        result.write_text("damaged")
    assert run() == 0 and sorted(ran[4:]) == NOTEBOOKS
    assert (study.workspace / "book/results/tiny/01_data/a").read_text() == "tiny"


def test_a_read_made_elsewhere_outdates_the_page_that_counts_reads(study, trained_data, ran):
    record.unseal(study)
    run()
    holdout = trained_data.split("holdout")
    ledger.enter(study, holdout, holdout[["seconds"]], {"seconds": "other"})
    assert run() == run() == 0 and ran[4:] == ["06_holdout"]


def test_a_dry_run_says_what_would_run_and_why_and_runs_nothing(study, ran, capsys):
    def forecast(*options):
        capsys.readouterr()
        assert cli.main(["run", "tiny", "--dry-run", *options]) == 0
        return capsys.readouterr().out.splitlines()

    assert forecast()[0] == "01_data: it has not run here" and not ran and not published(study)
    run()
    assert forecast() == ["Would run 0 of 3 notebook jobs."]
    assert forecast("--force")[-1] == "Would run 3 of 3 notebook jobs."
    tiny.change(study, {"detectors": {"handcrafted": {"leaves": 2}}})
    record.unseal(study)
    assert forecast() == [
        "This run reads the holdout's 18 clips, once for each model.",
        "04_validate: changed: the detector handcrafted",
        "05_sweep: changed: the detector handcrafted, the record",
        "06_holdout: it has not run here",
        "Would run 3 of 4 notebook jobs.",
    ]
    assert len(ran) == 3 and not study.ledger_folder.exists()


def test_the_simulated_coverage_is_the_same_from_the_cache(study):
    first = audit.interval_coverage(study)
    assert first.equals(audit.interval_coverage(study))
    by_groups, by_clips = first.loc[8, 20]
    assert by_clips.value < 0.8 < by_groups.value


def test_force_runs_every_notebook_again(study, ran):
    assert run() == cli.main(["run", "tiny", "--force"]) == 0
    assert sorted(ran) == sorted(2 * NOTEBOOKS)


def test_an_edit_during_a_run_publishes_nothing_and_keeps_no_result(study, ran, capsys):
    original = study.file.read_text()
    edit = f"\npathlib.Path({str(study.file)!r}).write_text({original!r} + 'seed: 1')"
    tiny.stub_notebook(study, "01_data", RECORD + edit)
    assert run() == 2 and not published(study)
    assert "changed during the run: seed" in capsys.readouterr().err
    study.file.write_text(original)
    tiny.stub_notebook(study, "01_data", RECORD)
    assert run() == 0 and sorted(ran[3:]) == NOTEBOOKS


def test_a_study_may_list_a_notebook_of_the_users_own(tiny_study, ran, monkeypatch, capsys):
    monkeypatch.chdir(tiny_study.workspace)
    page = (tiny.REPOSITORY / "book/reference/python.md").read_text(encoding="utf-8")
    example = re.search(r"(?s)```python\n(from hearsay_core import notebook.*?)```", page)[1]
    tiny.stub_notebook(tiny_study, "by_language", example)
    tiny.edit_manifest(tiny_study, lambda rows: rows.assign(language=np.resize(["cs", "nl"], 100)))
    tiny.change(tiny_study, {"notebooks": ["by_langauge"]})
    assert run() == 2 and "Did you mean 'by_language'" in capsys.readouterr().err
    study = tiny.change(tiny_study, {"notebooks": ["by_language"]})
    assert run() == 0
    record.unseal(study)
    assert run() == 0 and "If by_language asks for them, this run reads" in capsys.readouterr().err
    table = tiny.published_items(study, "by_language")["by_language"]
    assert tiny.cell(table, "nl/fused", "eer")["value"] < 0.3


def test_our_notebooks_have_no_branches():
    for path in tiny.REPOSITORY.glob("notebooks/*.ipynb"):
        code = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        assert not any(isinstance(node, ast.If) for node in ast.walk(ast.parse("\n".join(code))))


def test_a_notebook_that_does_not_apply_is_skipped_and_says_why(study, ran, capsys):
    assert run() == 0 and "06_holdout" not in ran
    assert "06_holdout is skipped: the study is sealed" in capsys.readouterr().err


def test_a_published_notebook_holds_no_audio(tiny_study, monkeypatch):
    monkeypatch.chdir(tiny_study.workspace)
    study = tiny.change(tiny_study, {"notebooks": ["01_data"]})
    assert run() == 0
    (executed,) = study.runs.glob("notebooks/*/executed.ipynb")
    copy = (study.results_folder / "notebooks/01_data.ipynb").read_text()
    assert "data:audio" in executed.read_text() and "data:audio" not in copy


def test_trying_settings_changes_the_scores_and_not_the_study(tiny_study, monkeypatch):
    monkeypatch.chdir(tiny_study.workspace)
    session, name = notebook.begin_training("tiny", "", 0, "")
    before = session.train(name, 0)[1]["score"].tolist()
    assert session.try_settings(name, 0)["score"].tolist() == before
    assert session.try_settings(name, 0, trees=2)["score"].tolist() != before
    assert session.train(name, 0)[1]["score"].tolist() == before
    with pytest.raises(HearsayError, match="Did you mean 'trees'"):
        session.try_settings(name, 0, tres=2)
    with pytest.raises(HearsayError, match="sealed"):
        session.heard(session.clips.query("split == 'holdout'").index)


def test_our_notebooks_import_only_the_notebook_api_and_the_reports():
    for path in tiny.REPOSITORY.glob("notebooks/*.ipynb"):
        imported = set(re.findall(r"from (hearsay_core\S*) import", path.read_text("utf-8")))
        if path.stem != "10_benchmark":  # It is not copied into workspaces.
            assert imported == {"hearsay_core", "hearsay_core.report"}, path.name


@pytest.mark.parametrize(
    ("fault", "status"), [("KeyboardInterrupt", 130), (f"OSError({errno.ENOSPC}, 'Disk full')", 2)]
)
def test_a_stopped_run_publishes_nothing_and_resumes(study, ran, fault, status):
    once = f"\nif not (mark := pathlib.Path('mark')).exists():\n  mark.touch()\n  raise {fault}"
    tiny.stub_notebook(study, "04_validate", RECORD + once)
    assert run() == status and not published(study)
    assert run() == 0 and sorted(ran) == sorted([*NOTEBOOKS, "04_validate"])


def test_two_copies_at_once_run_each_notebook_once(study, ran, capsys):
    with ThreadPoolExecutor(2) as copies:
        assert list(copies.map(lambda _: run(), range(2))) == [0, 0]
    assert sorted(ran) == NOTEBOOKS and len(published(study)) == 9
    assert sum(map(int, re.findall(r"Ran (\d)", capsys.readouterr().out))) == 3


def test_a_notebook_without_a_parameters_tag_stops_the_run_before_any_work(study, ran, capsys):
    tiny.stub_notebook(study, "05_sweep", RECORD, tags=[])
    assert (run(), ran) == (2, [])
    assert "05_sweep.ipynb: no cell is tagged 'parameters'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise RuntimeError('broken')", "01_data failed with RuntimeError: broken"),
        ("import os; os._exit(1)", "01_data failed: its kernel died"),
    ],
)
def test_a_notebook_that_fails_in_a_real_kernel_is_named(study, capsys, code, message):
    tiny.stub_notebook(study, "01_data", code)
    assert run() == 2 and not published(study)
    assert message in capsys.readouterr().err


def test_damaged_caches_and_a_full_disk_change_no_number(tiny_study, monkeypatch):
    def scores():
        return tiny.fold_scores(load_data(tiny_study), "handcrafted")

    def disk_full(path, data, write=Path.write_bytes):
        write(path, data[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = scores()
    for cache in ("inventory/*", "views/*", "features/*/*", "models", "scores"):
        files = sorted(tiny_study.runs.glob(f"{cache}/[!.]*"))
        for number, path in enumerate(files[:1] if cache == "inventory/*" else files[:6]):
            content = bytearray(path.read_bytes())
            content[-1 if path.suffix == ".safetensors" else 30] ^= 0xFF
            path.write_bytes(content[: len(content) // 2] if number % 2 else content)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(Path, "write_bytes", disk_full)
        scores()
    assert not list(tiny_study.runs.rglob("*.partial*"))
    assert scores().equals(expected)


def test_a_table_of_paths_and_labels_gives_a_report_sealed_and_then_open(
    tiny_study, ran, monkeypatch
):
    (tiny_study.folder / "audio").rename(tiny_study.folder / "my clips")
    rows = pd.read_csv(tiny_study.folder / "manifest.csv")
    rows["path"] = rows["path"].str.replace("audio/", "my clips/")
    sets = {
        "pool": rows.query("subset == 'pool'"),
        "stress": rows.query("subset == 'stress' and label == 'fake'"),
    }
    for name, table in sets.items():
        table[["path", "label"]].to_csv(tiny_study.folder / f"{name}.csv", index=False)
    own = {name: {"subset": None, "corpus": {"path": f"{name}.csv"}} for name in sets}
    notebooks = ["01_data", "02_features", "04_validate", "05_sweep", "06_holdout", "07_stress"]
    study = tiny.change(
        tiny_study,
        {"sets": own | {"test": None}, "notebooks": notebooks, "folds": {"by_clip": True}},
    )
    monkeypatch.chdir(study.workspace)
    # The simulation reads nothing of the study, and has its own tests.
    monkeypatch.setattr(audit, "interval_coverage", lambda study: pd.DataFrame())

    items = partial(tiny.published_items, study)

    def first_row(table):
        return dict(zip(table["columns"], table["rows"][0]["cells"], strict=True))

    assert run() == 0
    for name in notebooks[:4]:
        assert "split clip by clip" in items(name)["ungrouped"]["text"]
    assert first_row(items("04_validate")["overall"])["eer"]["value"] < 0.25
    assert sorted(ran) == notebooks[:4] and not study.ledger_folder.exists()

    record.unseal(study)
    assert run() == run() == 0 and sorted(ran[4:]) == notebooks[3:]
    assert first_row(items("06_holdout")["overall"])["eer"]["value"] < 0.35
    assert first_row(items("06_holdout")["reads"]) == {"reads": 2}
    stress = first_row(items("07_stress")["errors"])
    assert (stress["real"], stress["fake"], stress["in_sample"]) == (0, 6, None)
    overview = items("07_stress")["overview"]
    assert [row["key"][0] for row in overview["rows"]] == ["holdout", "stress", "inner"]
    assert first_row(overview)["eer"] == first_row(items("06_holdout")["overall"])["eer"]
    assert not any(str(study.workspace).encode() in text for text, _ in published(study).values())


def test_the_generator_table_singles_out_the_weak_one(trained_data):
    inner = trained_data.split("inner")
    weak = inner["generator"].max()
    score = np.where(inner["is_fake"] & (inner["generator"] != weak), 1, np.resize([-1, 1], 60))
    rows = inner.reset_index().assign(detector="made_up", score=score)
    table = performance.misses_by(
        trained_data.study.metric_settings, rows, {"made_up": 0}, "generator"
    )
    assert (table.index[0], list(table["clips"])) == (weak, [6] * 5)
    worst, *others = table["share_missed_made_up"]
    assert worst.low < worst.value == 0.5 < worst.high and not any(one.value for one in others)


def test_another_study_of_the_same_name_does_not_replace_the_results(study, ran, capsys):
    assert run() == 0
    first = published(study)
    namesake = study.workspace / "tiny.yaml"
    namesake.write_text(study.file.read_text())
    assert cli.main(["run", str(namesake)]) == 2
    assert "holds the results of" in capsys.readouterr().err
    assert published(study) == first
