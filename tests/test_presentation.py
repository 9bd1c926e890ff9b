"""The grid metric, decisions during a call, and calls joined from out-of-fold clips."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tiny

from hearsay_core import metrics
from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.errors import HearsayError
from hearsay_core.features.waveform import Waveform
from hearsay_core.metrics import Estimate
from hearsay_core.metrics.grid import on_grid
from hearsay_core.report import made_up_calls, presented, recorded_calls
from hearsay_core.study import record
from hearsay_core.study.clips import load_data


def test_the_grid_agrees_with_the_exact_metric_until_an_outlier_coarsens_it():
    is_fake = np.arange(4000) < 2000
    scores = np.random.default_rng(0).normal(3 * is_fake)
    exact = metrics.mdr_at_far(scores, is_fake)
    found = on_grid(scores, is_fake)
    assert found["mdr"] == pytest.approx(exact, abs=0.01)
    assert found["eer"] == pytest.approx(metrics.eer(scores, is_fake), abs=0.002)
    scores[scores.argmax()] = 1e4
    assert metrics.mdr_at_far(scores, is_fake) == exact
    assert on_grid(scores, is_fake)["mdr"] > 0.9


def test_the_grid_may_overshoot_the_false_alarm_rate():
    # Thresholds 0, 5, 10 flag 3, 2 and 0 of the four real clips: 2 of 4 is nearest to 40%.
    found = on_grid([0, 1, 6, 7, 4, 8, 10], [0, 0, 0, 0, 1, 1, 1], far=0.4, thresholds=3)
    assert found == pytest.approx({"mdr": 1 / 3, "far": 0.5, "eer": (0.5 + 1 / 3) / 2})


def seconds_heard(examples):
    return pd.DataFrame({"fused": [len(wave) / RATE for wave in examples.each(Waveform())]})


def test_a_call_is_judged_on_its_net_speech_and_a_short_one_keeps_its_last_decision(tiny_study):
    starter = sorted(tiny.REPOSITORY.glob("params/starter/audio/pool-*"))
    pause = np.zeros(2 * RATE, np.float32)
    speech = [decode(path) for path in starter[:10]]
    recordings = {
        "long": speech,
        "short": [speech[0][: 2 * RATE], pause, pause, speech[1][: 2 * RATE]],
    }
    for name, parts in recordings.items():
        tiny.write_clip(tiny_study.folder / f"{name}.wav", np.concatenate(parts))
    rows = pd.DataFrame({"path": ["long.wav", "short.wav"], "label": ["real", "fake"]})
    rows = rows.assign(subset="stress", presentation="Playback")
    tiny.edit_manifest(tiny_study, lambda manifest: pd.concat([manifest, rows]))
    data = load_data(tiny_study)
    plain, recorded = recorded_calls.apart(data.split("stress"))
    assert (len(plain), len(recorded)) == (12, 2)

    models = {
        "clock": SimpleNamespace(features=lambda: [Waveform()], score=seconds_heard),
        "score_file": SimpleNamespace(features=list),
    }
    with pytest.raises(HearsayError, match="sealed"):
        recorded_calls.score_calls(data, recorded.index, models)
    record.unseal(tiny_study)
    found = presented.call_trials(
        data.clips, recorded_calls.score_calls(data, recorded.index, models)
    )
    long, short = (found[found["name"] == f"{name}.wav"]["score"].tolist() for name in recordings)
    assert long == [2, 3, 6, 4.5, 6, 7.5]  # Past the window of 8 s, there are two equal parts.
    assert short[0] == 2 < short[2] <= 4  # The recording is 8 s long, and half of it a pause.
    assert short[2:] == [short[2]] * 4
    counts = presented.short_calls(found).loc["stress", "playback"]
    assert counts["under 6 s"].to_dict() == {"fake": 1, "real": 0}


def test_rates_are_averaged_over_checkpoints_for_each_presentation_apart():
    index = pd.MultiIndex.from_product(
        [["injection", "playback"], ["probe"], [2, 3]],
        names=["presentation", "detector", "seconds"],
    )
    eers = [Estimate(0.4, 0.2, 0.6, "few"), Estimate(0.2, 0, 0.4), *[Estimate(1, 1, 1)] * 2]
    found = presented.over_checkpoints(pd.DataFrame({"real": 7, "eer": eers}, index))
    assert vars(found["eer"]["injection", "probe"]) == pytest.approx(
        {"value": 0.3, "low": 0.1, "high": 0.5, "note": "few"}
    )
    assert found["real"].tolist() == [7, 7]


def voices(clips_each):
    """Four voices of each class in two folds. A score names its voice and fold, plus a fraction."""
    rows = pd.DataFrame(
        {"fold": fold, "is_fake": voice >= 4, "speaker": f"s{voice}"}
        | {"score": 10 * voice + fold + take / 100}
        for voice in range(8)
        for fold in (0, 1)
        for take in range(clips_each)
    )
    generator = rows["is_fake"].map({True: "tts", False: ""})
    rows = rows.assign(
        generator=generator, group="", cluster=generator.where(rows["is_fake"], rows["speaker"])
    )
    return rows.assign(clip=rows.index.astype(str), detector="probe", condition="clean")


def join(rows):
    return made_up_calls.joined_calls(rows, pd.Series(2.0, rows["clip"]), seed=0)


def test_joined_calls_keep_to_one_voice_and_fold_and_are_the_same_at_every_length():
    rows = voices(clips_each=5)
    found = join(rows)
    assert found.groupby("seconds")["heard"].mean().to_dict() == {2: 2, 3: 4, 6: 6, 9: 10}
    assert set(found.groupby("seconds").size()) == {16}
    whole = found[found["seconds"] == 9]["score"]
    assert sorted(whole) == pytest.approx(sorted(rows.groupby(["speaker", "fold"])["score"].mean()))


def test_no_calls_are_joined_from_unknown_voices_or_single_clips():
    assert join(voices(clips_each=5).assign(generator="", speaker="")).empty
    assert join(voices(clips_each=1)).empty


def test_net_speech_is_less_than_a_crop_with_pauses(tiny_study):
    data = load_data(tiny_study)
    whole = made_up_calls.net_seconds(data)
    listening = tiny.change(tiny_study, {"preparation": {"least_speech_seconds": 0.5}})
    net = made_up_calls.net_seconds(replace(data, study=listening))
    assert (net <= whole).all()
    assert net.sum() < whole.sum()


def test_error_by_length_has_a_row_for_each_condition_and_checkpoint_reached(tiny_study):
    data = load_data(tiny_study)
    inner = data.split("inner").reset_index().assign(detector="probe")
    scores = pd.concat(
        inner.assign(condition=name, score=sign * inner["is_fake"])
        for name, sign in {"playback": -1.0, "noise": 0.0, "clean": 1.0}.items()
    )
    table = presented.by_length(data, presented.channel_trials(scores))
    found = {(name, seconds): eer.value for (name, _, seconds), eer in table["eer"].items()}
    assert found == {("clean", 2): 0, ("clean", 3): 0, ("playback", 2): 1, ("playback", 3): 1}
    beyond = table["seconds_heard"] - table.index.get_level_values("seconds")
    assert beyond.between(0, 1).all()  # Whole clips, of a second each, are added.
