"""The embedded corpus is small, credited, and gives the label away only through the speech."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import roc_auc_score

FOLDER = Path(__file__).parents[1] / "params" / "starter"
RATE = 16_000


@pytest.fixture(scope="module")
def clips():
    return pd.read_csv(FOLDER / "manifest.csv", keep_default_na=False)


@pytest.fixture(scope="module")
def audio(clips):
    return {clip.id: soundfile.read(FOLDER / clip.path)[0] for clip in clips.itertuples()}


def level_db(samples):
    return 10 * np.log10(np.mean(samples**2))


def test_manifest_lists_each_file_once(clips):
    assert clips.id.is_unique
    assert sorted(FOLDER / path for path in clips.path) == sorted(FOLDER.glob("audio/*.ogg"))


def test_corpus_is_under_15_megabytes(clips):
    assert sum((FOLDER / path).stat().st_size for path in clips.path) < 15e6


def test_clips_share_one_format_and_range_of_lengths(clips):
    files = [soundfile.info(FOLDER / path) for path in clips.path]
    assert {(file.subtype, file.samplerate, file.channels) for file in files} == {
        ("VORBIS", RATE, 1)
    }
    assert all(1.5 <= file.duration <= 2.9 for file in files)


def test_no_two_clips_have_the_same_audio(audio):
    assert len({samples[:RATE].tobytes() for samples in audio.values()}) == len(audio)


def test_pool_has_many_families_and_no_dominant_speaker(clips):
    pool = clips[clips.subset == "pool"]
    families = set(pool[pool.label == "fake"].family)
    shares = pool[pool.label == "real"].group.value_counts(normalize=True)
    assert len(families) >= 7
    assert {"piper", "kokoro"} <= families
    assert len(shares) >= 20
    assert shares.max() < 0.1


def test_real_clips_have_a_group_and_fakes_a_family(clips):
    real, fake = clips.label == "real", clips.label == "fake"
    assert (clips.group != "").equals(real)
    assert (clips.group == clips.speaker)[real].all()
    assert (clips.family != "").equals(fake)
    assert (clips.generator != "").equals(fake)


@pytest.mark.parametrize("subset", ["pool", "stress"])
def test_each_real_clip_has_a_fake_of_its_language_codec_and_length(clips, audio, subset):
    rows = clips[clips.subset == subset]
    real, fake = (
        sorted((clip.language, clip.codec, len(audio[clip.id])) for clip in group.itertuples())
        for group in (rows[rows.label == "real"], rows[rows.label == "fake"])
    )
    assert real
    assert real == fake


def test_clips_share_one_level(audio):
    assert np.ptp([level_db(samples) for samples in audio.values()]) < 0.5


@pytest.mark.parametrize(
    "edge", [slice(RATE // 10), slice(-RATE // 10, None)], ids=["start", "end"]
)
def test_edge_silence_hardly_predicts_the_label(clips, audio, edge):
    pool = clips[clips.subset == "pool"]
    levels = [level_db(audio[clip_id][edge]) for clip_id in pool.id]
    assert roc_auc_score(pool.label == "fake", levels) == pytest.approx(0.5, abs=0.1)


def test_stress_sets_share_no_speaker_or_family_with_the_pool(clips):
    pool, stress, unseen = (clips[clips.subset == name] for name in ("pool", "stress", "unseen"))
    assert set(unseen.label) == {"fake"}
    assert set(pool.speaker).isdisjoint([*stress.speaker, *unseen.speaker])
    assert set(pool.family) & set(stress.family) == {""}
    assert set(unseen.family).isdisjoint([*pool.family, *stress.family])


def test_test_set_is_unlabeled(clips):
    test = clips[clips.subset == "test"]
    assert len(test) == 24
    assert (test[["label", "generator", "family", "speaker", "group"]] == "").all(axis=None)
    assert test.path.str.fullmatch(r"audio/test-\d+\.ogg").all()


@pytest.mark.parametrize("column", ["source", "licence", "family", "group"])
def test_everything_is_credited(clips, column):
    credits = (FOLDER / "CREDITS.md").read_text(encoding="utf-8")
    assert [name for name in set(clips[column]) - {""} if f"`{name}`" not in credits] == []
