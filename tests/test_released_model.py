"""The detector that release 0.2 shipped, and a model that it exported."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny

import hearsay_core
from hearsay_core.errors import HearsayError
from hearsay_core.features import acoustic
from hearsay_core.features.examples import Examples
from hearsay_core.scoring import storage

STARTER = Path(__file__).parents[1] / "params/starter"
RELEASED = tiny.REPOSITORY / "params/field/release-0.2"
CHANGED = ("splices", "speaker_drift")

pytestmark = pytest.mark.usefixtures("own_journal")


def assert_scores_as_in_release_0_2():
    """Its int8 encoder rounds otherwise on another processor, which moves a score by about 0.1."""
    pinned = pd.read_csv(tiny.REPOSITORY / "tests/data/release-0.2/shipped-scores.tsv", sep="\t")
    files = [STARTER / "audio" / name for name in pinned["filename"]]
    rows = hearsay_core.score(files, model=RELEASED)
    moved = (rows["llr"] - pinned["llr"]).abs().to_numpy()
    assert moved.mean() < 0.15
    assert np.sort(moved)[-2] < 0.3  # One clip may sit on a step of a signal feature.
    is_clear = pinned["llr"].abs() > 3
    assert rows["verdict"][is_clear].tolist() == pinned["verdict"][is_clear].tolist()


def test_it_scores_as_in_release_0_2():
    assert_scores_as_in_release_0_2()


def test_it_finds_its_inputs_when_two_families_change_places(monkeypatch):
    before = acoustic.Acoustic().input_names()
    first, second, *others = acoustic._COLUMN_ORDER.items()
    monkeypatch.setattr(acoustic, "_COLUMN_ORDER", dict([second, first, *others]))
    assert acoustic.Acoustic(families=acoustic.FAMILIES).input_names() != before
    assert_scores_as_in_release_0_2()


@pytest.mark.parametrize("pair", [(0, 1), (3, 4), (5, 6), (9, 10)])
def test_it_is_refused_when_two_families_change_places_under_the_same_names(pair, monkeypatch):
    families, names = list(acoustic.FAMILIES), acoustic.Acoustic().input_names()
    families[pair[0]], families[pair[1]] = families[pair[1]], families[pair[0]]
    order = np.argsort([families.index(name.split(".")[0]) for name in names], kind="stable")
    vectors = Examples.vectors

    def swapped(examples, feature):
        values = vectors(examples, feature)
        return values[:, order] if isinstance(feature, acoustic.Acoustic) else values

    monkeypatch.setattr(Examples, "vectors", swapped)
    with pytest.raises(HearsayError, match="gives a test sound the score"):
        storage.load(RELEASED)


@pytest.mark.parametrize("is_exported_again", [False, True])
def test_a_model_of_format_1_gives_the_outputs_of_release_0_2(is_exported_again, tmp_path):
    audio = tiny.released_workspace(tmp_path).folder / "audio"
    model, pinned = tmp_path / "model", pd.read_csv(tmp_path / "scores.tsv", sep="\t")
    scorer = storage.load(model)
    assert scorer.preparation.least_sure_seconds == 0.25
    if is_exported_again:
        model = tmp_path / "again"
        storage.save(scorer, model)
        assert json.loads((model / "model.json").read_text())["format"] == storage.FORMAT
    files = [audio / name for name in pinned["filename"]]
    hearsay_core.score(files, model=model, out=tmp_path / "new.tsv", json=tmp_path / "new")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "new.tsv", sep="\t")[pinned.columns], pinned, atol=1e-3
    )
    for name in pinned["filename"]:
        old, new = (
            json.loads((tmp_path / folder / f"{name}.json").read_text())
            for folder in ("details", "new")
        )
        for found in (old, new):
            found["evidence"] = [one for one in found["evidence"] if one["name"] not in CHANGED]
        assert leaves({key: new[key] for key in old}) == pytest.approx(leaves(old), abs=1e-3)


def test_a_model_of_format_1_is_refused_once_one_of_its_features_changes(tmp_path, monkeypatch):
    tiny.released_workspace(tmp_path)
    monkeypatch.setitem(acoustic.VERSIONS, "jitter", 2)  # It reads none of this family.
    storage.load(tmp_path / "model")
    monkeypatch.setitem(acoustic.VERSIONS, "prosody", 2)
    with pytest.raises(HearsayError, match=r"another version of acoustic\.prosody"):
        storage.load(tmp_path / "model")


def leaves(value, place=""):
    """Flatten JSON into its plain values, by their places."""
    if not isinstance(value, dict | list):
        return {place: value}
    found = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        found |= leaves(item, f"{place}/{key}")
    return found
