"""Windows, conditions, the aggregate and the thresholds, without a model."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import soundfile
import tiny

from hearsay_core.audio import RATE
from hearsay_core.audio.codecs import round_trip
from hearsay_core.audio.decode import decode
from hearsay_core.audio.effects import add_noise
from hearsay_core.audio.prepare import Preparation, prepare, sounding
from hearsay_core.scoring.conditions import condition_of
from hearsay_core.scoring.engine import judge_files
from hearsay_core.scoring.reasons import reason
from hearsay_core.scoring.scan import scan_file
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.windows import cut, spans
from hearsay_core.study.inventory import inventory
from hearsay_core.study.scorers import baselines
from hearsay_core.study.views import waveform

SPEECH = sorted(Path(__file__).parents[1].glob("params/starter/audio/pool-0[0-1]*.ogg"))
PREPARATION = Preparation(window_seconds=3)
TIME = np.arange(8 * RATE) / RATE


def written(tmp_path, samples, name="a.wav"):
    soundfile.write(tmp_path / name, samples, RATE, "FLOAT")
    return tmp_path / name


def melody(seed):
    notes = np.repeat(np.random.default_rng(seed).choice([220, 262, 294, 330, 392], 32), RATE // 4)
    tones = sum(np.sin(2 * np.pi * n * np.cumsum(notes) / RATE) / n for n in range(1, 8))
    return tones * np.exp(-8 * (TIME % 0.25)) / 4


def trials(count=1000, measured="wideband", shift=0.0, seed=0, clusters=10):
    """Calibrated scores: each class is normal, with a variance of twice its mean."""
    is_fake = np.arange(2 * count) % 2 == 1
    scores = np.random.default_rng(seed).normal(np.where(is_fake, 2, -2) + shift, 2)
    clip = np.arange(2 * count)
    sources = dict.fromkeys(
        ["family", "generator", "speaker", "group"], (clip % (2 * clusters)).astype(str)
    )
    return pd.DataFrame({"clip": clip, "is_fake": is_fake, "score": scores} | sources).assign(
        measured=measured, condition="clean"
    )


def judged(paths, llr=-9.0, **members):
    model = SimpleNamespace(
        score_waves=lambda waves: pd.DataFrame([{"fused": llr} | members] * len(waves)),
        voting_members=list(members),
    )
    return list(judge_files(paths, Scorer("", model, PREPARATION, baselines(trials()), 1)))


@pytest.mark.parametrize(("other", "verdict"), [(-0.1, "likely_real"), (0.1, "uncertain")])
def test_no_member_clears_a_clip_alone(other, verdict):
    (judgement,) = judged(SPEECH[:1], llr=-9, masked=-30, other=other)
    assert judgement.verdict == verdict
    assert ("leans towards synthetic" in reason(judgement)) == (verdict == "uncertain")


@pytest.mark.parametrize("seed", range(8))
def test_streamed_edges_are_those_of_the_whole_recording(seed, tmp_path):
    rng = np.random.default_rng(seed)
    swell = np.interp(TIME, np.linspace(0, 8, 12), [-70, *rng.uniform(-70, 0, 10), -70])
    samples = (rng.normal(0, 0.2, len(TIME)) * 10 ** (swell / 20)).astype(np.float32)
    (sound,) = scan_file(written(tmp_path, samples), PREPARATION).sounds
    assert slice(sound.start, sound.stop) == sounding(samples, Preparation(trim_keep_seconds=0))


@pytest.mark.parametrize("loud_seconds", [0.6, 2.5])
def test_a_short_recording_gives_exactly_the_studys_view(loud_seconds, tmp_path):
    samples = decode(SPEECH[0])
    samples = np.resize(samples, 3 * RATE) * np.where(TIME[: 3 * RATE] < loud_seconds, 1, 1e-3)
    path = written(tmp_path, samples)
    (track,) = scan_file(path, PREPARATION).tracks
    (window,) = cut(track, spans(track.sounds[0], PREPARATION))
    view = prepare(decode(path), PREPARATION, np.random.default_rng(0))
    assert np.array_equal(prepare(window.samples, PREPARATION), view)


def test_only_speech_is_scored(tmp_path):
    rng = np.random.default_rng(0)
    tone = np.sin(2 * np.pi * 440 * TIME) / 10
    sounds = {
        "tone": tone,
        "noise": rng.normal(0, 0.1, len(TIME)),
        "melody": melody(0),
        "offset": np.full(RATE, 0.3),
        "syllable": np.pad(decode(SPEECH[0])[4000:8000], RATE),
        "scrap": np.concatenate([decode(SPEECH[0])[:RATE], np.tile(tone, 8)]),
        "click": np.ones(1),
    }
    paths = [written(tmp_path, samples, f"{name}.wav") for name, samples in sounds.items()]
    *others, speech = judged([*paths, SPEECH[0]])
    assert [one.verdict for one in others] == ["no_speech"] * len(sounds)
    assert speech.windows


def marginal_clips():
    """Speech that fades into noise or is cut ever shorter, music, and awkward channels."""
    speech = decode(SPEECH[0])[: 3 * RATE]
    rng = np.random.default_rng(0)
    clips = [add_noise(speech, rng, snr_db) for snr_db in np.arange(-14, -2, 0.75)]
    clips += [np.pad(speech[4000:stop], 2000) for stop in range(9000, 17_000, 1000)]
    clips += [melody(seed)[: 3 * RATE] for seed in range(4)]
    return [*clips, speech / 3000, np.pad(speech[8000:8200], RATE), np.outer(speech, [1, -1])]


@pytest.mark.parametrize(
    ("settings", "reasons"),
    [
        ({}, {"too little speech", "no clear speech"}),
        ({"least_sure_seconds": 0}, {"too little speech"}),
        ({"least_speech_seconds": 0}, set()),
    ],
)
def test_a_study_and_score_accept_the_same_clips_with_the_same_score(settings, reasons, tmp_path):
    preparation = {"window_seconds": 3, "least_speech_seconds": 0.5} | settings
    overrides = {
        "format": 2,
        "encoder": None,
        "detectors": {"probe": None},
        "preparation": preparation,
    }
    study = tiny.write_study(tmp_path, overrides)
    paths = [written(tmp_path, clip, f"{n}.wav") for n, clip in enumerate(marginal_clips())]
    clips = inventory(study, pd.Series(map(str, paths))).assign(path=paths, condition="clean")
    assert set(clips["reason"]) == {"", "silent", "too short", *reasons}

    def any_change_shows(wave):
        return wave @ np.random.default_rng(0).normal(size=len(wave))

    model = SimpleNamespace(
        score_waves=lambda waves: pd.DataFrame({"fused": map(any_change_shows, waves)})
    )
    judgements = judge_files(paths, Scorer("", model, study.preparation, {}, 1))
    for clip, judgement in zip(clips.itertuples(), judgements, strict=True):
        expected = [] if clip.reason else [any_change_shows(waveform(study, clip))]
        assert [window.parts["fused"] for window in judgement.windows] == expected


@pytest.mark.parametrize("floor", [None, 45, 50])
def test_conditions_are_told_from_the_signal(floor):
    settings = PREPARATION.model_copy(update={"noise_floor_db": floor})
    rng = np.random.default_rng(0)
    degradations = {
        "wideband": None,
        "narrowband": lambda samples: round_trip(samples, "mulaw"),
        "noisy": lambda samples: add_noise(samples, rng, snr_db=20),
        "very_noisy": lambda samples: add_noise(samples, rng, snr_db=5),
    }
    clips = [decode(path) for path in SPEECH]
    for name, degrade in degradations.items():
        found = [condition_of(prepare(clip, settings, None, degrade), floor) for clip in clips]
        assert found.count(name) >= (0.95 if degrade else 0.6) * len(clips)


def test_a_condition_without_thresholds_is_uncertain_whatever_its_score(tmp_path):
    narrow = written(tmp_path, round_trip(decode(SPEECH[0]), "mulaw"))
    for llr, verdict in {-9: "likely_real", 9: "likely_synthetic"}.items():
        assert [one.verdict for one in judged([SPEECH[0], narrow], llr)] == [verdict, "uncertain"]


@pytest.mark.parametrize("far", [0.02, 0.1])
def test_thresholds_hold_their_rates_on_new_clips(far):
    new = trials(5000, seed=100)
    limits = [baselines(trials(200, seed=seed))["wideband"].thresholds(far) for seed in range(100)]
    real, fake = (new.loc[new["is_fake"] == label, "score"] for label in (False, True))
    assert 0.7 * far < np.mean([real > one.synthetic_above for one in limits]) < 1.15 * far
    assert 0.01 < np.mean([fake < one.real_below for one in limits]) < 0.018


def test_degraded_copies_that_score_low_do_not_loosen_the_threshold():
    clean, degraded = trials(), trials(shift=-2, seed=1).assign(condition="playback")
    limits = baselines(pd.concat([clean, degraded]))["wideband"].thresholds(0.02)
    assert (clean.query("not is_fake")["score"] > limits.synthetic_above).mean() <= 0.02


def test_too_few_clips_or_voices_accuse_nobody():
    assert not baselines(trials(19))
    assert not baselines(trials(clusters=2))
    assert not baselines(trials(measured="very_noisy"))
    assert baselines(trials(48))["wideband"].thresholds(0.02).verdict(99) == "uncertain"
    assert baselines(trials(50))["wideband"].thresholds(0.02).verdict(99) == "likely_synthetic"


def test_only_a_condition_that_misleads_is_recalibrated():
    found = baselines(pd.concat([trials(measured="noisy"), trials(measured="narrowband", shift=3)]))
    assert found["noisy"].llr(3) == 3
    assert found["narrowband"].llr(3) == pytest.approx(0, abs=0.2)
