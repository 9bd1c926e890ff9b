import json
import pickle
from dataclasses import asdict

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from hearsay_core.audio import RATE
from hearsay_core.audio.codecs import round_trip
from hearsay_core.audio.effects import add_noise, band_limit
from hearsay_core.errors import HearsayError
from hearsay_core.evidence import examine, hum, rates
from hearsay_core.evidence.examination import CHECKS, LISTENERS


def voice(seconds, pitch=120, formant=600, seed=0):
    """Pulses with vibrato through one resonance, over a little noise."""
    time = np.arange(seconds * RATE) / RATE
    turns = np.cumsum(pitch * (1 + 0.05 * np.sin(2 * np.pi * 3 * time))) / RATE
    pulses = np.diff(np.floor(turns), prepend=0)
    sound = lfilter([1, -1], [1, -1.9 * np.cos(2 * np.pi * formant / RATE), 0.9], pulses) / 10
    return add_noise(sound, np.random.default_rng(seed), 25)


@pytest.fixture
def look(tmp_path):
    def save_and_examine(samples, **tags):
        with soundfile.SoundFile(tmp_path / "elevenlabs.wav", "w", RATE, 1) as file:
            for key, text in tags.items():
                setattr(file, key, text)
            file.write(samples)
        findings = examine(tmp_path / "elevenlabs.wav")
        json.dumps([asdict(finding) for finding in findings], allow_nan=False)
        assert not any("failed" in finding.sentence for finding in findings)
        return {finding.name: finding for finding in findings}

    return save_and_examine


def test_a_plain_voice_raises_no_flag_whatever_its_name(look):
    flags = {name: finding.flagged for name, finding in look(voice(4)).items()}
    assert flags == dict.fromkeys(CHECKS, False) | {"speaker_drift": None}


@pytest.mark.parametrize("samples", [np.zeros(3 * RATE), voice(1)[:100]])
def test_silence_and_a_few_samples_are_not_judged(look, samples):
    findings = look(samples)
    assert [findings[name].flagged for name in LISTENERS] == [None] * 3


@pytest.mark.parametrize(
    ("text", "flagged"),
    [("Made with ElevenLabs", True), ("text_to_speech", True), ("Watts", False)],
)
def test_tags_are_read_by_whole_words(look, text, flagged):
    assert look(voice(1), comment=text)["container"].flagged is flagged


def test_a_codec_is_found_in_a_lossless_file_and_a_low_pass_is_not(look):
    assert look(round_trip(voice(2), "mp3", 16_000))["compression"].flagged
    assert look(band_limit(voice(2), high_hz=4000, order=24))["compression"].flagged is False


@pytest.mark.parametrize(
    ("hz", "flagged"), [(50.1, True), (59.9, True), (55, False), (51.5, False), (58.6, False)]
)
def test_hum_is_found_only_at_mains_frequencies(look, hz, flagged):
    finding = look(voice(4) + 0.002 * np.sin(2 * np.pi * hz * np.arange(4 * RATE) / RATE))["hum"]
    assert finding.flagged is flagged
    if flagged:
        assert finding.measurements["mean_hz"] == pytest.approx(hz, abs=0.05)


def test_the_drift_check_never_says_that_there_is_no_change(look):
    tone = np.sin(2 * np.pi * 220 * np.arange(6 * RATE) / RATE) / 4
    for samples in (tone, np.concatenate([voice(4), voice(4, 121, 602)])):
        assert look(samples)["speaker_drift"].flagged is not False


def test_a_second_voice_is_found_and_located(look):
    finding = look(np.concatenate([voice(20), voice(10, 220, 1100)]))["speaker_drift"]
    assert finding.flagged
    assert finding.measurements["times"][0] < 20 < finding.measurements["times"][1]
    assert finding.measurements["pitch_hz"] == pytest.approx([120, 220], rel=0.05)


@pytest.mark.parametrize("name", ["compression", "speaker_drift"])
def test_what_a_check_remembers_does_not_grow(name):
    listener, block, sizes = LISTENERS[name](), voice(8), []
    for _ in range(16):
        listener.feed(block)
        sizes.append(len(pickle.dumps(listener)))
    assert sizes[-1] <= sizes[5] + 100


@pytest.mark.parametrize("step", ["feed", "finding"])
def test_a_failing_check_does_not_lose_the_others(tmp_path, monkeypatch, step):
    soundfile.write(tmp_path / "a.wav", voice(4), RATE)
    monkeypatch.setattr(hum.Hum, step, lambda *_: 1 / 0)
    (failed,) = (finding for finding in examine(tmp_path / "a.wav") if "failed" in finding.sentence)
    assert failed.name == "hum"
    assert "ZeroDivisionError" in failed.sentence


def test_an_unreadable_file_gives_its_reason_for_every_check(tmp_path):
    (tmp_path / "a.wav").write_text("not audio")
    findings = examine(tmp_path / "a.wav")
    assert [finding.flagged for finding in findings] == [None] * 4
    assert all("text, not a recording" in finding.sentence for finding in findings)


def test_rates_are_seeded_and_try_each_check_both_ways(tmp_path):
    recordings = [(tmp_path / f"{index}.wav", name) for index, name in enumerate("aab")]
    for seed, (path, name) in enumerate(recordings):
        soundfile.write(path, voice(3, *{"a": (120, 600), "b": (220, 1100)}[name], seed), RATE)
    table = rates.measure(recordings, seed=0)
    assert table.equals(rates.measure(recordings, seed=0))
    assert len(table) == 3 * 8 - 1  # Speaker b has no second clip.
    drift = table[table.check == "speaker_drift"]
    assert drift.flagged.fillna(False).tolist() == drift.planted.tolist()
    with pytest.raises(HearsayError, match="at least two"):
        rates.measure(recordings[:1], seed=0)


def test_a_tag_that_is_not_utf8_can_still_be_written_out(tmp_path):
    path = tmp_path / "a.wav"
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        file.title = "cafe"
        file.write(voice(1))
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert examine(path, ["container"])[0].measurements["tags"] == {"title": "caf?"}
