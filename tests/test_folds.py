import json
import shutil

import pandas as pd
import pytest
import soundfile
import tiny

from hearsay_core.errors import HearsayError
from hearsay_core.report import contents
from hearsay_core.study import folds, training
from hearsay_core.study.clips import load_data
from hearsay_core.study.placement import NO_FOLD
from hearsay_core.study.views import training_views, validation_views


def pool(families=12, groups=18):
    """Families of 5 to 16 clips, and groups of 3 to 20."""
    rows = [("fake", f"f{n}") for n in range(families) for _ in range(5 + n)]
    rows += [("real", f"g{n}") for n in range(groups) for _ in range(3 + n)]
    return pd.DataFrame(rows, columns=["label", "unit"])


def deal(folder, clips, **settings):
    path, wanted = folder / "folds.json", folds.Folds(**settings)
    placed = folds.deal(clips, wanted, folds.read_assignment(path, wanted))
    folds.write_assignment(path, wanted, placed)
    return placed


@pytest.mark.parametrize("seed", range(3))
def test_the_deal_balances_each_class(tmp_path, seed):
    clips = pool(30, 30)
    placed = deal(tmp_path, clips, seed=seed)
    for label, kind in folds.UNITS.items():
        shares = clips["unit"][clips["label"] == label].map(placed[kind]).value_counts(True)
        assert shares.to_dict() == pytest.approx(
            dict.fromkeys(folds.FOLDS, 0.16) | {"holdout": 0.2}, abs=0.03
        )


def test_the_seed_decides_the_deal_and_row_order_does_not(tmp_path):
    first = deal(tmp_path / "a", pool())
    assert deal(tmp_path / "b", pool()[::-1]) == first != deal(tmp_path / "c", pool(), seed=1)


def test_named_members_go_where_they_are_named(tmp_path):
    named = {3: {"families": ["f0", "f1"]}, "holdout": {"groups": ["g2"]}}
    placed = deal(tmp_path, pool(), named=named)
    assert placed["families"]["f0"] == placed["families"]["f1"] == 3
    assert placed["groups"]["g2"] == "holdout"


@pytest.mark.parametrize(
    ("clips", "named", "message"),
    [
        (pool(families=5), {}, "at least 6 families; the pool has 5: f0"),
        (pool(groups=0), {}, "at least 6 groups; the pool has 0"),
        (pool(), {0: {"groups": ["g1"]}, 1: {"groups": ["g1"]}}, "both sides of a split: g1"),
        (pool(), {0: {"families": ["f111"]}}, "'f111'. Did you mean 'f11'"),
        (pool(families=6), {0: {"families": ["f0", "f1"]}}, "have no families"),
    ],
)
def test_an_impossible_split_is_explained(tmp_path, clips, named, message):
    with pytest.raises(ValueError, match=message):
        deal(tmp_path, clips, named=named)


def test_nothing_in_the_fold_file_ever_moves(tmp_path):
    first = deal(tmp_path, pool())
    grown = deal(tmp_path, pool(20, 25).query("unit != 'f3'"))
    assert all(first[kind].items() < grown[kind].items() for kind in first)
    with pytest.raises(HearsayError, match="dealt with 'seed: 0'"):
        deal(tmp_path, pool(), seed=1)
    elsewhere = 0 if first["families"]["f0"] else 1
    with pytest.raises(HearsayError, match="f0 is on both sides of a split"):
        deal(tmp_path, pool(), named={elsewhere: {"families": ["f0"]}})


@pytest.mark.parametrize("edit", [{"format": 2}, {"groups": []}, {"groups": {"g0": 7}}])
def test_a_damaged_fold_file_is_named(tmp_path, edit):
    deal(tmp_path, pool())
    path = tmp_path / "folds.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | edit))
    with pytest.raises(HearsayError, match=r"Cannot use the fold file .*folds.json"):
        deal(tmp_path, pool())


def with_an_evaluation_part(study, sources):
    """Move the clips of some generators and speakers into a second pool set."""

    def move(rows):
        moved = rows["generator"].isin(sources) | rows["speaker"].isin(sources)
        return rows.assign(subset=rows["subset"].mask(moved, "eval"))

    tiny.edit_manifest(study, move)
    sets = {"eval": tiny.STUDY["sets"]["pool"] | {"subset": "eval"}}
    return tiny.change(study, {"sets": sets, "folds": {"holdout_sets": ["eval"]}})


def test_holdout_sets_are_the_whole_holdout(tiny_study):
    clips = load_data(with_an_evaluation_part(tiny_study, ["family0", "speaker00"])).clips
    clips = clips[clips["role"] == "pool"]
    assert clips["split"].eq("holdout").equals(clips["corpus"].eq("eval"))
    assert clips["split"].value_counts().to_dict() == {"inner": 69, "holdout": 9}


def test_a_holdout_set_shares_no_group_with_the_rest(tiny_study):
    study = with_an_evaluation_part(tiny_study, ["family0", "speaker00"])
    tiny.edit_manifest(study, lambda rows: rows.replace({"speaker": {"speaker01": "speaker00"}}))
    with pytest.raises(HearsayError, match="both sides of the split: speaker00"):
        load_data(study)


def test_holdout_sets_cannot_replace_a_holdout_that_was_dealt(tiny_study):
    inner = load_data(tiny_study).split("inner")
    sources = inner.groupby("label")["unit"].first().tolist()
    with pytest.raises(HearsayError, match="already dealt into or out of the holdout"):
        load_data(with_an_evaluation_part(tiny_study, sources))


def test_a_hard_augmentation_makes_every_second_twin(tiny_study):
    def twins(study):
        rows = training_views(load_data(study), study.detector("handcrafted"))
        return rows.pivot(index="clip", columns="condition", values="view")

    study = tiny.change(tiny_study, {"detectors": {"handcrafted": {"twins": 3}}})
    hard = {"weights": {"loudspeaker": 1000}}
    changed = twins(study) != twins(tiny.change(study, {"hard_augmentation": hard}))
    assert changed.mean().to_dict() == {"clean": 0, "twin0": 0, "twin1": 1, "twin2": 0}


def test_no_family_or_speaker_crosses_a_split(trained_data):
    clips = trained_data.split("inner", "holdout")
    assert (clips.groupby("cluster")[["split", "fold"]].nunique() == 1).all(axis=None)
    assert (clips.groupby("fold")["label"].nunique() == 2).sum() == 6


def test_planted_duplicates_are_caught_under_another_name_and_format(tiny_study, trained_data):
    sources = trained_data.split("inner").query("fold == 0")["name"]
    copies = trained_data.clips.query("fold != 0").groupby("split")["name"].last()
    assert list(copies.index) == ["holdout", "inner", "stress", "test"]
    for source, copy in zip(sources, copies, strict=False):
        samples, rate = soundfile.read(tiny_study.folder / source, dtype="int16")
        soundfile.write(tiny_study.folder / copy, samples, rate, format="FLAC")
    with pytest.raises(HearsayError, match="same audio is on both sides") as error:
        load_data(tiny_study)
    assert all(name in str(error.value) for name in [*sources[:4], *copies])


def test_clips_without_speakers_stand_alone_only_if_asked_and_stay_put(tiny_study):
    tiny.edit_manifest(tiny_study, lambda rows: rows.drop(columns="speaker"))
    audio = tiny_study.folder / "audio"
    shutil.copy(audio / "speaker00-0.wav", audio / "speaker09-0.wav")
    with pytest.raises(HearsayError, match="No real clip of the pool names its speaker"):
        load_data(tiny_study)
    assert not tiny_study.fold_file.exists()
    tiny_study = tiny.change(tiny_study, {"folds": {"by_clip": True}})
    data = load_data(tiny_study)
    real = data.split("inner", "holdout").query("not is_fake")
    assert (len(real), real["unit"].nunique()) == (36, 35)
    assert "name no groups" in folds.warning(data.clips)

    for path in data.split("holdout")["path"]:
        samples, rate = soundfile.read(path)
        soundfile.write(path, samples / 2, rate)
    assert load_data(tiny_study).clips[["split", "fold"]].equals(data.clips[["split", "fold"]])


def test_bad_files_are_named_and_counted_by_class_and_unlisted_ones_ignored(tiny_study):
    audio = tiny_study.folder / "audio"
    soundfile.write(audio / "family0-0.wav", tiny.voice(0), 16000, format="FLAC")
    (audio / "family0-0.wav").write_bytes((audio / "family0-0.wav").read_bytes()[:8000])
    (audio / "family1-0.wav").write_bytes(b"")
    (audio / "speaker00-0.wav").unlink()
    tiny.write_clip(audio / "speaker01-0.wav", [0.0] * 32000)
    tiny.write_clip(audio / "unlisted.wav", tiny.voice(999))
    data = load_data(tiny_study)
    table = contents.left_out(data).reset_index()
    assert len(data.clips) == 96
    assert table.groupby("label")["clips"].sum().to_dict() == {"fake": 2, "real": 2}
    problems = data.left_out.set_index("name")["problem"].str.partition(":")[0]
    assert "convert it to use what is left" in problems.pop("audio/family0-0.wav")
    assert problems.to_dict() == {
        "audio/family1-0.wav": "the file is empty",
        "audio/speaker00-0.wav": "the file is missing",
        "audio/speaker01-0.wav": "silent",
    }


def test_a_table_of_wrong_paths_says_that_the_files_are_missing(tiny_study):
    tiny.edit_manifest(tiny_study, lambda rows: rows.assign(path="wrong/" + rows["path"]))
    with pytest.raises(HearsayError, match=r"wrong/audio/family0-0.wav \(the file is missing\)"):
        load_data(tiny_study)


@pytest.mark.parametrize("role", ["pool", "extra", "stress", "test"])
@pytest.mark.parametrize("path", ["mistyped.csv", "elsewhere.csv"])
def test_a_set_that_cannot_be_found_stops_the_study_unless_it_is_optional(tiny_study, role, path):
    (tiny_study.folder / "elsewhere.csv").write_text("path,label\nmistyped/a.wav,real\n")
    second = {"role": role, "corpus": {"kind": "table", "path": path}}
    with pytest.raises(HearsayError, match=r"(?s)the set second.*mistyped.*'optional: true'"):
        load_data(tiny.change(tiny_study, {"sets": {"second": second}}))
    assert not tiny_study.fold_file.exists()
    data = load_data(tiny.change(tiny_study, {"sets": {"second": {"optional": True}}}))
    assert len(data.clips) == 100
    assert "mistyped" in " ".join([*data.notes, *data.left_out["name"]])


def test_a_users_columns_cannot_clash_with_ours(tiny_study):
    tiny.edit_manifest(
        tiny_study, lambda rows: rows.assign(fold=9, level_db="loud", name="x", condition="studio")
    )
    clips = load_data(tiny_study).clips
    assert clips["fold"].max() == 4 and set(clips["listed_level_db"]) == {"loud"}
    assert set(clips["listed_condition"]) == {"studio"}


def test_a_test_sets_labels_are_dropped_on_reading(tiny_study):
    study = tiny.change(tiny_study, {"sets": {"stress": {"role": "test"}}})
    known = load_data(study).split("test")[["label", "generator", "speaker", "cluster"]]
    assert len(known) == 22 and (known == "").all(axis=None)


def with_extras(study, generators, related=None, **settings):
    """Add a set of four fakes for each generator, with family0 in fold 2 and family1 held out."""
    rows = [(f"extra/{name}-{take}.wav", "fake", name) for name in generators for take in range(4)]
    for seed, (path, *_) in enumerate(rows, 1000):
        tiny.write_clip(study.folder / path, tiny.voice(seed, fake=True))
    table = pd.DataFrame(rows, columns=["path", "label", "generator"])
    table.to_csv(study.folder / "extra.csv", index=False)
    more = {"role": "extra", "corpus": {"kind": "table", "path": "extra.csv"}, **settings}
    named = {2: {"families": ["family0"]}, "holdout": {"families": ["family1"]}}
    overrides = {"sets": {"more": more}, "folds": {"named": named}, "related_families": related}
    return load_data(tiny.change(study, overrides))


def test_extras_only_train_and_never_for_a_fold_or_holdout_of_their_family(tiny_study):
    generators = ["novel", "family0", "family1", "Zero-v2", "one-v2"]
    data = with_extras(tiny_study, generators, {"family0": ["zero"], "family1": ["ONE"]})
    placed = data.split("extra").groupby("generator")["fold"].agg(set).to_dict()
    assert placed == {"novel": {NO_FOLD}, "family0": {2}, "Zero-v2": {2}}
    assert set(data.left_out["generator"]) == {"family1", "one-v2"}
    assert set(data.split("holdout")["corpus"]) == {"pool"}
    detector = data.study.detector("handcrafted")
    assert (training_views(data, detector)["corpus"] == "more").sum() == 12
    assert set(validation_views(data, detector)["corpus"]) == {"pool"}


def test_extras_obey_their_caps(tiny_study):
    data = with_extras(tiny_study, "abcd", sample={"per_generator": 3}, batch_share=0.1)
    assert list(data.split("extra")["generator"].value_counts()) == [3] * 4
    rows = training_views(data, data.study.detector("handcrafted"))
    weights = training.training_weights(rows, data.study)
    shares = weights.groupby([rows["is_fake"], rows["corpus"]]).sum() / len(rows)
    assert shares.to_dict() == pytest.approx(
        {(False, "pool"): 0.5, (True, "pool"): 0.45, (True, "more"): 0.05}
    )
