"""`hearsay score` and `hearsay export`, on a tiny study of made-up voices."""

import io
import json
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
import tiny

import hearsay_core
from hearsay_core import metrics, store
from hearsay_core.audio import RATE
from hearsay_core.cli import main
from hearsay_core.errors import HearsayError
from hearsay_core.report import scoring as report
from hearsay_core.scoring import journal, run, storage
from hearsay_core.scoring.model import Model
from hearsay_core.study import scorers
from hearsay_core.study.clips import load_data
from hearsay_core.study.tables import Tables

REAL, FAKE = tiny.voice(1000), tiny.voice(1001, fake=True)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    settings = {"preparation": {"window_seconds": 1}, "detectors": {"handcrafted": None}}
    return Tables.of(load_data(tiny.workspace(tmp_path_factory.mktemp("study"), settings)))


@pytest.fixture(scope="module")
def model(tables, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tables.data.study.workspace)
        assert main(["export", "tiny", str(folder)]) == 0
    return folder


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, own_journal):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def score(model):
    def of(paths="in", **options):
        return hearsay_core.score(paths, model=model, **options).set_index("filename")

    return of


@pytest.fixture
def save(tmp_path):
    def write(name, samples, rate=RATE, subtype="FLOAT", format="WAV"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate, subtype, format=format)
        return path

    return write


def call(seconds, fake_at=()):
    return np.concatenate([tiny.voice(2000 + n, n in fake_at) for n in range(seconds)])


def test_stress_clips_get_the_scores_that_the_study_records(tables, score, monkeypatch):
    data = tables.data
    monkeypatch.chdir(data.study.workspace)
    assert main(["unseal", "tiny"]) == 0
    recorded = tables.scores("stress").query("detector == 'fused'")
    paths = data.clips.loc[recorded["clip"], "path"].tolist()
    for rows in (score(paths), hearsay_core.score(paths, study="tiny")):
        assert rows["study_llr"].tolist() == pytest.approx(recorded["score"].tolist(), abs=1e-4)


@pytest.mark.parametrize("samples", [FAKE, call(5)[:-3000]], ids=["one window", "five"])
def test_how_a_recording_is_saved_does_not_move_its_score(samples, save, score):
    rng = np.random.default_rng(0)
    padded = np.pad(samples, (23_456, 70_001))
    save("plain.wav", samples)
    save("quiet.wav", samples / 20)
    save("padded.wav", padded)
    save("dithered.wav", padded + rng.normal(0, 2**-15, len(padded)) * (padded == 0))
    save("silent channel.wav", np.column_stack([np.zeros_like(samples), samples]))
    save("opposite polarity.wav", np.column_stack([samples, -samples]))
    save("ElevenLabs fake.mp3", samples, subtype="PCM_24", format="FLAC")
    save("no suffix", soxr.resample(samples, RATE, 44_100), 44_100, format="AIFF")
    rows = score()
    assert len(rows) == 8
    assert rows["llr"].tolist() == pytest.approx([rows.at["plain.wav", "llr"]] * 8, abs=0.1)


def test_the_higher_of_two_speakers_channels_counts(save, score):
    save("fake.wav", FAKE)
    save("real.wav", REAL)
    save("call.wav", np.column_stack([REAL, FAKE / 5]))
    rows = score()
    assert rows.at["call.wav", "channel"] == "2"
    assert rows.at["call.wav", "llr"] == pytest.approx(rows.at["fake.wav", "llr"], abs=1e-3)
    assert rows.at["real.wav", "llr"] < 0 < rows.at["fake.wav", "llr"]


def test_a_synthetic_passage_raises_a_call_and_is_located(save, score):
    save("real.wav", call(30))
    save("spliced.wav", call(30, fake_at=range(17, 23)))
    rows = score()
    assert rows.at["real.wav", "llr"] < 0 < rows.at["spliced.wav", "llr"]
    assert rows.loc["spliced.wav", ["start", "end"]].tolist() == pytest.approx([17, 23], abs=1.1)


def test_memory_does_not_grow_with_length(save, score):
    def peak(seconds):
        path = save(f"{seconds}.wav", np.tile(REAL, seconds))
        tracemalloc.start()
        score(path)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(300) - peak(60) < 240 * REAL.nbytes / 4


def test_broken_files_keep_their_rows_and_set_the_exit_status(model, save, capsys):
    whole = save("good.flac", call(3), subtype="PCM_16", format="FLAC")
    whole.with_name("empty.flac").touch()
    whole.with_name("text.wav").write_text("not audio")
    save("zeros.wav", np.zeros(2 * RATE))
    save("no samples.wav", np.zeros(0))
    assert main(["score", str(whole), "--model", str(model)]) == 0
    capsys.readouterr()
    assert main(["score", "in", "gone.wav", "--model", str(model)]) == 1
    rows = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")
    assert list(rows.columns[:5]) == ["filename", "cm-score", "verdict", "llr", "prior"]
    unscored = rows[rows["cm-score"].isna()].set_index("filename")
    broken = ["empty.flac", "no samples.wav", "text.wav", "gone.wav"]
    expected = dict.fromkeys(broken, "unreadable") | {"zeros.wav": "no_speech"}
    assert unscored["verdict"].to_dict() == expected
    assert unscored["reason"].notna().all()


def test_the_prior_moves_the_score_and_not_the_verdict(save, score):
    save("a.wav", REAL)
    even, rare = (score(prior=prior).iloc[0] for prior in (0.5, 0.1))
    assert rare["cm-score"] == pytest.approx(1 / (1 + 9 * np.exp(-even["llr"])))
    assert rare["verdict"] == even["verdict"]


def test_names_stay_text_and_evaluate_reads_them_back(save, score, tmp_path, capsys):
    names = {"=1+1.wav": "real", "-a\tb.wav": "fake", "@é.wav": "real", "+x.wav": "fake"}
    for name, label in names.items():
        save(name, FAKE if label == "fake" else REAL)
    score(out="scores.tsv")
    assert set(pd.read_csv("scores.tsv", sep="\t")["filename"]) == {f"'{name}" for name in names}
    pd.Series(names, name="label").to_csv("key.csv", index_label="filename")
    assert main(["evaluate", "scores.tsv", "--key", "key.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["eer"] == 0


def test_namesakes_and_names_in_other_encodings_keep_apart(save, score, tmp_path):
    save("a/x.wav", REAL)
    save("b/x.wav", FAKE)
    shutil.copy(tmp_path / "in/a/x.wav", tmp_path / "in/b/caf\udce9.wav")
    rows = score(["in/a", "in/b", "in/a/x.wav"], out="scores.tsv")
    assert list(rows.index) == ["a/x.wav", "b/caf\\xe9.wav", "b/x.wav"]


def test_a_submission_follows_its_template_exactly(model, save, score, tmp_path, capsys):
    save("sub/=a.wav", FAKE)
    save("b.wav", np.zeros(RATE))
    save("unlisted.wav", REAL)
    expected = score(prior=0.3).at["sub/=a.wav", "cm-score"]
    (tmp_path / "t.csv").write_text("filename,cm-score\nb.wav,\nlost.wav,\n=a,\n")
    command = ["score", "in", "--model", str(model), "--template", "t.csv", "--prior", "0.3"]
    assert main(command) == 1
    said = capsys.readouterr()
    *lines, last = said.out.splitlines()
    assert lines == ["filename\tcm-score", "b.wav\t0.3", "lost.wav\t0.3"]
    assert float(last.removeprefix("=a\t")) == pytest.approx(expected, abs=1e-4)
    assert "stands in for a score for: b.wav, lost.wav" in said.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "in/a.wav"], "not written over"),
        (["--html", "in/../in/other.wav"], "not written over"),
        (["--template", "t.tsv", "--html", "t.tsv"], "not written over"),
        (["--out", "x", "--html", "x"], "Two outputs"),
        (["--out", "in"], "not a regular file"),
        (["--json", "t.tsv"], "not a folder"),
        (["--prior", "30"], "between 0 and 1"),
        (["--far", "nan"], "between 0 and 0.5"),
        (["--study", "tiny"], "not both"),
    ],
)
def test_refusals_come_before_any_work(options, message, model, save, tmp_path, capsys):
    before = save("a.wav", REAL).read_bytes()
    save("other.wav", REAL)
    (tmp_path / "t.tsv").write_text("filename\na.wav\n")
    assert main(["score", "in/a.wav", "--model", str(model), *options]) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "in/a.wav").read_bytes() == before


@pytest.mark.parametrize("option", ["out", "html"])
@pytest.mark.parametrize("content", [b"\0\0\0 ftypM4A ", b"filename\tlabel\n", b"<!doctype html>"])
def test_a_file_that_is_no_earlier_output_is_never_replaced(option, content, save, score, tmp_path):
    save("a.wav", REAL)
    (tmp_path / "mine").write_bytes(content)
    with pytest.raises(HearsayError, match="not written over"):
        score(**{option: "mine"})
    assert (tmp_path / "mine").read_bytes() == content


def test_an_output_replaces_only_a_writable_one_of_its_own_kind(save, score, tmp_path):
    save("a.wav", REAL)
    for _ in range(2):
        score(out="table", html="page", json="details")
    with pytest.raises(HearsayError, match="no earlier page"):
        score(html="table")
    (tmp_path / "details/a.wav.json").write_text('{"notes": "mine"}')
    with pytest.raises(HearsayError, match="no earlier details"):
        score(json="details")
    (tmp_path / "table").chmod(0o444)
    with pytest.raises(HearsayError, match="read-only"):
        score(out="table")


def test_evidence_is_gathered_only_for_the_outputs_that_show_it(save, score, tmp_path, monkeypatch):
    path = save("sub/a.wav", call(3))
    score(json="details", out="scores.tsv")  # Earlier results may be written over.
    row = score(json="details", out="scores.tsv").iloc[0]
    details = json.loads((tmp_path / "details/sub/a.wav.json").read_text())
    assert details["cm-score"] == row["cm-score"]
    assert details["sha256"] == store.file_sha256(path)
    assert (list(details["detectors"]), len(details["windows"])) == (["probe"], 3)
    assert details["evidence"] and all(finding["sentence"] for finding in details["evidence"])
    monkeypatch.setattr(run, "examine", lambda path: pytest.fail("examined"))
    assert score().iloc[0]["llr"] == row["llr"]


def test_a_stopped_run_resumes_and_then_leaves_nothing(save, score, monkeypatch):
    save("call.wav", call(20))
    expected = score()
    score_waves, scored = Model.score_waves, []

    def counting(model, waves):
        if len(scored) >= limit:
            raise KeyboardInterrupt
        scored.extend(waves)
        return score_waves(model, waves)

    monkeypatch.setattr(Model, "score_waves", counting)
    limit = 8
    with pytest.raises(KeyboardInterrupt):
        score()
    (file,) = journal.folder().iterdir()
    file.write_text(file.read_text() + '\n{"cut sho')
    limit = 100
    pd.testing.assert_frame_equal(score(), expected)
    assert len(scored) == 20 + 2  # Each run also scores the test sound, as it loads the model.
    assert not list(journal.folder().iterdir())


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("model.json", '"format": 3', '"format": 4', "Upgrade HEARSAY"),
        ("model.json", '"kind": "probe"', '"kind": "os"', "Unknown kind"),
        ("model.json", "./encoders/0", "../elsewhere", "outside its folder"),
        ("model.json", '"probe": 1', '"probe": 0', "another version"),
        ("model.json", '"moments": 1', '"moments": 0', "another version of moments"),
        ("model.json", '"hidden.1"', '"hidden.2"', "fitted on hidden.2"),
        ("model.json", '"rms": 0.1', '"rms": 0.001', "detector probe gives a test sound"),
        ("model.json", '"fused": ', '"fused": 1', "rule gives a test sound"),
        ("model.json", '"weights_sha256": "', '"weights_sha256": "0', "damaged"),
        ("encoders/0/config.json", "{", '{"auto_map": {},', "other files or code"),
        ("encoders/0/model.safetensors.index.json", "", "{}", "and no more"),
    ],
)
def test_an_altered_model_is_refused(file, old, new, message, model, tmp_path):
    path = shutil.copytree(model, tmp_path / "model") / file
    path.touch()
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(HearsayError, match=message):
        storage.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        ({"kind": "score_file", "path": "../scores.csv"}, "outside its folder"),
        ({"kind": "custom", "python": "mine.py:Mine"}, "is Python code"),
        (
            {"kind": "pretrained", "model": {"python": "mine.py:Mine", "outputs": ["real"]}},
            "is Python code",
        ),
    ],
)
def test_a_model_cannot_name_a_table_to_read_or_code_to_run(detector, message, model, tmp_path):
    path = shutil.copytree(model, tmp_path / "model") / "model.json"
    path.with_name("mine.py").write_text("class Mine: ...")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"detectors": {"probe": detector}}))
    with pytest.raises(HearsayError, match=message):
        storage.load(path.parent)


def test_export_keeps_out_of_a_folder_in_use(save, capsys):
    save("a.wav", REAL)
    assert main(["export", "tiny", "in"]) == 2
    assert "holds a.wav" in capsys.readouterr().err


@pytest.mark.parametrize("is_useless", [False, True])
def test_export_states_the_inner_eer_and_warns(is_useless, tiny_study, monkeypatch, capsys):
    if is_useless:  # Both classes get the same kind of voice.
        for seed, path in enumerate(sorted(tiny_study.folder.glob("audio/*.wav"))):
            tiny.write_clip(path, tiny.voice(seed))
    monkeypatch.chdir(tiny_study.workspace)
    assert main(["export", "tiny", "model"]) == 0
    said = capsys.readouterr()
    trials = scorers.inner_trials(Tables.of(load_data(tiny_study)))
    assert f"Inner EER: {metrics.eer(trials['score'], trials['is_fake']):.1%}" in said.out
    assert ("cannot be told from chance" in said.err) == is_useless
    assert "a read that no ledger records" in said.err
    assert main(["unseal", "tiny"]) == main(["export", "tiny", "model"]) == 0
    assert "no ledger" not in capsys.readouterr().err


def test_the_command_loads_nothing_of_studies(model, save, tmp_path):
    program = (
        "import sys; from hearsay_core.cli import main; status = main(sys.argv[1:]); "
        "print(status, [name for name in sys.modules if name.startswith('hearsay_core.study')])"
    )
    options = ["--model", model, "--out", "scores.tsv", "--json", "details", "--html", "page.html"]
    command = [sys.executable, "-c", program, "score", save("a.wav", REAL), *options]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "0 []\n"


def test_a_folds_thresholds_ignore_its_own_scores(tables):
    trials = scorers.inner_trials(tables).assign(measured="wideband")
    trials = pd.concat([trials, trials.assign(clip=trials["clip"] + " again")])  # Else too few.
    shifted = trials.assign(score=trials["score"] + 100 * (trials["fold"] == 2))
    before, after = (report.fold_scorers(tables, rows) for rows in (trials, shifted))
    assert before[2].baselines and before[2].baselines == after[2].baselines
    assert before[3].baselines != after[3].baselines
