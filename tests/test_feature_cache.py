"""The cache computes each layer and family of each view once."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import tiny

from hearsay_core import parallel
from hearsay_core.features import acoustic, architectures, device, extract, int8
from hearsay_core.features.acoustic import Acoustic
from hearsay_core.features.frames import Frames
from hearsay_core.features.moments import Moments
from hearsay_core.features.waveform import Waveform
from hearsay_core.study import feature_cache
from hearsay_core.study.clips import load_data
from hearsay_core.study.feature_cache import cached_examples, features_key, fill, reread_examples
from hearsay_core.study.views import views, waveform

VIEWS = 40


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    data = load_data(tiny.workspace(tmp_path_factory.mktemp("prepared")))
    return data.study, views(data, "inner").head(VIEWS)


@pytest.fixture
def study(prepared, tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "folder", lambda: tmp_path / "converted")
    return tiny.copy(prepared[0], tmp_path / "workspace")


@pytest.fixture
def rows(prepared):
    return prepared[1]


@pytest.fixture
def computed(monkeypatch):
    """Returns how many views each tap or family was computed for since the last call."""
    calls = []

    def counting(features, waves):
        for part in features:
            calls.extend(
                [part.families[0] if isinstance(part, Acoustic) else part.input_names()[0]]
                * len(waves)
            )
        return extract(features, waves)

    def since_last_call():
        counts = dict(Counter(calls))
        calls.clear()
        return counts

    monkeypatch.setattr(feature_cache, "extract", counting)
    return since_last_call


def moments(study, *layers, **encoder):
    located = study.encoder.model_copy(update=encoder).located(study.folder)
    return Moments(encoder=located, taps=[("inner", layer) for layer in layers])


def signals(*families):
    return Acoustic(families=families)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_one_more_layer_family_or_view_computes_nothing_else(study, rows, computed, precision):
    def wanting(count, layers, families):
        features = [moments(study, *layers, precision=precision), signals(*families)]
        fill(study, [(rows.head(count), features)])
        return computed()

    assert wanting(35, [1], ["spectral"]) == {"inner.1": 35, "spectral": 35}
    assert wanting(35, [2, 1], ["spectral"]) == {"inner.2": 35}
    assert wanting(35, [2], ["spectral", "breath"]) == {"breath": 35}
    assert wanting(40, [2], ["breath", "phase"]) == {"inner.2": 5, "breath": 5, "phase": 40}
    assert wanting(40, [2], ["phase"]) == {}


def test_a_raised_version_outdates_only_its_own_part(study, rows, computed, monkeypatch):
    features = [moments(study, 1), signals("spectral", "breath")]
    fill(study, [(rows, features)])
    computed()

    def outdated(change, *arguments):
        key = features_key(study, features)
        change(*arguments)
        fill(study, [(rows, features)])
        counts = computed()
        assert bool(counts) == (features_key(study, features) != key)
        return counts

    classes, before = architectures.classes(), features[0].versions()

    class Another(classes["wavlm"]):
        model_type = "another"

    assert outdated(monkeypatch.setitem, classes, "another", Another) == {}
    assert features[0].versions() == before
    assert outdated(monkeypatch.setattr, classes["wavlm"], "version", 99) == {}
    assert outdated(monkeypatch.setattr, classes["whisper"], "version", 99) == {"inner.1": VIEWS}
    assert features[0].versions()["whisper"] == 99
    assert outdated(monkeypatch.setitem, acoustic.VERSIONS, "breath", 99) == {"breath": VIEWS}


def test_auto_has_the_key_of_the_precision_that_runs(study, monkeypatch):
    def key(precision):
        return features_key(study, [moments(study, 1, precision=precision)])

    for native, precision in [(True, "bfloat16"), (False, "float32")]:
        monkeypatch.setattr(device, "has_bfloat16", lambda native=native: native)
        assert key("auto") == key(precision)
    assert key("bfloat16") != key("float32")


def test_parts_are_joined_into_what_the_feature_gives_whole(study, rows):
    frames = Frames(encoder=moments(study).encoder, taps=[("hidden", 2), ("hidden", 0)], average=4)
    fixed = [moments(study, 2, 1), signals("spectral", "breath")]
    features = [*fixed, frames, Waveform()]
    fill(study, [(rows.iloc[::3], features)])  # So that the packs are not in the order of the rows.
    examples = reread_examples(study, rows, features)
    expected = extract(features, [waveform(study, row) for row in rows.itertuples()])
    for feature in features:
        for found, whole in zip(examples.each(feature), expected[feature], strict=True):
            np.testing.assert_allclose(
                found, whole, atol=4e-3 if feature is frames else 1e-5, strict=True
            )
    for feature in fixed:
        matrix = examples.stack(feature).reshape(VIEWS, -1)
        np.testing.assert_array_equal(examples.vectors(feature), matrix)


def test_a_stopped_run_resumes_after_its_last_whole_pack(study, rows, computed, monkeypatch):
    def stopping(function, tasks):
        yield function(next(tasks))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(parallel, "spread", stopping)
        fill(study, [(rows, [signals("breath")])])
    assert computed() == {"breath": 32}
    fill(study, [(rows, [signals("breath")])])
    assert computed() == {"breath": 8}


DAMAGE = {
    "a value": lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    "a type": lambda content: content.replace(b'"F32"', b'"I32"').replace(b'"U64"', b'"I64"'),
    "the length": lambda content: content[:100],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("file", "lost"), [("1", 8), ("views", VIEWS)])
def test_a_damaged_file_is_computed_again(study, rows, computed, damage, file, lost):
    feature = signals("breath")
    expected = cached_examples(study, rows, [feature]).stack(feature)
    computed()
    [path] = study.runs.glob(f"features/*/*/{file}.safetensors")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    np.testing.assert_array_equal(cached_examples(study, rows, [feature]).stack(feature), expected)
    assert computed() == {"breath": lost}


def test_a_cache_that_is_deleted_during_a_run_is_filled_again(study, rows):
    examples = cached_examples(study, rows, [Waveform()])
    expected = examples.each(Waveform())[0]
    for path in study.runs.glob("features/*/*/*"):
        path.unlink()
    np.testing.assert_array_equal(examples.each(Waveform())[0], expected)


def test_a_full_cache_is_read_without_torch(study):
    needs = feature_cache.study_needs(load_data(study))
    fill(study, needs.values())
    code = f"""
import pathlib, sys
from hearsay_core.study import clips, config, feature_cache
study = config.load_study("tiny", pathlib.Path({str(study.workspace)!r}))
for rows, features in feature_cache.study_needs(clips.load_data(study)).values():
    print(feature_cache.reread_examples(study, rows, features).vectors(features[0]).shape[1])
print({{"torch", "transformers"}} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["32", str(len(signals("spectral").input_names())), "set()"]
