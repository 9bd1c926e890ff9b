"""`hearsay evaluate` with several systems, the costs of verification, and tables for papers."""

import io
import json
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hearsay_core import metrics
from hearsay_core.cli import main
from hearsay_core.errors import HearsayError
from hearsay_core.evaluation import Meaning, as_format, compare, evaluate, evaluate_verification

PUBLISHED = Path(__file__).parents[2] / "shared/published-scores"
NUMBER = np.arange(1200)
IS_FAKE = NUMBER % 2 == 1
_NOISE = np.random.default_rng(0).normal(size=(3, len(NUMBER)))
CLIPS = pd.DataFrame(
    {
        "file": [f"c{n}" for n in NUMBER],
        "good": 4 * IS_FAKE + _NOISE[0],
        "twin": 4 * IS_FAKE + _NOISE[0] + _NOISE[1] / 100,
        "poor": 1 * IS_FAKE + _NOISE[2],
        "label": np.where(IS_FAKE, "spoof", "bonafide"),
        "attack": np.where(IS_FAKE, [f"A{n // 2 % 12:02}" for n in NUMBER], "-"),
        "fold": NUMBER % 5,
    }
)
SYSTEMS = ["good", "twin", "poor"]
FILES = [f"{name}.txt" for name in SYSTEMS]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CLIPS.to_csv("all.csv", index=False)
    CLIPS[["file", "label", "attack"]].to_csv("key.csv", index=False)
    for seed, name in enumerate(SYSTEMS):
        rows = CLIPS[["file", name]].sample(frac=1, random_state=seed)
        rows.to_csv(f"{name}.txt", sep=" ", index=False, header=False)


@pytest.fixture
def printed(capsys):
    def run(*words):
        status = main(["evaluate", *map(str, words), "--draws", "60"])
        said = capsys.readouterr()
        if status:
            raise HearsayError(said.err)
        return said.out

    return run


def test_files_and_columns_give_each_system_what_it_gets_alone(printed):
    as_files = json.loads(printed(*FILES, "--key", "key.csv", "--json"))
    as_columns = json.loads(printed("all.csv", "--json"))
    assert list(as_files["systems"]) == list(as_columns["systems"]) == SYSTEMS
    assert as_files["differences"] == as_columns["differences"]
    for name in SYSTEMS:
        alone = evaluate(f"{name}.txt", "key.csv", draws=60).report["intervals"]
        assert as_files["systems"][name]["intervals"] == alone
        assert as_columns["systems"][name]["intervals"] == alone
    with pytest.raises(HearsayError, match="several systems: good, twin, poor"):
        evaluate("all.csv", draws=40)


def test_differences_are_paired_and_corrected_for_their_number():
    three, two = (compare(files, "key.csv", by=[], draws=200) for files in (FILES, FILES[::2]))
    gaps, eers = three.differences, three.systems["eer"]
    assert gaps["significant"].to_dict() == {
        ("good", "twin"): False,
        ("good", "poor"): True,
        ("twin", "poor"): True,
    }
    assert gaps.loc[("good", "poor"), "eer"] == pytest.approx(eers["good"] - eers["poor"])
    widths = [(one["eer_high"] - one["eer_low"]) for one in (gaps, two.differences)]
    assert widths[0]["good", "poor"] / widths[1].item() == pytest.approx(2.820 / 2.201, 1e-3)
    assert widths[0]["good", "twin"] < (three.systems["eer_high"] - eers)["good"]


def test_the_text_has_the_three_tables_and_the_plot_is_written(printed):
    shown = printed(*FILES, "--key", "key.csv", "--plot", "det.pdf")
    assert all(words in shown for words in ("Systems", "all 3 pairs", "EER (%) by attack", "A11"))
    assert Path("det.pdf").read_bytes().startswith(b"%PDF")


def test_systems_that_scored_other_clips_are_refused_unless_asked(printed):
    Path("poor.txt").write_text("".join(Path("poor.txt").read_text().splitlines(True)[5:]))
    with pytest.raises(HearsayError, match=r"5 clip.* have no score.*--common"):
        printed(*FILES, "--key", "key.csv")
    found = json.loads(printed(*FILES, "--key", "key.csv", "--common", "--json"))["systems"]
    assert {one["trials"]["real"] + one["trials"]["fake"] for one in found.values()} == {1195}


def test_a_declined_clip_counts_as_not_scored(printed):
    own = CLIPS.assign(score=CLIPS["good"].mask(NUMBER < 3), verdict="v", llr=CLIPS["good"])
    header = ["filename", "cm-score", "verdict", "llr"]
    own[["file", "score", "verdict", "llr"]].to_csv("own.tsv", sep="\t", index=False, header=header)
    with pytest.raises(HearsayError, match=r"own declined 3 clip.*--common"):
        printed("own.tsv", "poor.txt", "--key", "key.csv")


def test_each_system_may_have_its_own_direction_and_namesakes_keep_apart(printed):
    Path("b").mkdir()
    CLIPS[["file"]].assign(score=-CLIPS["good"]).to_csv("b/good.txt", index=False)
    words = "good.txt", "b/good.txt", "--key", "key.csv", "--higher", "synthetic,real", "--json"
    found = json.loads(printed(*words))["systems"]
    assert found["good.txt"]["eer"] == found["b/good.txt"]["eer"] < 0.05


def test_names_stay_text_in_every_format(printed):
    CLIPS.rename(columns={"good": "=a_1&b|*c"}).to_csv("all.csv", index=False)
    eer = f"{100 * metrics.eer(CLIPS['good'], IS_FAKE):.2f}"
    assert rf"=a\_1\&b\textbar{{}}{{*}}c & {eer} (" in printed("all.csv", "--format", "latex")
    assert r"| =a\_1\&b\|\*c " in printed("all.csv", "--format", "markdown")
    table = pd.read_csv(io.StringIO(printed("all.csv", "--format", "csv")), dtype=str)
    assert table.loc[0, ["system", "eer_percent"]].tolist() == ["'=a_1&b|*c", eer]
    by_attack = pd.read_csv(io.StringIO(printed("all.csv", "--format", "csv", "--table", "attack")))
    assert len(by_attack) == 12 * 3


def test_a_negative_figure_has_a_minus_sign_in_latex():
    assert "$-$1.25" in as_format(pd.DataFrame({"eer": [-0.0125]}, ["a-1"]), "latex")


def verification_trials(count=900):
    kinds = np.resize(["target", "nontarget", "spoof"], count)
    scores = np.random.default_rng(1).normal(np.resize([3, -1, 2], count)).round(2)
    speakers = [f"s{n // 3 % 20}" for n in range(count)]
    return pd.DataFrame({"spk": speakers, "name": range(count), "score": scores, "kind": kinds})


def test_the_tandem_cost_follows_its_definitions(printed):
    trials = verification_trials().assign(score=lambda rows: rows["score"] + rows["name"] / 1e6)
    trials.assign(source="x")[["source", "kind", "score"]].to_csv(
        "asv", sep=" ", index=False, header=False
    )
    target, other, spoof = (trials["score"][n::3].to_numpy() for n in range(3))
    both = np.sort(np.append(target, other))
    at = both[np.argmin([abs((target <= t).mean() - (other > t).mean()) for t in both])]
    c0 = 0.9405 * (target < at).mean() + 0.095 * (other >= at).mean()
    c1, c2 = 0.9405 - c0, 0.5 * (spoof >= at).mean()
    real, fake = CLIPS["poor"][~IS_FAKE], CLIPS["poor"][IS_FAKE]
    least = min(c1 * (real > t).mean() + c2 * (fake <= t).mean() for t in CLIPS["poor"])
    expected = {
        "asvspoof2019": least / min(c1, c2),
        "asvspoof2021": (c0 + least) / (c0 + min(c1, c2)),
    }
    found = json.loads(printed("all.csv", "--asv-scores", "asv", "--json"))
    assert found["systems"]["poor"]["min_tdcf"] == pytest.approx(expected)
    gap = found["differences"][1]["intervals"]["min_tdcf"]["asvspoof2021"]["value"]
    assert gap == pytest.approx(
        found["systems"]["good"]["min_tdcf"]["asvspoof2021"] - expected["asvspoof2021"]
    )

    # ASVspoof 2021 keeps the verifier's labels apart, with other subsets among them.
    trials[["spk", "name", "score"]].to_csv("asv21", sep=" ", index=False, header=False)
    key = [
        f"{row.spk} {row.name} alaw tx A07 {row.kind} notrim eval\n" for row in trials.itertuples()
    ]
    Path("key21").write_text("".join(key) + "s0 extra alaw tx A07 spoof notrim progress\n")
    again = evaluate("poor.txt", "key.csv", asv_scores="asv21", asv_key="key21", draws=40)
    assert again.report["min_tdcf"] == pytest.approx(expected)


def test_the_a_dcf_follows_its_definition(printed):
    trials = verification_trials()
    trials.to_csv("sasv.txt", sep=" ", index=False, header=False)
    target, other, spoof = (trials["score"][n::3].to_numpy() for n in range(3))
    errors = [
        ((target <= t).mean(), (other > t).mean(), (spoof > t).mean()) for t in trials["score"]
    ]
    found = json.loads(printed("sasv.txt", "--sasv", "--json"))["systems"]["sasv"]
    assert found["min_adcf_shim2024"] == pytest.approx(min(np.dot(errors, [0.9, 0.5, 1])) / 0.9)
    least = min(np.dot(errors, [0.9405, 0.095, 0.5])) / 0.595
    assert found["min_adcf_asvspoof5_low"] < least < found["min_adcf_asvspoof5_high"]
    assert found["min_adcf_asvspoof5"] == pytest.approx(least)
    assert found["sv_eer"] < found["sasv_eer"] < found["spoof_eer"]

    # ASVspoof 5's second track has three scores a trial, and its labels in a key.
    named = trials.rename(columns={"name": "filename", "score": "sasv-score", "kind": "asv-label"})
    named.iloc[::-1, :3].assign(**{"cm-score": "-", "asv-score": "-"}).to_csv(
        "s.tsv", sep="\t", index=False
    )
    named.drop(columns="sasv-score").to_csv("k.tsv", sep="\t", index=False)
    assert evaluate_verification("s.tsv", "k.tsv", draws=40)[
        "min_adcf_asvspoof5"
    ].item() == pytest.approx(least)
    with pytest.raises(HearsayError, match="--by does not apply"):
        printed("sasv.txt", "--sasv", "--by", "attack")


@pytest.mark.skipif(not PUBLISHED.exists(), reason="the published score files are absent")
def test_published_files_give_their_stated_figures():
    for file in PUBLISHED.glob("*.xz"):
        Path(file.stem).write_bytes(lzma.decompress(file.read_bytes()))
    files = ["rawgat-st-mul.txt", "rawgat-st-add.txt"]
    verifier = "ASVspoof2019.LA.asv.eval.gi.trl.scores.txt"
    found = compare(files, meaning=Meaning("real"), asv_scores=verifier, by=[], draws=40).systems
    assert (100 * found["eer"]).round(2).tolist() == [1.06, 1.16]
    assert found["min_tdcf_asvspoof2019"].round(5).tolist() == [0.03354, 0.03737]
