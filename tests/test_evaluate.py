"""`hearsay evaluate` as a user meets it. The files are made up, in each producer's layout."""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hearsay_core import metrics
from hearsay_core.cli import evaluate as command
from hearsay_core.errors import HearsayError
from hearsay_core.evaluation.breakdown import error_rates, measure
from hearsay_core.tables import escape_formulas

VECTORS = Path(__file__).parent / "data" / "scorer-vectors"
PROTOCOLS = Path(__file__).parents[2] / "shared" / "protocols"

# Name, score (higher is synthetic), whether synthetic. One clip of each class is out of order.
CLIPS = [(f"c{n}", score, n >= 4) for n, score in enumerate([-3, -2, -1, 1.5, -0.5, 2, 3, 4])]


def lines(template, header="", clips=CLIPS):
    return header + "".join(
        template.format(
            name=name,
            score=score,
            negated=-score,
            probability=1 / (1 + np.exp(-score)),
            label="spoof" if fake else "bonafide",
            fake=int(fake),
            real=int(not fake),
            attack="A01" if fake else "-",
        )
        + "\n"
        for name, score, fake in clips
    )


SCORES, KEY = lines("{name} {score}"), lines("{name},{label}", "file,label\n")
ONE_FILE = lines("{name},{score},{label}", "file,score,label\n")


@pytest.fixture
def text(tmp_path, capsys):
    def run(scores, *options, key=None):
        (tmp_path / "scores").write_text(scores)
        if key is not None:
            (tmp_path / "key").write_text(key)
            options = (*options, "--key", tmp_path / "key")
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        arguments = map(str, (tmp_path / "scores", "--draws", 100, *options))
        assert command.run(parser.parse_args(arguments)) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def report(text):
    return lambda *arguments, **key: json.loads(text(*arguments, "--json", **key))


def assert_is_the_clips_result(found):
    assert (found["trials"]["real"], found["trials"]["fake"]) == (4, 4)
    assert (found["eer"], found["auc"]) == (0.25, 15 / 16)
    bits = [np.log2(1 + np.exp(-score if fake else score)) for _, score, fake in CLIPS]
    assert found["cllr"] == pytest.approx(np.mean(bits))


REAL = ("--higher", "real")


@pytest.mark.parametrize(
    ("scores", "key", "options"),
    [
        pytest.param(lines("{score},{fake}", "score,label\n"), None, (), id="AUDDT"),
        pytest.param(lines("{score} {fake}"), None, (), id="bare scores and labels"),
        pytest.param(lines("{score:.18e} {fake:.18e}"), None, (), id="numpy.savetxt"),
        pytest.param(SCORES, lines("{name} {fake}"), (), id="bare key"),
        pytest.param(
            lines("/my clips/{name}.wav {negated}"),
            lines("/my clips/{name}.wav,{label}", "file_name,label\n"),
            REAL,
            id="Speech DF Arena",
        ),
        pytest.param(
            lines("{name}\t{negated}", "filename\tcm-score\n"),
            lines("{name}\t{label}", "filename\tcm-label\n"),
            REAL,
            id="ASVspoof5 package",
        ),
        pytest.param(lines("S {name} {negated} {label}"), None, REAL, id="ASVspoof5 baseline"),
        pytest.param(lines("{name} {attack} {label} {negated}"), None, REAL, id="AASIST"),
        pytest.param(lines('{name},"[{score}, 0]",{real}', "ID,Score,Label\n"), None, (), id="NII"),
        pytest.param(SCORES, lines("S {name} - {attack} {label}"), (), id="2019 LA"),
        pytest.param(SCORES, lines("S {name} alaw - {attack} {label} notrim eval"), (), id="21 LA"),
        pytest.param(
            SCORES,
            lines("S {name} mp3m4a vcc2020 {attack} {label} notrim eval v - - - -"),
            (),
            id="21 DF",
        ),
        pytest.param(SCORES, lines("S {name} F - 0 - - {attack} {label} -"), (), id="ASVspoof5"),
        pytest.param(
            SCORES,
            lines("{name}.wav,A B,{label}", "file,speaker,label\n").replace("bona", "bona-"),
            (),
            id="In-the-Wild",
        ),
        pytest.param(
            lines("/data/flac/a0{fake}/{name}/1.flac {score}"),
            lines("a0{fake}/{name}/1.flac,{name},a0{fake}", "file,speaker,attack\n"),
            (),
            id="SpoofCeleb",
        ),
        pytest.param(
            SCORES,
            lines(
                "x/{name}.mp3,{attack},c,s,test,{fake}",
                "a stray line\nfilename,method_name,category,source,set,target\n",
            ),
            ("--only", "set=test"),
            id="DiffSSD",
        ),
        pytest.param(SCORES, lines("{name},a{score}.wav,{label}", "id,path,label\n"), (), id="ids"),
        pytest.param(
            lines("{score};{real}", "Score;Label\n"), None, ("--one-means", "real"), id="1"
        ),
        pytest.param(lines("{name} {probability}"), KEY, ("--probabilities",), id="probabilities"),
    ],
)
def test_every_format_gives_the_same_result(report, scores, key, options):
    assert_is_the_clips_result(report(scores, *options, key=key))


def test_an_mlaad_list_is_a_key_of_synthetic_clips(report):
    key = lines('./fake/en/m/{name}.wav|m/1|"never closed', "path|model_name|transcript\n")
    found = report(SCORES, "--all-are", "synthetic", "--by", "model_name", key=key)
    assert [(row["value"], row["miss_rate"]) for row in found["by"]["model_name"]] == [("m/1", 0.5)]


@pytest.mark.parametrize(
    ("path", "separator", "field", "real", "fake"),
    [
        ("asvspoof2019_la/ASVspoof2019.LA.cm.eval.trl.txt", " ", 1, 315, 2685),
        ("asvspoof2021_la/trial_metadata.txt", " ", 1, 0, 6),
        ("asvspoof2021_df/trial_metadata.txt", " ", 1, 0, 3),
        ("asvspoof5/ASVspoof5.dev.track_1.tsv", " ", 1, 2, 5),
        ("in_the_wild/meta.csv", ",", 0, 6, 2),
        ("spoofceleb/development.csv", ",", 0, 3, 0),
        ("speech_df_arena/in_the_wild.csv", ",", 0, 625, 375),
    ],
)
def test_published_keys_are_read(report, path, separator, field, real, fake):
    if not (PROTOCOLS / path).exists():
        pytest.skip("the published keys are not in ../shared")
    key = (PROTOCOLS / path).read_text()
    rows = key.splitlines()[separator == "," :]
    scores = "".join(f"{row.split(separator)[field]} {n}\n" for n, row in enumerate(rows))
    trials = report(scores, "--subset", "all", key=key)["trials"]
    assert (trials["real"], trials["fake"]) == (real, fake)


def test_the_json_agrees_with_the_asvspoof_scorer(report):
    case = "fake_heavy_shifted_3300"
    expected = json.loads((VECTORS / "expected.json").read_text())[case]
    found = report((VECTORS / f"{case}.csv").read_text(), "--cost", 0.05, 1, 10)
    for dcf in ("min_dcf", "act_dcf"):
        expected[dcf]["custom"] = expected[dcf]["asvspoof5"]
    for name in ("eer", "mdr_at_far_1pct", "cllr", "min_dcf", "act_dcf"):
        assert found[name] == pytest.approx(expected[name], abs=1e-9, rel=0)
    assert found["intervals"]["eer"]["low"] < found["eer"] < found["intervals"]["eer"]["high"]


def test_a_2021_key_counts_one_subset_and_says_which(text, report):
    hidden = [("h0", 5, False), ("h1", -5, True)]
    row = "S {name} none - {attack} {label} notrim "
    key = lines(row + "eval") + lines(row + "hidden_track", clips=hidden)
    both = SCORES + lines("{name} {score}", clips=hidden)
    shown = text(SCORES, key=key)
    assert "4 real, 4 synthetic (subset is eval; 2 other rows left out)" in shown
    assert "tied scores form one threshold" in shown
    assert_is_the_clips_result(report(both, key=key))
    assert report(both, "--subset", "hidden", key=key)["eer"] == 1
    assert report(both, "--subset", "all", key=key)["trials"]["real"] == 5


def test_codecs_can_be_left_out(report):
    key = lines("S {name} F - 0 - - {attack} {label} -")
    key += "S x F C04 1 - - - bonafide -\nS y F C07 1 - - A01 spoof -\n"
    assert_is_the_clips_result(report(SCORES + "x 9\n", "--without", "codec=C04,C07", key=key))


def test_inverted_scores_are_reported_and_never_flipped(text):
    shown = text(lines("{name} {negated}"), key=KEY)
    assert "higher means synthetic" in shown
    assert "75.00%" in shown
    assert "likely inverted" in shown
    assert "likely inverted" not in text(SCORES, key=KEY)


def test_error_rates_come_with_their_threshold_and_its_source(text, report):
    assert "the default" in text(SCORES, key=KEY)
    assert "given by you" in text(SCORES, "--threshold", 1.5, key=KEY)
    default = report(SCORES, key=KEY)
    assert (default["false_alarm_rate"], default["miss_rate"]) == (0.25, 0.25)
    # A clip that lies exactly on the threshold passes, whichever way the scores point.
    negated = lines("{name} {negated}")
    for arguments in [(SCORES, "--threshold", 1.5), (negated, *REAL, "--threshold", -1.5)]:
        fixed = report(*arguments, key=KEY)
        assert (fixed["false_alarm_rate"], fixed["miss_rate"]) == (0, 0.25)


def test_a_threshold_from_one_corpus_applies_to_a_set_of_fakes(text, report):
    best = report(ONE_FILE)["costs"]["brief"]["best_threshold"]
    arguments = "a -10\nb 1\nc 2\nd 10\n", "--all-are", "synthetic", "--threshold", best
    found, shown = report(*arguments), text(*arguments)
    assert (best, found["miss_rate"], found["eer"]) == (1.75, 0.5, None)
    assert "undefined for one class" in shown
    assert "probabilit" not in shown.split("bootstrap")[0]


def test_separable_and_constant_scores(report):
    separable = report("score,label\n0,real\n1,real\n2,fake\n3,fake\n")
    assert (separable["eer"], separable["costs"]["brief"]["best_threshold"]) == (0, 1.5)
    constant = report("score,label\n2,real\n2,real\n2,fake\n")
    assert constant["eer"] == 0.5
    assert "no threshold separates" in constant["warnings"][0]


def test_scores_between_0_and_1_give_no_figure_that_needs_a_scale(text, report):
    submission = lines("{name}\t{probability}", "filename\tcm-score\n")
    found = report(submission, key=KEY)
    assert "--probabilities" in found["warnings"][0] and found["eer"] == 0.25
    assert [found[name] for name in ("cllr", "false_alarm_rate", "miss_rate")] == [None] * 3
    assert (
        set(found["act_dcf"].values()) == {None}
        and "100.00%" not in text(submission, key=KEY).split("Cost")[1]
    )
    assert report(submission, "--threshold", 0.5, key=KEY)["false_alarm_rate"] == 0.25
    assert report(submission, "--llr", key=KEY)["false_alarm_rate"] == 1


def test_a_column_of_decisions_gives_way_to_the_scores_beside_it(text, report):
    table = lines("{name},1,{probability},{label}", "file,prediction,fake_probability,label\n")
    assert report(table)["eer"] == 0.25 and "from the column fake_probability" in text(table)
    with pytest.raises(HearsayError, match=r"holds decisions.*--score-column"):
        text(lines("1,{score},{probability},{label}", "prediction,a,b,label\n"))


def test_columns_can_be_named(report):
    key = lines("{name},x,{label}", "Clip No,label,Gold\n")
    options = "--name-column", "clip no", "--label-column", "gold", "--score-column", "out"
    scores = lines("{name},0.5,{score}", "file,score,Out\n")
    assert_is_the_clips_result(report(scores, *options, key=key))


def test_one_attack_is_measured_against_all_real_speech(report):
    scores = lines("{name} {attack} {label} {score}") + "x A17 spoof -9\n"
    found = report(scores, "--only", "attack=a17")
    assert (found["trials"]["real"], found["trials"]["fake"], found["eer"]) == (4, 1, 1)


def test_truth_values_percentages_and_accents_are_read(report):
    scores = "file,score\ncafe\u0301.amr,86.6%\nb.webm,12 %\n"
    found = report(scores, "--probabilities", key="file,is_fake\ncaf\u00e9,True\nb,FALSE\n")
    assert found["cllr"] == pytest.approx(-(np.log2(0.866) + np.log2(0.88)) / 2)


def test_an_attack_is_one_whatever_its_letter_case(text, report):
    scores = lines("{name} {attack} {label} {score}").replace("c7 A01", "c7 a01")
    found = report(scores, "--by", "attack")
    assert {row["value"]: row["fake"] for row in found["by"]["attack"]} == {"A01": 4, "-": 0}
    assert "one generator family" in found["intervals"]["eer"]["note"]
    assert text(scores, "--by", "attack").split("Synthetic")[1].count("25.00%") >= 2


def test_the_costs_that_are_shown_are_explained(text):
    shown = " ".join(text(ONE_FILE).split())
    assert "asvspoof5 assumes that 5% of speech is synthetic" in shown and "brief" not in shown
    assert "brief assumes" in text(ONE_FILE, "--all-costs")


def test_certain_probabilities_keep_their_order(report):
    found = report("score,label\n0,real\n1e-200,fake\n1,fake\n", "--probabilities")
    assert found["eer"] == 0
    assert np.isfinite(found["cllr"])
    assert "exactly 0 or 1" in found["warnings"][0]


def test_the_weak_attack_heads_the_breakdown(report):
    rng = np.random.default_rng(0)
    means = {"-": 0, "A1": 9, "A2": 9, "A3": 0, "A4": 9, "A5": 9}
    scores = "score,label,attack\n" + "".join(
        f"{score},{int(attack != '-')},{attack}\n"
        for attack, mean in means.items()
        for score in rng.normal(mean, size=100)
    )
    found = report(scores, "--by", "attack")
    weak, second, *_ = found["by"]["attack"]
    assert (weak["value"], weak["fake"], second["eer"]) == ("A3", 100, 0)
    assert second["intervals"]["eer"]["high"] < weak["intervals"]["eer"]["low"] < 0.5
    assert "only 5, by generator family" in found["intervals"]["eer"]["note"]


def test_a_breakdown_has_a_row_for_each_codec(text, report):
    key = "file,label,Codec\n" + lines("{name},{label},gsm", clips=CLIPS[::2])
    key += lines("{name},{label},opus", clips=CLIPS[1::2])
    rows = report(SCORES, "--by", "codec", key=key)["by"]["codec"]
    assert [(row["value"], row["real"], row["eer"]) for row in rows] == [
        ("gsm", 2, 0),
        ("opus", 2, 0),
    ]
    assert "opus" in text(SCORES, "--by", "codec", key=key)


OWN_HEADER = "filename\tcm-score\tverdict"


def at_prior_02(clips):
    return [(name, score + np.log(0.2 / 0.8), fake) for name, score, fake in clips]


@pytest.mark.parametrize(
    "table",
    [
        lines("{name}\t{probability}\tv", f"{OWN_HEADER}\n"),
        lines("{name}\t0.5\tv\t{score}", f"{OWN_HEADER}\tllr\n"),
        lines("{name}\t{probability}\tv\t0.2", f"{OWN_HEADER}\tprior\n", at_prior_02(CLIPS)),
    ],
)
def test_our_own_table_is_recognised_and_its_declined_rows_counted(text, report, table):
    table, key = table + "'=cut.flac\t\tdeclined\n", KEY + "=cut.flac,spoof\n"
    found = report(table, key=key)
    assert_is_the_clips_result(found)
    assert found["trials"]["declined"] == {"real": 0, "fake": 1}
    assert "0 real, 1 synthetic" in text(table, key=key)


def test_a_run_repeats_exactly_and_records_its_inputs(report):
    first = report(SCORES, key=KEY)
    assert report(SCORES, key=KEY) == first
    reordered = report(SCORES, key=lines("{name},{label}", "file,label\n", CLIPS[1:] + CLIPS[:1]))
    assert reordered["intervals"] == first["intervals"]
    assert reordered["provenance"]["inputs"]["key"] != first["provenance"]["inputs"]["key"]
    assert report(SCORES, "--seed", 1, key=KEY)["intervals"] != first["intervals"]


@pytest.mark.parametrize(
    ("scores", "key", "options", "cause"),
    [
        (SCORES + "x nan\ny inf\n", KEY + "x,0\ny,1\n", (), r"2 score.*'nan' on line 9 \(x\)"),
        (SCORES, KEY + "x,spoof\n", (), r"1 clip\(s\) in the key have no score: x"),
        (SCORES + "x 1\ny 1\nz 1\n", KEY, (), "3 scored .* not in the key: x, y, z"),
        (SCORES + "c0 1\n", KEY, (), "1 repeated name.*'c0' on line 9"),
        (SCORES, KEY + "c0,spoof\n", (), "1 repeated name.*'c0' on line 10"),
        (ONE_FILE + "c0,1,spoof\n", None, (), "1 repeated name"),
        (ONE_FILE + "x,,spoof\n", None, (), r"'' on line 10 \(x\)"),
        (ONE_FILE, KEY.replace("c0,bonafide", "c0,spoof"), (), "differ from the key's: c0"),
        ("a/1.wav 1\nb/1.wav 2\n", "1.wav real\n", (), "1.wav could be any of a/1.wav, b/1.wav"),
        ("ann/1.wav 1\n2 2\n", "bob/1.wav real\n2 fake\n", (), "have no score: bob/1.wav"),
        (SCORES, None, (), "no label column.*--key"),
        (SCORES, KEY, ("--by", "codec"), "Unknown column 'codec'"),
        (SCORES, KEY, ("--only", "label=spof"), "Did you mean 'spoof'"),
        (SCORES, KEY, ("--only", "label"), "COLUMN=VALUE"),
        (SCORES, KEY, ("--probabilities",), "8 score.* outside 0 to 1"),
        (SCORES, KEY, ("--prior", 0.3), "add --probabilities"),
        (SCORES, KEY, ("--threshold", "nan"), "finite"),
        (SCORES, KEY, ("--plot", "det.doc"), "plot format"),
        (SCORES, KEY, ("--all-are", "real"), "labels of its own"),
        (f"{OWN_HEADER}\na\t\tdeclined\n", "a real\n", (), "All 1 .* declined"),
    ],
)
def test_bad_input_stops_with_its_cause(text, scores, key, options, cause):
    with pytest.raises(HearsayError, match=cause):
        text(scores, *options, key=key)


def test_the_det_plot_is_written_and_the_output_stays_json(report, tmp_path):
    scores = lines("{name} A{fake}{name} {label} {score}")
    assert report(scores, "--by", "attack", "--plot", tmp_path / "det.png")["eer"] == 0.25
    assert (tmp_path / "det.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_loads_nothing_heavy_until_it_runs():
    check = "import sys, hearsay_core.cli.evaluate; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


@pytest.mark.parametrize(
    ("families", "groups"),
    [
        (["=x", "-", "b", ""], ["@a", "b", "", "c"]),
        (["one"], ["one"]),
        ([""], ["one", ""]),
    ],
)
def test_a_studys_table_gives_the_studys_intervals(report, families, groups):
    rng, number = np.random.default_rng(0), np.arange(120)
    is_fake = number % 3 > 0
    speakers = np.where(number % 7 > 0, [f"+s{n % 5}" for n in number], "")
    group = np.where(speakers == "", "", rng.choice(groups, 120))
    clips = pd.DataFrame(
        {
            "filename": [f"{'-ab'[n // 40]}{n:03}" for n in number],
            "score": rng.normal(2 * is_fake - 1),
            "label": np.where(is_fake, "fake", "real"),
            "generator": "",
            "family": np.where(is_fake, rng.choice(families, 120), ""),
            "group": np.where(is_fake, "", np.where(group == "", speakers, group)),
            "speaker": speakers,
        }
    )
    units = metrics.resampling_units(is_fake, clips["family"], clips["group"])
    trials = clips.assign(is_fake=is_fake, cluster=units, flagged=clips["score"] > 0)
    expected = measure(trials, draws=100) | error_rates(trials, draws=100)
    found = report(escape_formulas(clips[::-1]).to_csv(index=False))["intervals"]
    for ours, theirs in [
        ("eer", "eer"),
        ("false_alarms", "false_alarm_rate"),
        ("misses", "miss_rate"),
    ]:
        assert asdict(expected[ours]) == found[theirs]
