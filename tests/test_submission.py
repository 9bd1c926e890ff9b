"""Templates, the submission file, the smoke alarm and the draft review."""

import io
import math

import numpy as np
import pandas as pd
import pytest
import tiny

from hearsay_core.cli import main
from hearsay_core.errors import HearsayError
from hearsay_core.report import submitted, unlabeled
from hearsay_core.scoring.submission import read_template, write_submission
from hearsay_core.study import record
from hearsay_core.study.clips import load_data
from hearsay_core.study.protocol import declarations, review
from hearsay_core.study.run.plan import plan
from hearsay_core.study.scorers import fit_scorer, inner_trials
from hearsay_core.study.tables import Tables
from hearsay_core.study.views import views, waveform
from hearsay_core.tables import read_scores

BANDS = """kind: review
bands:
  - {low: 0, high: 0.2, meaning: Good., decision: Ship it.}
  - {low: 0.2, high: 1, meaning: Bad., decision: Fall back.}
"""


@pytest.mark.parametrize(
    "text",
    [
        "filename\tcm-score\nb 1.wav\t0.5\n007\t0.5\n",
        "filename\tcm-score\nb 1.wav\t\n007\n",
        "\ufeffFileName\r\nb 1.wav\r\n\r\n007\r\n",
        'Our template\n\nFile;Score\n"b 1.wav";0,5\n007;0,5\n;\n',
        "b 1.wav\t0.5\n007\t0.5\n",
    ],
)
def test_a_template_gives_its_names_in_order_however_it_was_saved(tmp_path, text):
    (tmp_path / "template").write_bytes(text.encode())
    assert read_template(tmp_path / "template") == ["b 1.wav", "007"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("filename\na\na\n", "repeated name"), ("filename\n", "no rows")],
)
def test_an_unusable_template_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "template").write_text(text)
    with pytest.raises(HearsayError, match=cause):
        read_template(tmp_path / "template")


def test_a_submission_is_two_exact_columns_and_never_replaces_a_file(tmp_path):
    rows, path = pd.Series({"b é.wav": 1 - 1e-12, "a.wav": 0}), tmp_path / "out.tsv"
    expected = "filename\tcm-score\nb é.wav\t0.999999999999\na.wav\t0.0\n"
    write_submission(path, rows)
    write_submission(stream := io.StringIO(), rows)
    with pytest.raises(HearsayError, match="never replaced"):
        write_submission(path, rows / 2)
    assert path.read_bytes().decode() == stream.getvalue() == expected


@pytest.mark.parametrize(
    ("values", "names", "cause"),
    [
        ([], [], "at least one row"),
        ([0.1, 0.2], ["a", "a"], "repeated"),
        ([0.1], ["a\tb"], "tab or line break"),
        *(([bad], ["a"], "from 0 to 1: 'a'") for bad in (math.nan, math.inf, -0.1, 1.1)),
    ],
)
def test_a_bad_submission_is_refused_and_leaves_no_file(tmp_path, values, names, cause):
    with pytest.raises(HearsayError, match=cause):
        write_submission(tmp_path / "out.tsv", pd.Series(values, names, dtype=float))
    assert not list(tmp_path.iterdir())


def test_the_submission_follows_the_template_and_gives_declined_clips_the_prior(tiny_study):
    (tiny_study.folder / "audio/stranger-0.wav").write_bytes(b"broken")
    names = ["stranger-1.wav", "stranger-0", "audio/hidden-2.wav"]
    (tiny_study.folder / "order.csv").write_text("\n".join(["filename", *names]))
    study = tiny.change(tiny_study, {"template": "order.csv", "expected_fake_share": 0.3})
    data = load_data(study)
    tables = Tables.of(data)
    fused = unlabeled.probabilities(tables)["fused"]
    submission = unlabeled.submit(data, fused)

    [view] = views(data, "test").query("name == 'audio/hidden-2.wav'").itertuples()
    model = fit_scorer(tables, inner_trials(tables)).model
    odds = np.exp(model.score_waves([waveform(study, view)])["fused"].item()) * 0.3 / 0.7
    written = read_scores(submission.path)
    assert list(written.index) == names
    assert written.tolist()[1:] == pytest.approx([0.3, odds / (1 + odds)])
    assert list(submission.declined.index) == ["stranger-0"]
    assert len(submission.not_asked_for) == 7
    assert submitted.whereabouts(study, submission).startswith("runs/submissions/tiny-")
    assert unlabeled.submit(data, fused).path == submission.path

    (study.folder / "order.csv").write_text("filename\nstranger-1.wav\nlost.wav\n")
    with pytest.raises(HearsayError, match=r"match no test clip.*lost\.wav"):
        unlabeled.submit(data, fused)


def test_the_smoke_alarm_sounds_only_far_from_the_expected_share(tmp_path):
    study = tiny.write_study(tmp_path, {"expected_fake_share": 0.3})
    ranks = np.arange(1000) / 1000
    found = pd.DataFrame({"near": ranks < 0.274, "high": ranks < 0.9, "low": ranks < 0.05})
    table = unlabeled.smoke_alarm(study, found.astype(float))
    assert table["alarm"].to_dict() == {"near": False, "high": True, "low": True}
    assert table.loc["near", "share_flagged"].value == pytest.approx(0.274)


def declare_bands(study, name):
    (study.folder / "declarations").mkdir(exist_ok=True)
    (study.folder / f"declarations/{name}.yaml").write_text(BANDS)
    declarations.declare(study, name)


def test_a_score_needs_bands_of_its_own_declared_before_it(tmp_path, monkeypatch, capsys):
    study = tiny.write_study(tmp_path)
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path)

    def enter(score):
        return main(["review", "tiny", score]), "".join(capsys.readouterr())

    def refused(score, cause):
        status, said = enter(score)
        return status == 2 and cause in said

    assert refused("0.1", "no review bands")
    declare_bands(study, "first")
    assert all(refused(score, "between 0 and 1") for score in ("7.3", "-0.1", "nan"))
    assert enter("0") == (0, "0 is in the band 0 to 0.2. Good.\nThe declared decision: Ship it.\n")
    assert refused("0.5", "already have the score 0.0")
    declare_bands(study, "second")
    assert "Fall back." in enter("0.2")[1]
    assert [entry["score"] for entry in record.entries(study, "review")] == [0, 0.2]
    assert submitted.reviews(study)[1][2]["returned"].tolist() == [False, True]


def test_the_page_is_outdated_by_a_score_or_a_new_template(tiny_study):
    template = tiny_study.folder / "order.csv"
    template.write_text("filename\na\n")
    study = tiny.change(tiny_study, {"notebooks": ["09_submit"], "template": "order.csv"})
    data = load_data(study)
    declare_bands(study, "bands")
    keys = set()
    for act in (tuple, lambda: review.enter(study, 0.1), lambda: template.write_text("file\nb\n")):
        act()
        keys |= {job.key for stage in plan(data) for job in stage}
    assert len(keys) == 3
