import numpy as np
import pandas as pd
import pytest
import tiny

from hearsay_core import cli
from hearsay_core.errors import HearsayError
from hearsay_core.report import history
from hearsay_core.report.names import Names
from hearsay_core.study import record
from hearsay_core.study.clips import load_data
from hearsay_core.study.config import load_study
from hearsay_core.study.protocol import declarations, sweep
from hearsay_core.study.roster import Roster
from hearsay_core.study.scores import InnerScores
from hearsay_core.study.tables import Tables, identity

WEAK, STRONG = {"members": ["weak"]}, {"members": ["strong"]}
TREES = {"kind": "handcrafted"}
DETECTORS = {
    "probe": None,
    "handcrafted": None,
    "weak": TREES,
    "strong": TREES,
    "veto": TREES | {"fusion": "suppress"},
    "outside": TREES | {"fusion": "never"},
}


@pytest.fixture
def study(tmp_path):
    return tiny.write_study(tmp_path, {"detectors": DETECTORS})


@pytest.fixture
def choose(study, trained_data):
    """Replay the record on made-up detectors, of which only one tells the classes apart."""
    clips = trained_data.split("inner")

    def of(good="strong", version="first"):
        tables = [
            pd.DataFrame({"clip": clips.index, "detector": name, "condition": "clean"}).assign(
                raw_score=clips["is_fake"].to_numpy() * 2.0 if name == good else np.arange(60) % 2,
                without_folds=clips["fold"].astype(str).to_numpy(),
            )
            for name in study.detectors
        ]
        inner = InnerScores(clips, pd.concat(tables), fixed=study.detectors)
        return sweep.choose_rule(study, inner, dict.fromkeys(study.detectors, version))

    return of


def test_a_recorded_winner_stands_until_a_member_changes(study, choose):
    tiny.declare(study, "first", candidates={"plain": WEAK, "best": STRONG})
    assert choose().name == choose().name == "best"
    tipped = choose(good="weak")
    assert tipped.name == "best" and "decision stands" in tipped.outcomes[0].verdicts["plain"]
    assert choose(good="weak", version="second").name == "plain"
    first, second = record.entries(study, "decide")
    assert (first["winner"], first["members"]) == ("best", {"weak": "first", "strong": "first"})
    assert history.events(study, Names())["act"].tolist()[1:] == [
        "The winner of “first”: best",
        "The winner of “first”: plain",
    ]
    assert second["members"]["weak"] == "second"


def test_editing_a_detector_after_its_sweep_adds_a_line_to_the_record(tiny_study):
    tiny.declare(tiny_study, "first", candidates={"trees": {"members": ["handcrafted"]}})

    def decisions(**changes):
        study = tiny.change(tiny_study, {"detectors": {"handcrafted": changes}})
        assert Tables(study).choice.name == "trees"
        return len(record.entries(study, "decide"))

    assert [decisions(), decisions(leaves=31), decisions(leaves=2)] == [1, 1, 2]


def test_the_starters_decision_is_recorded_so_that_running_it_changes_no_file():
    study = load_study("starter", tiny.REPOSITORY)
    roster = Roster.beside(study.fold_file)
    clips = load_data(study, save_folds=False).clips
    members = {name: identity(study, clips, name) for name in study.detectors}
    assert record.entries(study, "decide")[-1]["members"] == members, (
        "run it, and commit the record"
    )
    assert roster.holdout_is_closed and roster.lists(clips[clips["role"] == "pool"]).all()


def test_a_file_that_is_not_declared_is_not_run(study, choose):
    tiny.declare(study, "first", candidates={"best": STRONG})
    record.path(study).unlink()
    choice = choose()
    assert (choice.outcomes, choice.name) == ([], "weak")
    assert history.undeclared(study) == ["first"]


def test_a_sweeps_winner_takes_effect_and_deleting_its_file_does_not_undo_it(study, choose):
    tiny.declare(study, "first", candidates={"plain": WEAK, "best": STRONG})
    declarations.files(study)["first"].unlink()
    assert choose().name == "best"


def test_an_addendum_takes_effect_only_when_ratified_and_only_once(study, choose):
    tiny.declare(study, "first", candidates={"plain": WEAK})
    for name, rule in {"same": WEAK, "better": STRONG, "rival": STRONG}.items():
        tiny.declare(study, name, kind="addendum", replace_by=0.1, candidates={name: rule})
    assert choose().name == "plain"
    with pytest.raises(HearsayError, match="No candidate of same met its replacement rule"):
        sweep.ratify(study, choose(), "same")
    with pytest.raises(HearsayError, match="Unknown addendum 'first'"):
        sweep.ratify(study, choose(), "first")
    sweep.ratify(study, choose(), "better")
    assert choose().name == "better"
    for name in ("better", "rival"):
        with pytest.raises(HearsayError, match="better has been ratified since"):
            sweep.ratify(study, choose(), name)


def test_a_rule_that_leans_on_a_suppressor_is_also_reported_without_it(study, choose):
    vetoed = STRONG | {"suppress": [{"detector": "veto", "below": 0}]}
    tiny.declare(study, "first", candidates={"vetoed": vetoed})
    rules = choose().rules
    assert [rule.detectors for rule in rules.values()] == [["strong", "veto"], ["strong"]]


@pytest.mark.parametrize(
    ("old", "new"),
    [("as_scored", "other"), ("weak: 1\n      strong: 1", "strong: 1\n      weak: 1")],
)
def test_an_edit_after_declaring_is_refused_but_a_comment_is_not(study, old, new):
    tiny.declare(study, "first", candidates={"both": {"members": {"weak": 1, "strong": 1}}})
    path = declarations.files(study)["first"]
    path.write_text("# A remark.\n" + path.read_text())
    assert len(declarations.declared(study)) == 1
    path.write_text(path.read_text().replace(old, new))
    for act in (declarations.declared, lambda study: declarations.declare(study, "first")):
        with pytest.raises(HearsayError, match="Edited after being declared: first"):
            act(study)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"candidates": {"x": {"members": ["veto"]}}}, "x: veto may only suppress"),
        ({"candidates": {"x": {"members": ["outside"]}}}, "not eligible for fusion"),
        ({"candidates": {"x": {"members": ["stong"]}}}, "Did you mean 'strong'"),
        ({"select_on": ["noise"]}, "Unknown condition 'noise'"),
        ({"select_on": ["holdout"]}, "Unknown value 'holdout'"),
        ({"cost": "cheap"}, "Unknown cost 'cheap'"),
        ({"kind": "swep"}, "Did you mean 'sweep'"),
        ({"kind": "addendum"}, "an addendum needs 'replace_by'"),
        ({"kind": "addendum", "replace_by": 0}, "needs a sweep before it"),
    ],
)
def test_a_declaration_that_cannot_run_is_not_recorded(study, content, message):
    with pytest.raises(HearsayError, match=message):
        tiny.declare(study, "first", **{"candidates": {"x": WEAK}} | content)
    assert record.entries(study) == []


def test_a_study_has_one_sweep_which_may_use_yaml_anchors(study):
    tiny.declare(study, "first", candidates={"x": WEAK, "again": WEAK})
    assert "*id001" in declarations.files(study)["first"].read_text()
    with pytest.raises(HearsayError, match="Declare a change as 'kind: addendum'"):
        tiny.declare(study, "second", candidates={"x": STRONG})


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: [lines[0].replace("weak", "strong"), lines[1]],
        lambda lines: lines[::-1],
        lambda lines: lines[1:],
        lambda lines: [lines[0][:50]],
    ],
)
def test_a_tampered_record_is_refused(study, edit):
    tiny.declare(study, "first", candidates={"x": WEAK})
    record.unseal(study)
    path = record.path(study)
    path.write_text("\n".join(edit(path.read_text().splitlines())))
    with pytest.raises(HearsayError, match="was edited at entry 1"):
        record.is_sealed(study)


def test_the_commands_record_their_acts_once_and_mark_what_follows_unsealing(
    study, monkeypatch, capsys
):
    tiny.declare(study, "first", candidates={"x": WEAK})
    record.path(study).unlink()
    (study.workspace / "notebooks").mkdir()
    monkeypatch.chdir(study.workspace)
    for command in (["unseal", "tiny"], ["declare", "tiny", "declarations/first.yaml"]):
        assert (cli.main(command), cli.main(command)) == (0, 2)
        assert "already" in capsys.readouterr().err
    events = history.events(study, Names()).set_index("act")["after_unsealing"]
    assert events.to_dict() == {
        "The holdout is opened": False,
        "The sweep “first” is declared": True,
    }
